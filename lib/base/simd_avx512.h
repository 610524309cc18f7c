/* The vocabulary of simd.h for AVX-512 with VBMI2: Ice Lake, Zen 4 and later. */
#include <immintrin.h>

#define KERNEL(name) name##_avx512
#define SIMD_HAS_LIST_BITS

enum { SIMD_WIDTH = 64, SIMD_WORDS = 8 };

typedef __m512i simd_bytes;
typedef __m512i simd_rows;
typedef __m512i simd_words;
typedef struct {
    __m512i low, high;
} simd_table;

ALWAYS_INLINE simd_bytes simd_load(const uint8_t *bytes) {
    return _mm512_loadu_si512(bytes);
}

ALWAYS_INLINE void simd_store(uint8_t *bytes, simd_bytes v) {
    _mm512_storeu_si512(bytes, v);
}

ALWAYS_INLINE simd_bytes simd_splat(uint8_t byte) {
    return _mm512_set1_epi8((char)byte);
}

ALWAYS_INLINE simd_bytes simd_and(simd_bytes a, simd_bytes b) {
    return _mm512_and_si512(a, b);
}

ALWAYS_INLINE simd_bytes simd_merge_zeros(simd_bytes a, simd_bytes b) {
    return _mm512_min_epu8(a, b);
}

ALWAYS_INLINE simd_bytes simd_lower_ascii(simd_bytes v) {
    __mmask64 upper = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(v, simd_splat('A')), simd_splat(26));
    return _mm512_mask_add_epi8(v, upper, v, simd_splat('a' - 'A'));
}

ALWAYS_INLINE uint64_t simd_equal_bits(const simd_bytes *parts, uint8_t byte) {
    return _mm512_cmpeq_epi8_mask(parts[0], simd_splat(byte));
}

ALWAYS_INLINE uint64_t simd_high_bits(const simd_bytes *parts) {
    return _mm512_movepi8_mask(parts[0]);
}

ALWAYS_INLINE uint64_t simd_nonzero_bits(const simd_bytes *parts) {
    return _mm512_test_epi8_mask(parts[0], parts[0]);
}

ALWAYS_INLINE simd_table simd_table_load(const byte_table *table) {
    return (simd_table){simd_load(table->by_low_seven_bits),
                        simd_load(table->by_low_seven_bits + 64)};
}

ALWAYS_INLINE simd_bytes simd_lookup(simd_table table, simd_bytes v) {
    return _mm512_permutex2var_epi8(table.low, v, table.high);
}

ALWAYS_INLINE simd_bytes simd_lookup_coarsely(simd_table table, simd_bytes v) {
    return simd_lookup(table, v);
}

ALWAYS_INLINE simd_rows simd_rows_load(const uint8_t rows[16]) {
    return _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)rows));
}

ALWAYS_INLINE simd_bytes simd_in_rows(simd_rows rows, simd_bytes v) {
    /* The table repeats every 8 bytes, so the bits that the shift brings in need no mask. */
    __m512i bit_of_row = _mm512_set1_epi64((long long)0x8040201008040201);
    return simd_and(_mm512_shuffle_epi8(rows, v),
                    _mm512_permutexvar_epi8(_mm512_srli_epi16(v, 4), bit_of_row));
}

ALWAYS_INLINE unsigned simd_equal_tags(const uint32_t tags[8], uint32_t tag) {
    return _mm256_cmpeq_epi32_mask(_mm256_load_si256((const __m256i *)tags),
                                   _mm256_set1_epi32((int)tag));
}

ALWAYS_INLINE simd_bytes simd_high_nibbles(simd_bytes v) {
    return simd_and(_mm512_srli_epi16(v, 4), simd_splat(15));
}

ALWAYS_INLINE simd_bytes simd_shuffle(simd_rows rows, simd_bytes nibbles) {
    return _mm512_shuffle_epi8(rows, nibbles);
}

ALWAYS_INLINE simd_bytes simd_interleave_low(simd_bytes a, simd_bytes b) {
    return _mm512_unpacklo_epi8(a, b);
}

ALWAYS_INLINE simd_bytes simd_interleave_high(simd_bytes a, simd_bytes b) {
    return _mm512_unpackhi_epi8(a, b);
}

ALWAYS_INLINE bool simd_words_are_zero(simd_words v) {
    return _mm512_test_epi64_mask(v, v) == 0;
}

ALWAYS_INLINE simd_words simd_load_words(const void *bytes) {
    return _mm512_loadu_si512(bytes);
}

ALWAYS_INLINE simd_words simd_zero_words(void) {
    return _mm512_setzero_si512();
}

ALWAYS_INLINE uint64_t simd_sum_words(simd_words v) {
    /* _mm512_reduce_add_epi64 adds signed numbers, which must not overflow. */
    __m256i four = _mm256_add_epi64(_mm512_castsi512_si256(v), _mm512_extracti64x4_epi64(v, 1));
    __m128i two = _mm_add_epi64(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
}

ALWAYS_INLINE simd_words simd_add_nh(simd_words sum, simd_words data, simd_words key) {
    __m512i halves = _mm512_add_epi32(data, key);
    return _mm512_add_epi64(sum, _mm512_mul_epu32(halves, _mm512_srli_epi64(halves, 32)));
}

ALWAYS_INLINE uint16_t *simd_list_bits(uint16_t *list, uint64_t bits, size_t base) {
    __m512i positions = _mm512_maskz_compress_epi8(
        bits, _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                               0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                               0x0f0e0d0c0b0a0908, 0x0706050403020100));
    __m512i bases = _mm512_set1_epi16((short)base);
    __m256i first = _mm512_castsi512_si256(positions);
    _mm512_storeu_si512(list, _mm512_add_epi16(_mm512_cvtepu8_epi16(first), bases));
    unsigned count = popcount(bits);
    if (count > 32) {
        __m256i second = _mm512_extracti64x4_epi64(positions, 1);
        _mm512_storeu_si512(list + 32, _mm512_add_epi16(_mm512_cvtepu8_epi16(second), bases));
    }
    return list + count;
}
