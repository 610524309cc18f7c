/* The streams of stored bytes: a descriptor, and a range of a file or of memory. */
#ifndef RIDDLE_IO_FILE_STREAM_H
#define RIDDLE_IO_FILE_STREAM_H

#include <sys/stat.h>

#include "io/byte_stream.h"
#include "io/expansion.h"

/* Bytes that any thread can read at any offset. */
typedef struct {
    int fd;                /* used if `memory` is nullptr */
    const uint8_t *memory; /* which `start` is relative to */
    uint64_t start, size;
} byte_range;

/* Reads exactly `size` bytes at `offset` in `range`. Returns false after setting `error`. */
bool riddle_read_range(const byte_range *range, void *output, size_t size, uint64_t offset,
                       riddle_error *error);

static inline byte_range slice_range(byte_range range, uint64_t offset, uint64_t size) {
    range.start += offset;
    range.size = size;
    return range;
}

static inline void report_progress(const riddle_source_options *options, uint64_t byte_count) {
    if (options && options->on_progress)
        options->on_progress(options->context, byte_count);
}

/* These report progress to `options`, which may be nullptr for a range. They return nullptr after
 * setting `error`. Neither closes the descriptor. */
byte_stream *riddle_open_range_stream(byte_range range, const riddle_source_options *options,
                                      riddle_error *error);
/* `position` is that of `fd`, if `status` is of a regular file. The bytes of any other file are
 * added to `limit` as they arrive. */
byte_stream *riddle_open_fd_stream(int fd, const struct stat *status, uint64_t position,
                                   const riddle_source_options *options, expansion_limit *limit,
                                   riddle_error *error);

#endif
