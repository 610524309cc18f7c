/* Operands that name an input, where "-" is standard input. */
#ifndef RIDDLE_COMMON_INPUT_H
#define RIDDLE_COMMON_INPUT_H

#include <string.h>
#include <sys/stat.h>

#include "riddle/source.h"

static inline bool is_stdin_path(const char *path) {
    return strcmp(path, "-") == 0;
}

/* The name of an operand in messages and results. */
static inline const char *get_display_name(const char *path) {
    return is_stdin_path(path) ? "(standard input)" : path;
}

/* riddle_source_open for an operand. It sets `options.struct_size`. */
[[nodiscard]] riddle_status open_operand(riddle_source **source, const char *path,
                                         riddle_source_options options, riddle_error *error);

/* Whether writing `output_path` would overwrite the operand `input_path`. */
bool is_same_file(const char *input_path, const char *output_path);

/* progress_start with the total size of the operands. None means standard input. */
void start_progress_for_operands(const char *activity, char *const *paths, size_t path_count);

/* An `on_progress` for riddle_source_options, which calls progress_advance. */
void count_read_bytes(void *context, uint64_t byte_count);

#endif
