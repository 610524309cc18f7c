#include "common/input.h"

#include <unistd.h>

#include "common/progress.h"
#include "io/source.h"

static bool get_operand_status(const char *path, struct stat *status) {
    return (is_stdin_path(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool is_same_file(const char *input_path, const char *output_path) {
    struct stat input_status, output_status;
    return get_operand_status(input_path, &input_status) &&
           stat(output_path, &output_status) == 0 &&
           is_same_regular_file(&input_status, &output_status);
}

riddle_status open_operand(riddle_source **source, const char *path, riddle_source_options options,
                           riddle_error *error) {
    options.struct_size = sizeof options;
    if (is_stdin_path(path))
        return riddle_source_open_fd(source, STDIN_FILENO, get_display_name(path), &options, error);
    return riddle_source_open(source, path, &options, error);
}

void start_progress_for_operands(const char *activity, char *const *paths, size_t path_count) {
    if (!progress_start(activity, 0))
        return;
    uint64_t total_size = 0;
    for (size_t i = 0; i < max_size(path_count, 1); i++) {
        struct stat status;
        if (!get_operand_status(path_count ? paths[i] : "-", &status) || !S_ISREG(status.st_mode))
            return;
        total_size += (uint64_t)status.st_size;
    }
    progress_add_total(total_size);
}

void count_read_bytes(void *, uint64_t byte_count) {
    progress_advance(byte_count);
}
