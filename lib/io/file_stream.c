#include "io/file_stream.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* The default of 64 KiB makes both ends of a pipe wait on each other. */
enum { PIPE_SIZE = 1 << 20 };

bool riddle_read_range(const byte_range *range, void *output, size_t size, uint64_t offset,
                       riddle_error *error) {
    assert(offset <= range->size && size <= range->size - offset);
    offset += range->start;
    if (range->memory) {
        memcpy(output, range->memory + offset, size);
        return true;
    }
    for (size_t total = 0; total < size;) {
        ssize_t count =
            pread(range->fd, (uint8_t *)output + total, size - total, (off_t)(offset + total));
        if (count > 0) {
            total += (size_t)count;
        } else if (count == 0) {
            riddle_set_source_error(error, RIDDLE_SOURCE_SHRANK, SOURCE_SHRANK_MESSAGE);
            return false;
        } else if (errno != EINTR) {
            riddle_set_status_error(error, RIDDLE_ERROR_SYSTEM);
            return false;
        }
    }
    return true;
}

typedef struct {
    byte_stream base;
    byte_range range;
    uint64_t offset;
    const riddle_source_options *options;
} range_stream;

static size_t read_range_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    range_stream *stream = (range_stream *)base;
    size_t size = min_size(capacity, stream->range.size - stream->offset);
    if (!riddle_read_range(&stream->range, output, size, stream->offset, base->error))
        return 0;
    stream->offset += size;
    base->has_ended = stream->offset == stream->range.size;
    report_progress(stream->options, size);
    return size;
}

byte_stream *riddle_open_range_stream(byte_range range, const riddle_source_options *options,
                                      riddle_error *error) {
    static const stream_methods methods = {.read = read_range_stream};
    range_stream *stream = riddle_create_stream(sizeof *stream, &methods, error);
    if (!stream)
        return nullptr;
    stream->range = range;
    stream->options = options;
    return &stream->base;
}

typedef struct {
    byte_stream base;
    int fd;
    const struct stat *status; /* from when the file was opened */
    uint64_t position;
    const riddle_source_options *options;
    expansion_limit *limit;
} fd_stream;

/* Files under /sys end before their stated size without having shrunk; they have no blocks. */
static bool has_shrunk(const fd_stream *stream) {
    const struct stat *original = stream->status;
    struct stat current;
    return S_ISREG(original->st_mode) && stream->position < (uint64_t)original->st_size &&
           fstat(stream->fd, &current) == 0 &&
           (current.st_size != original->st_size || original->st_blocks > 0);
}

/* Returns false if `should_stop` ends the input first. */
static bool wait_for_input(const fd_stream *stream) {
    const riddle_source_options *options = stream->options;
    while (!options->should_stop(options->context))
        if (poll(&(struct pollfd){.fd = stream->fd, .events = POLLIN}, 1, POLL_INTERVAL_MS) > 0)
            return true;
    return false;
}

static size_t read_fd_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    fd_stream *stream = (fd_stream *)base;
    if (base->is_live && stream->options->should_stop && !wait_for_input(stream))
        return 0;
    ssize_t count;
    while ((count = read(stream->fd, output, capacity)) < 0) {
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = stream->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            riddle_set_status_error(base->error, RIDDLE_ERROR_SYSTEM);
            return 0;
        }
    }
    size_t size = (size_t)count;
    if (size == 0 && has_shrunk(stream))
        riddle_set_source_error(base->error, RIDDLE_SOURCE_SHRANK, SOURCE_SHRANK_MESSAGE);
    stream->position += size;
    if (base->is_live)
        stream->limit->stored_size += size;
    else /* saves a small file the read that returns 0 */
        base->has_ended = size < capacity && stream->position == (uint64_t)stream->status->st_size;
    report_progress(stream->options, size);
    return size;
}

byte_stream *riddle_open_fd_stream(int fd, const struct stat *status, uint64_t position,
                                   const riddle_source_options *options, expansion_limit *limit,
                                   riddle_error *error) {
    static const stream_methods methods = {.read = read_fd_stream};
    fd_stream *stream = riddle_create_stream(sizeof *stream, &methods, error);
    if (!stream)
        return nullptr;
    *stream = (fd_stream){stream->base, fd, status, position, options, limit};
    stream->base.is_live = !S_ISREG(status->st_mode);
    if (S_ISFIFO(status->st_mode))
        fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
    return &stream->base;
}
