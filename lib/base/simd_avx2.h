/* The vocabulary of simd.h for AVX2 with BMI2: Haswell, Zen and later. */
#include <immintrin.h>

#define KERNEL(name) name##_avx2

enum { SIMD_WIDTH = 32, SIMD_WORDS = 4 };

typedef __m256i simd_bytes;
typedef __m256i simd_rows;
typedef __m256i simd_words;
typedef struct {
    __m256i by_low_nibble, by_high_nibble;
} simd_table;

ALWAYS_INLINE simd_bytes simd_load(const uint8_t *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

ALWAYS_INLINE void simd_store(uint8_t *bytes, simd_bytes v) {
    _mm256_storeu_si256((__m256i *)bytes, v);
}

ALWAYS_INLINE simd_bytes simd_splat(uint8_t byte) {
    return _mm256_set1_epi8((char)byte);
}

ALWAYS_INLINE simd_bytes simd_and(simd_bytes a, simd_bytes b) {
    return _mm256_and_si256(a, b);
}

ALWAYS_INLINE simd_bytes simd_merge_zeros(simd_bytes a, simd_bytes b) {
    return _mm256_min_epu8(a, b);
}

ALWAYS_INLINE simd_bytes simd_lower_ascii(simd_bytes v) {
    /* Moves A-Z to the bottom of the signed range, where one comparison finds them. */
    __m256i moved = _mm256_add_epi8(v, simd_splat(128 - 'A'));
    __m256i upper = _mm256_cmpgt_epi8(simd_splat(128 + 26), moved);
    return _mm256_or_si256(v, simd_and(upper, simd_splat('a' - 'A')));
}

ALWAYS_INLINE uint64_t simd_high_bits(const simd_bytes *parts) {
    return (uint32_t)_mm256_movemask_epi8(parts[0]) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(parts[1]) << 32;
}

ALWAYS_INLINE uint64_t simd_equal_bits(const simd_bytes *parts, uint8_t byte) {
    return simd_high_bits((simd_bytes[]){_mm256_cmpeq_epi8(parts[0], simd_splat(byte)),
                                         _mm256_cmpeq_epi8(parts[1], simd_splat(byte))});
}

ALWAYS_INLINE uint64_t simd_nonzero_bits(const simd_bytes *parts) {
    return ~simd_equal_bits(parts, 0);
}

ALWAYS_INLINE simd_rows simd_rows_load(const uint8_t rows[16]) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)rows));
}

ALWAYS_INLINE simd_bytes simd_high_nibbles(simd_bytes v) {
    return simd_and(_mm256_srli_epi16(v, 4), simd_splat(15));
}

ALWAYS_INLINE simd_bytes simd_in_rows(simd_rows rows, simd_bytes v) {
    __m256i bit_of_row = _mm256_set1_epi64x((long long)0x8040201008040201);
    return simd_and(_mm256_shuffle_epi8(rows, v),
                    _mm256_shuffle_epi8(bit_of_row, simd_high_nibbles(v)));
}

ALWAYS_INLINE simd_table simd_table_load(const byte_table *table) {
    return (simd_table){simd_rows_load(table->by_low_nibble),
                        simd_rows_load(table->by_high_nibble)};
}

ALWAYS_INLINE simd_bytes simd_lookup_coarsely(simd_table table, simd_bytes v) {
    return _mm256_shuffle_epi8(table.by_low_nibble, simd_and(v, simd_splat(15)));
}

ALWAYS_INLINE simd_bytes simd_lookup(simd_table table, simd_bytes v) {
    return simd_and(_mm256_shuffle_epi8(table.by_low_nibble, simd_and(v, simd_splat(15))),
                    _mm256_shuffle_epi8(table.by_high_nibble, simd_high_nibbles(v)));
}

ALWAYS_INLINE unsigned simd_equal_tags(const uint32_t tags[8], uint32_t tag) {
    __m256i equal =
        _mm256_cmpeq_epi32(_mm256_load_si256((const __m256i *)tags), _mm256_set1_epi32((int)tag));
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(equal));
}

ALWAYS_INLINE simd_bytes simd_shuffle(simd_rows rows, simd_bytes nibbles) {
    return _mm256_shuffle_epi8(rows, nibbles);
}

ALWAYS_INLINE simd_bytes simd_interleave_low(simd_bytes a, simd_bytes b) {
    return _mm256_unpacklo_epi8(a, b);
}

ALWAYS_INLINE simd_bytes simd_interleave_high(simd_bytes a, simd_bytes b) {
    return _mm256_unpackhi_epi8(a, b);
}

ALWAYS_INLINE bool simd_words_are_zero(simd_words v) {
    return _mm256_testz_si256(v, v);
}

ALWAYS_INLINE simd_words simd_load_words(const void *bytes) {
    return _mm256_loadu_si256(bytes);
}

ALWAYS_INLINE simd_words simd_zero_words(void) {
    return _mm256_setzero_si256();
}

ALWAYS_INLINE uint64_t simd_sum_words(simd_words v) {
    __m128i two = _mm_add_epi64(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
}

ALWAYS_INLINE simd_words simd_add_nh(simd_words sum, simd_words data, simd_words key) {
    __m256i halves = _mm256_add_epi32(data, key);
    return _mm256_add_epi64(sum, _mm256_mul_epu32(halves, _mm256_srli_epi64(halves, 32)));
}

ALWAYS_INLINE size_t simd_trailing_zeros_or_any(uint64_t bits) {
    return _tzcnt_u64(bits);
}
