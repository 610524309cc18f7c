/* The hash of the stride filter's windows, for kernels. It is linear and has no key, which makes it
 * half as costly as window_hash.h. A collision only lets a position pass the prefilter. */
#ifndef RIDDLE_MATCH_STRIDE_HASH_H
#define RIDDLE_MATCH_STRIDE_HASH_H

#include "match/window_hash.h"

enum { MAX_STRIDE = 16 };

/* Hashes the last min(`width`, SEGMENT_SIZE) bytes before each of `ends`. Reads SEGMENT_SIZE. */
ALWAYS_INLINE simd_lanes hash_stride_windows(const uint8_t *const ends[LANE_COUNT], size_t width) {
    static const uint32_t factors[] = {0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f};
    simd_lanes columns[SEGMENT_COLUMNS], sum = {};
    load_lane_columns(columns, ends, -SEGMENT_SIZE);
    for (size_t i = 0; i < SEGMENT_COLUMNS; i++) {
        size_t ignored_size = saturating_sub(SEGMENT_SIZE - 4 * i, width);
        sum += (columns[i] & ~(uint32_t)low_bit_mask(8 * ignored_size)) * factors[i];
    }
    return FOLD_HIGH_BITS(sum);
}

#endif
