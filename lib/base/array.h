/* The growable array: bytes, or elements of one type. A zero-initialized array is empty.
 * A function that cannot allocate returns nullptr or false, and leaves the array unchanged. */
#ifndef RIDDLE_BASE_ARRAY_H
#define RIDDLE_BASE_ARRAY_H

#include <assert.h>

#include "base/bits.h"
#include "base/memory.h"
#include "riddle/base.h"

typedef struct {
    riddle_region region;
    size_t size; /* in bytes */
} riddle_array;

#define ARRAY_ITEMS(array, type) ((type *)(array)->region.data)
#define ARRAY_COUNT(array, type) ((array)->size / sizeof(type))
/* Appends the given value of `type`, and evaluates to whether that succeeded. */
#define ARRAY_PUSH(array, type, ...) array_append(array, (type[]){__VA_ARGS__}, sizeof(type))

static inline uint8_t *array_data(const riddle_array *array) {
    return array->region.data;
}

static inline riddle_bytes array_to_bytes(const riddle_array *array) {
    return (riddle_bytes){array->region.data, array->size};
}

/* Returns the end of the contents, with capacity for `extra_size` bytes and a terminator. */
[[nodiscard]] static inline uint8_t *array_reserve(riddle_array *array, size_t extra_size) {
    if (extra_size >= array->region.size - array->size &&
        (extra_size > SIZE_MAX / 2 ||
         !riddle_region_reserve(&array->region, array->size + extra_size + 1)))
        return nullptr;
    return array_data(array) + array->size;
}

/* Appends `extra_size` bytes for the caller to fill. Bytes that were never used before are zero. */
[[nodiscard]] static inline void *array_extend(riddle_array *array, size_t extra_size) {
    uint8_t *end = array_reserve(array, extra_size);
    array->size += end ? extra_size : 0;
    return end;
}

[[nodiscard]] static inline bool array_append(riddle_array *array, const void *data, size_t size) {
    void *end = array_extend(array, size);
    if (end && size)
        memcpy(end, data, size);
    return end;
}

static inline void array_erase_front(riddle_array *array, size_t size) {
    assert(size <= array->size);
    array->size -= size;
    if (size)
        memmove(array_data(array), array_data(array) + size, array->size);
}

static inline void array_free(riddle_array *array) {
    riddle_region_free(&array->region);
    array->size = 0;
}

#endif
