/* A buffered stream of bytes. A source is a stack of these: a file, memory or an archive member at
 * the bottom, and a decoder for each compression format or text encoding above it. */
#ifndef RIDDLE_IO_BYTE_STREAM_H
#define RIDDLE_IO_BYTE_STREAM_H

#include "base/array.h"
#include "io/failure.h"

typedef struct byte_stream byte_stream;

typedef struct {
    /* Blocks only for the first byte. Returns 0 at the end, and after setting `error`.
     * `capacity` is at least MIN_STREAM_READ. */
    size_t (*read)(byte_stream *stream, uint8_t *output, size_t capacity);
    /* Optional. Releases what the implementation holds, other than its own struct. */
    void (*close)(byte_stream *stream);
} stream_methods;

enum { MIN_STREAM_READ = 4096 };

/* How often a live stream that has no data checks `should_stop`. */
enum { POLL_INTERVAL_MS = 50 };

/* The first field of each implementation's struct. */
struct byte_stream {
    const stream_methods *methods;
    byte_stream *inner;  /* the stream that this one reads from and owns, or nullptr */
    riddle_error *error; /* shared by the stack; meaningful once a read has returned 0 */
    riddle_array buffer; /* bytes read ahead, of which `consumed_size` are used */
    size_t consumed_size;
    bool has_ended; /* `read` has nothing more to return */
    bool is_live;   /* `read` may block indefinitely */
};

/* Allocates a zeroed implementation of `size` bytes. Returns nullptr after setting `error`. */
void *riddle_create_stream(size_t size, const stream_methods *methods, riddle_error *error);

/* Closes `stream`, which may be nullptr, and those below it. */
void riddle_close_stream(byte_stream *stream);

/* Returns 0 at the end and on failure. `capacity` may be any positive size. */
size_t riddle_read_stream(byte_stream *stream, uint8_t *output, size_t capacity);

/* Adds up to `size` bytes to the buffer with one read. Returns false if it added none. */
bool riddle_fill_stream(byte_stream *stream, size_t size);

static inline riddle_bytes peek_stream(const byte_stream *stream) {
    const uint8_t *data = array_data(&stream->buffer);
    return (riddle_bytes){data ? data + stream->consumed_size : (const uint8_t *)"",
                          stream->buffer.size - stream->consumed_size};
}

/* Makes `stream` and those below it report to `error`. */
static inline void redirect_stream_errors(byte_stream *stream, riddle_error *error) {
    for (const riddle_error *shared = stream->error; stream && stream->error == shared;
         stream = stream->inner)
        stream->error = error;
}

static inline void swap_arrays(riddle_array *first, riddle_array *second) {
    riddle_array saved = *first;
    *first = *second;
    *second = saved;
}

static inline bool has_stream_failed(const byte_stream *stream) {
    return stream->error->status != RIDDLE_OK;
}

#endif
