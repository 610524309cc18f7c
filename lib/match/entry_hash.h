/* The scalar hash of an entry's last bytes, or of all of them. */
#ifndef RIDDLE_MATCH_ENTRY_HASH_H
#define RIDDLE_MATCH_ENTRY_HASH_H

#include "base/bits.h"
#include "riddle/hash.h"

typedef struct {
    uint64_t first, second;
} short_suffix;

/* Returns the 16 bytes before `end` with all but the last `size` zeroed, without a branch. */
ALWAYS_INLINE short_suffix load_short_suffix(const uint8_t *end, size_t size) {
    static const uint64_t zeros_then_ones[] = {0, 0, UINT64_MAX, UINT64_MAX};
    const uint8_t *mask = (const uint8_t *)zeros_then_ones + size;
    return (short_suffix){load_u64(end - 16) & load_u64(mask),
                          load_u64(end - 8) & load_u64(mask + 8)};
}

/* Hashes the `size` bytes before `end`; the 16 bytes before `end` must be readable. This is the
 * universal NH hash with a cheaper finalizer, since a collision costs only time. */
ALWAYS_INLINE uint32_t hash_bytes_before(const uint64_t *nh_key, const uint8_t *end, size_t size) {
    riddle_u128 sum;
    if (size <= 16) {
        short_suffix suffix = load_short_suffix(end, size);
        sum = riddle_nh_term(nh_key, suffix.first, suffix.second);
    } else {
        sum = riddle_nh(nh_key, end - size, size);
    }
    uint64_t folded = ((uint64_t)sum ^ (uint64_t)(sum >> 64)) + size;
    return (uint32_t)(folded * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#endif
