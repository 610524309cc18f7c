#include "grep/output_files.h"

#include "common/output.h"

/* Precedes the bytes for one of two files. */
typedef struct {
    size_t file_index, size;
} mate_frame;

static void check_output_status(output_files *output, riddle_status status,
                                const riddle_error *error) {
    if (status == RIDDLE_OK)
        return;
    close_output_files(output, false);
    fail_with_error(error);
}

void open_output_files(output_files *output, const grep_options *options) {
    *output = (output_files){.count = options->output_count};
    riddle_error error;
    for (size_t i = 0; i < output->count; i++)
        check_output_status(output,
                            riddle_open_output_file(&output->files[i], options->output_paths[i],
                                                    options->request.lists.threads, &error),
                            &error);
}

void split_mates(const riddle_batch *batch, buffer *text) {
    for (size_t i = 0; i < batch->record_count; i++) {
        const riddle_record *record = &batch->records[i];
        riddle_bytes pair = {batch->text + record->start, record->end - record->start};
        size_t first_size = riddle_measure_first_mate(&batch->file->layout, pair);
        buffer_append(text, &(mate_frame){0, first_size}, sizeof(mate_frame));
        buffer_append(text, pair.data, first_size);
        buffer_append(text, &(mate_frame){1, pair.size - first_size}, sizeof(mate_frame));
        buffer_append(text, batch->text + record->start + first_size, pair.size - first_size);
        submit_full_output(batch, text);
    }
    submit_output(batch, text);
}

static void write_file(output_files *output, size_t file_index, riddle_bytes data) {
    riddle_error error;
    check_output_status(output, riddle_write_output_file(output->files[file_index], data, &error),
                        &error);
}

void write_output_files(output_files *output, riddle_bytes data) {
    if (output->count == 0)
        output_write(data.data, data.size);
    else if (output->count == 1)
        write_file(output, 0, data);
    const uint8_t *bytes = data.data;
    for (size_t offset = 0; output->count == 2 && offset < data.size;) {
        mate_frame frame;
        memcpy(&frame, bytes + offset, sizeof frame);
        write_file(output, frame.file_index,
                   (riddle_bytes){bytes + offset + sizeof frame, frame.size});
        offset += sizeof frame + frame.size;
    }
}

void close_output_files(output_files *output, bool commits) {
    riddle_error error;
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < output->count; i++) {
        if (commits && status == RIDDLE_OK)
            status = riddle_commit_output_file(output->files[i], &error);
        riddle_close_output_file(output->files[i]);
    }
    if (status != RIDDLE_OK)
        fail_with_error(&error);
}
