/* A riddle_array for the programs, where a failure to allocate ends the process. */
#ifndef RIDDLE_COMMON_BUFFER_H
#define RIDDLE_COMMON_BUFFER_H

#include "base/array.h"
#include "common/message.h"

typedef riddle_array buffer;

void buffer_grow(buffer *bytes, size_t capacity);
void buffer_free(buffer *bytes);

static inline uint8_t *buffer_data(const buffer *bytes) {
    return bytes->region.data;
}

/* Returns the end of the contents, with capacity for `extra_size` bytes. The size is unchanged. */
static inline uint8_t *buffer_reserve(buffer *bytes, size_t extra_size) {
    if (bytes->size + extra_size >= bytes->region.size)
        buffer_grow(bytes, bytes->size + extra_size + 1);
    return buffer_data(bytes) + bytes->size;
}

/* Appends `extra_size` bytes for the caller to fill. */
static inline void *buffer_extend(buffer *bytes, size_t extra_size) {
    uint8_t *added = buffer_reserve(bytes, extra_size);
    bytes->size += extra_size;
    return added;
}

static inline void buffer_append(buffer *bytes, const void *data, size_t size) {
    if (size)
        memcpy(buffer_extend(bytes, size), data, size);
}

static inline void buffer_append_byte(buffer *bytes, uint8_t byte) {
    *(uint8_t *)buffer_extend(bytes, 1) = byte;
}

static inline void buffer_append_text(buffer *bytes, const char *text) {
    buffer_append(bytes, text, strlen(text));
}

/* Appends `number` in decimal, padded on the left to `width`. */
void buffer_append_number(buffer *bytes, uint64_t number, size_t width);

PRINTF_LIKE(2) void buffer_append_format(buffer *bytes, const char *format, ...);

/* Appends a user's text for a terminal, with \xNN for invalid bytes and for control characters
 * other than the tab. */
void buffer_append_printable(buffer *bytes, riddle_bytes text);

void buffer_erase_front(buffer *bytes, size_t size);

/* A buffer as an array of one type. */
#define BUFFER_ITEMS(bytes, type) ((type *)(bytes)->region.data)
#define BUFFER_COUNT(bytes, type) ((bytes)->size / sizeof(type))
#define BUFFER_PUSH(bytes, type) (*(type *)buffer_extend(bytes, sizeof(type)))

#endif
