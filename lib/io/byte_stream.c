#include "io/byte_stream.h"

#include <assert.h>
#include <stdlib.h>

void *riddle_create_stream(size_t size, const stream_methods *methods, riddle_error *error) {
    byte_stream *stream = calloc(1, size);
    if (stream)
        *stream = (byte_stream){.methods = methods, .error = error};
    else
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    return stream;
}

void riddle_close_stream(byte_stream *stream) {
    while (stream) {
        byte_stream *inner = stream->inner;
        if (stream->methods->close)
            stream->methods->close(stream);
        array_free(&stream->buffer);
        free(stream);
        stream = inner;
    }
}

static size_t read_unbuffered(byte_stream *stream, uint8_t *output, size_t capacity) {
    size_t size = stream->has_ended ? 0 : stream->methods->read(stream, output, capacity);
    assert(size <= capacity);
    stream->has_ended |= size == 0;
    return size;
}

bool riddle_fill_stream(byte_stream *stream, size_t size) {
    if (stream->has_ended)
        return false;
    size = max_size(size, MIN_STREAM_READ);
    if (stream->buffer.size + size >= stream->buffer.region.size) {
        array_erase_front(&stream->buffer, stream->consumed_size);
        stream->consumed_size = 0;
    }
    uint8_t *end = array_reserve(&stream->buffer, size);
    if (!end) {
        riddle_set_status_error(stream->error, RIDDLE_ERROR_MEMORY);
        stream->has_ended = true;
        return false;
    }
    size_t added_size = read_unbuffered(stream, end, size);
    stream->buffer.size += added_size;
    return added_size > 0;
}

size_t riddle_read_stream(byte_stream *stream, uint8_t *output, size_t capacity) {
    if (peek_stream(stream).size == 0 && capacity < MIN_STREAM_READ)
        riddle_fill_stream(stream, MIN_STREAM_READ);
    riddle_bytes buffered = peek_stream(stream);
    size_t size = min_size(buffered.size, capacity);
    memcpy(output, buffered.data, size);
    stream->consumed_size += size;
    if (capacity - size >= MIN_STREAM_READ && (size == 0 || !stream->is_live))
        size += read_unbuffered(stream, output + size, capacity - size);
    return size;
}
