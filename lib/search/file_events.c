#include "search/file_events.h"

#include <stdlib.h>

#include "base/error.h"

searched_file *riddle_create_searched_file(searcher *search, const riddle_source_info *source_info,
                                           bool is_in_directory) {
    size_t state_size = search->sink.file_state_size, path_size = strlen(source_info->path) + 1;
    searched_file *file = malloc(sizeof *file + state_size + path_size);
    if (!file) {
        riddle_searcher_abort(search, RIDDLE_ERROR_MEMORY);
        return nullptr;
    }
    *file = (searched_file){.info = {.stored_size = source_info->stored_size,
                                     .modification_time = source_info->modification_time,
                                     .is_member = source_info->is_member,
                                     .has_byte_order_mark = source_info->has_utf8_bom,
                                     .is_in_directory = is_in_directory,
                                     .layout.format = RIDDLE_FORMAT_LINES}};
    file->info.sink_state = memset(file->sink_state_and_path, 0, state_size);
    file->info.path = memcpy(file->sink_state_and_path + state_size, source_info->path, path_size);
    return file;
}

void riddle_fail_file(searcher *search, searched_file *file, const riddle_error *error) {
    if (file->error)
        return;
    if (error->status == RIDDLE_ERROR_MEMORY || !(file->error = malloc(sizeof *file->error))) {
        riddle_searcher_abort(search, RIDDLE_ERROR_MEMORY);
        return;
    }
    *file->error = *error;
    riddle_set_error_location(file->error, file->info.path, error->line_number);
    file->info.error = file->error;
}

static void deliver_begin(searcher *search, void *object, bool is_delivered) {
    const searched_file *file = object;
    if (is_delivered)
        stop_unless(search, search->sink.begin_file(search->sink.context, &file->info));
}

void riddle_begin_file(riddle_output *output, searched_file *file) {
    if (output->search->sink.begin_file)
        riddle_output_add_event(output, deliver_begin, file);
}

static void deliver_end(searcher *search, void *object, bool is_delivered) {
    searched_file *file = object;
    if (is_delivered && search->sink.end_file)
        stop_unless(search, search->sink.end_file(search->sink.context, &file->info));
    else if (is_delivered && file->error)
        riddle_searcher_record_error(search, file->error);
    riddle_record_reader_close(&file->reader);
    free(file->error);
    free(file);
}

void riddle_end_file(riddle_output *output, searched_file *file) {
    riddle_output_add_event(output, deliver_end, file);
}

void riddle_report_unopened_file(riddle_output *output, const char *path, bool is_in_directory,
                                 const riddle_error *error) {
    riddle_source_info info = {.path = path, .stored_size = RIDDLE_SIZE_UNKNOWN};
    searched_file *file = riddle_create_searched_file(output->search, &info, is_in_directory);
    if (!file)
        return;
    riddle_fail_file(output->search, file, error);
    riddle_begin_file(output, file);
    riddle_end_file(output, file);
}

void riddle_flush_sink(riddle_output *output) {
    searcher *search = output->search;
    riddle_output_wait_until_first(output);
    if (search->sink.flush_output && !is_stopped(search))
        stop_unless(search, search->sink.flush_output(search->sink.context));
}
