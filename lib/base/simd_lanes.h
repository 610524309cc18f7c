/* Vectors of 32-bit lanes, for kernels that process one key in each lane. Arithmetic on them uses
 * the compiler's vector operators. */
#ifndef RIDDLE_BASE_SIMD_LANES_H
#define RIDDLE_BASE_SIMD_LANES_H

#include "base/simd.h"

#if defined(RIDDLE_SIMD_AVX2) || defined(RIDDLE_SIMD_AVX512)

enum { LANE_COUNT = 8 };
typedef uint32_t simd_lanes __attribute__((vector_size(4 * LANE_COUNT), may_alias));

/* Returns 16 bytes from `offset` of row `index`, and of row `index` + 4 in the upper half. */
ALWAYS_INLINE simd_lanes load_lane_row(const uint8_t *const *rows, size_t index, ptrdiff_t offset) {
    return (simd_lanes)_mm256_loadu2_m128i((const __m128i *)(rows[index + 4] + offset),
                                           (const __m128i *)(rows[index] + offset));
}

/* Applies one four-lane shuffle to each half. Indices 4 to 7 select from `b`. */
#define SHUFFLE_INDEX(i, half) ((i) % 4 + (i) / 4 * 8 + 4 * (half))
#define SHUFFLE_LANES(a, b, i, j, k, l)                                                            \
    __builtin_shufflevector(a, b, SHUFFLE_INDEX(i, 0), SHUFFLE_INDEX(j, 0), SHUFFLE_INDEX(k, 0),   \
                            SHUFFLE_INDEX(l, 0), SHUFFLE_INDEX(i, 1), SHUFFLE_INDEX(j, 1),         \
                            SHUFFLE_INDEX(k, 1), SHUFFLE_INDEX(l, 1))

/* Bit i: lane i is 0. */
ALWAYS_INLINE unsigned find_zero_lanes(simd_lanes lanes) {
    return (unsigned)_mm256_movemask_ps((__m256)(lanes == 0));
}

/* Replaces each byte n, which must be below 8, with 1 << n. */
ALWAYS_INLINE simd_lanes expand_bit_indices(simd_lanes indices) {
    return (simd_lanes)_mm256_shuffle_epi8(_mm256_set1_epi64x((long long)0x8040201008040201),
                                           (__m256i)indices);
}

/* Splits LANE_COUNT 64-bit words into their low and high halves. */
ALWAYS_INLINE void load_lane_pairs(const uint64_t *words, simd_lanes *low, simd_lanes *high) {
    const uint8_t *rows[] = {(const uint8_t *)words, [4] = (const uint8_t *)(words + 4)};
    simd_lanes a = load_lane_row(rows, 0, 0), b = load_lane_row(rows, 0, 16);
    *low = SHUFFLE_LANES(a, b, 0, 2, 4, 6);
    *high = SHUFFLE_LANES(a, b, 1, 3, 5, 7);
}

/* Returns the high 32 bits of each product. */
ALWAYS_INLINE simd_lanes multiply_lanes_high(simd_lanes lanes, uint32_t factor) {
    __m256i factors = _mm256_set1_epi32((int)factor);
    __m256i even = _mm256_mul_epu32((__m256i)lanes, factors);
    __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)lanes, 32), factors);
    return (simd_lanes)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}

/* Returns table[indices[i]] in lane i. Gather instructions are no faster on AMD, and much slower
 * on Intel processors with the Downfall mitigation. */
ALWAYS_INLINE simd_lanes gather_lanes(const uint32_t *table, const uint32_t *indices) {
    __m256i pairs[LANE_COUNT / 2];
    for (size_t i = 0; i < LANE_COUNT / 2; i++) {
        uint64_t pair = load_u64(indices + 2 * i);
        pairs[i] = _mm256_blend_epi32(_mm256_set1_epi32((int)table[(uint32_t)pair]),
                                      _mm256_set1_epi32((int)table[pair >> 32]), 0xaa);
    }
    return (simd_lanes)_mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0xcc),
                                          _mm256_blend_epi32(pairs[2], pairs[3], 0xcc), 0xf0);
}

#else

enum { LANE_COUNT = 4 };
typedef uint32_t simd_lanes __attribute__((vector_size(4 * LANE_COUNT), may_alias));

ALWAYS_INLINE simd_lanes load_lane_row(const uint8_t *const *rows, size_t index, ptrdiff_t offset) {
    simd_lanes row;
    memcpy(&row, rows[index] + offset, sizeof row);
    return row;
}

#define SHUFFLE_LANES __builtin_shufflevector

ALWAYS_INLINE unsigned find_zero_lanes(simd_lanes lanes) {
    simd_lanes bits = (simd_lanes)(lanes == 0) & (simd_lanes){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}

ALWAYS_INLINE simd_lanes expand_bit_indices(simd_lanes indices) {
    return (simd_lanes)(((u8x16){} + 1) << (u8x16)indices);
}

ALWAYS_INLINE void load_lane_pairs(const uint64_t *words, simd_lanes *low, simd_lanes *high) {
    const uint8_t *rows[] = {(const uint8_t *)words};
    simd_lanes a = load_lane_row(rows, 0, 0), b = load_lane_row(rows, 0, 16);
    *low = SHUFFLE_LANES(a, b, 0, 2, 4, 6);
    *high = SHUFFLE_LANES(a, b, 1, 3, 5, 7);
}

ALWAYS_INLINE simd_lanes multiply_lanes_high(simd_lanes lanes, uint32_t factor) {
    for (size_t i = 0; i < LANE_COUNT; i++)
        lanes[i] = (uint32_t)((uint64_t)lanes[i] * factor >> 32);
    return lanes;
}

ALWAYS_INLINE simd_lanes gather_lanes(const uint32_t *table, const uint32_t *indices) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): callers store vectors
    return (simd_lanes){table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
}

#endif

/* Transposes 16 bytes of each of LANE_COUNT rows: lane i of columns[j] is the four bytes at
 * rows[i] + offset + 4 * j. */
ALWAYS_INLINE void load_lane_columns(simd_lanes columns[4], const uint8_t *const rows[LANE_COUNT],
                                     ptrdiff_t offset) {
    simd_lanes a = load_lane_row(rows, 0, offset), b = load_lane_row(rows, 1, offset);
    simd_lanes c = load_lane_row(rows, 2, offset), d = load_lane_row(rows, 3, offset);
    simd_lanes low_ab = SHUFFLE_LANES(a, b, 0, 4, 1, 5), low_cd = SHUFFLE_LANES(c, d, 0, 4, 1, 5);
    simd_lanes high_ab = SHUFFLE_LANES(a, b, 2, 6, 3, 7), high_cd = SHUFFLE_LANES(c, d, 2, 6, 3, 7);
    columns[0] = SHUFFLE_LANES(low_ab, low_cd, 0, 1, 4, 5);
    columns[1] = SHUFFLE_LANES(low_ab, low_cd, 2, 3, 6, 7);
    columns[2] = SHUFFLE_LANES(high_ab, high_cd, 0, 1, 4, 5);
    columns[3] = SHUFFLE_LANES(high_ab, high_cd, 2, 3, 6, 7);
}

#endif
