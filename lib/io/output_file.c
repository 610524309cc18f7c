/* Segments have a fixed size, so the file's bytes do not depend on the number of threads. */
#include "io/output_file.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "io/compressor.h"
#include "text/span.h"

enum { SEGMENTS_PER_THREAD = 2, MAX_BATCH_SIZE = 256 << 20, PLAIN_BATCH_SIZE = 128 << 10 };

struct riddle_output_file {
    riddle_atomic_file atomic_file;
    bool is_open, has_written;
    const compressor *format; /* nullptr for none */
    size_t threads, batch_size;
    riddle_array batch;
    riddle_array compressed[SEGMENTS_PER_THREAD * MAX_THREADS]; /* for each segment of the batch */
    atomic_bool is_out_of_memory;
    char path[];
};

static bool has_suffix(const char *path, const char *suffix) {
    span text = span_from_string(path);
    return consume_suffix(&text, suffix);
}

static const compressor *choose_compressor(const char *path) {
    if (has_suffix(path, ".gz") || has_suffix(path, ".bgz"))
        return &riddle_bgzf_compressor;
    if (has_suffix(path, ".zst"))
        return &riddle_zstd_compressor;
    return has_suffix(path, ".xz") ? &riddle_xz_compressor : nullptr;
}

static riddle_status check_suffix(const char *path, riddle_error *error) {
    static const char *const suffixes[] = {".bz2", ".lz4", ".lzma", ".lz",
                                           ".br",  ".zip", ".7z",   ".tgz"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (has_suffix(path, suffixes[i])) {
            riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                             "cannot write %s files; use .gz, .zst or .xz", suffixes[i]);
            riddle_set_error_location(error, path, 0);
            return RIDDLE_ERROR_ARGUMENT;
        }
    }
    return RIDDLE_OK;
}

static riddle_status report_status(riddle_status status, const char *path, riddle_error *error) {
    if (status != RIDDLE_OK) {
        riddle_set_status_error(error, status);
        riddle_set_error_location(error, path, 0);
    }
    return status;
}

riddle_status riddle_open_output_file(riddle_output_file **result, const char *path, size_t threads,
                                      riddle_error *error) {
    *result = nullptr;
    riddle_status status = check_suffix(path, error);
    if (status != RIDDLE_OK)
        return status;
    const compressor *format = choose_compressor(path);
    if (format && format->prepare && !format->prepare(error)) {
        riddle_set_error_location(error, path, 0);
        return RIDDLE_ERROR_FORMAT;
    }
    size_t path_size = strlen(path) + 1;
    riddle_output_file *file = calloc(1, sizeof *file + path_size);
    if (!file)
        return report_status(RIDDLE_ERROR_MEMORY, path, error);
    if (!(file->is_open = riddle_atomic_file_open(&file->atomic_file, path, FILE_SHARED))) {
        report_status(RIDDLE_ERROR_SYSTEM, path, error);
        free(file);
        return RIDDLE_ERROR_SYSTEM;
    }
    memcpy(file->path, path, path_size);
    file->format = format;
    file->threads = min_size(max_size(threads, 1), MAX_THREADS);
    file->batch_size =
        file->format ? min_size(SEGMENTS_PER_THREAD * file->threads * file->format->segment_size,
                                round_up(MAX_BATCH_SIZE, file->format->segment_size))
                     : PLAIN_BATCH_SIZE;
    *result = file;
    return RIDDLE_OK;
}

static void compress_segment(void *context, size_t index) {
    riddle_output_file *file = context;
    size_t offset = index * file->format->segment_size;
    riddle_bytes segment = {file->batch.size ? array_data(&file->batch) + offset
                                             : (const uint8_t *)"",
                            min_size(file->format->segment_size, file->batch.size - offset)};
    file->compressed[index].size = 0;
    if (!file->format->compress(segment, &file->compressed[index]))
        file->is_out_of_memory = true;
}

/* An empty batch is written as one empty segment. */
static riddle_status write_batch(riddle_output_file *file) {
    size_t count = 1;
    const riddle_array *parts = &file->batch;
    if (file->format) {
        count = max_size(div_round_up(file->batch.size, file->format->segment_size), 1);
        parts = file->compressed;
        riddle_run_tasks(min_size(file->threads, count), count, compress_segment, file);
    }
    if (file->is_out_of_memory)
        return RIDDLE_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        if (!riddle_write_all(file->atomic_file.fd, array_data(&parts[i]), parts[i].size))
            return RIDDLE_ERROR_SYSTEM;
    file->batch.size = 0;
    file->has_written = true;
    return RIDDLE_OK;
}

riddle_status riddle_write_output_file(riddle_output_file *file, riddle_bytes data,
                                       riddle_error *error) {
    riddle_status status = RIDDLE_OK;
    for (size_t offset = 0, size; status == RIDDLE_OK && offset < data.size; offset += size) {
        size = min_size(data.size - offset, file->batch_size - file->batch.size);
        if (!array_append(&file->batch, (const uint8_t *)data.data + offset, size))
            status = RIDDLE_ERROR_MEMORY;
        else if (file->batch.size == file->batch_size)
            status = write_batch(file);
    }
    return report_status(status, file->path, error);
}

riddle_status riddle_commit_output_file(riddle_output_file *file, riddle_error *error) {
    riddle_status status = file->batch.size ? write_batch(file) : RIDDLE_OK;
    if (status == RIDDLE_OK && file->format &&
        (file->format->ends_with_empty_segment || !file->has_written))
        status = write_batch(file);
    if (status == RIDDLE_OK && !riddle_atomic_file_commit(&file->atomic_file, true))
        status = RIDDLE_ERROR_SYSTEM;
    file->is_open = status != RIDDLE_OK;
    return report_status(status, file->path, error);
}

void riddle_close_output_file(riddle_output_file *file) {
    if (!file)
        return;
    if (file->is_open)
        riddle_atomic_file_abort(&file->atomic_file);
    array_free(&file->batch);
    for (size_t i = 0; i < COUNT_OF(file->compressed); i++)
        array_free(&file->compressed[i]);
    free(file);
}
