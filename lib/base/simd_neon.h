/* The vocabulary of simd.h for 64-bit Arm. */
#include <arm_neon.h>

#define KERNEL(name) name##_neon

enum { SIMD_WIDTH = 16, SIMD_WORDS = 2 };

typedef uint8x16_t simd_bytes;
typedef uint8x16_t simd_rows;
typedef uint64x2_t simd_words;
typedef struct {
    uint8x16_t by_low_nibble, by_high_nibble;
} simd_table;

ALWAYS_INLINE simd_bytes simd_load(const uint8_t *bytes) {
    return vld1q_u8(bytes);
}

ALWAYS_INLINE void simd_store(uint8_t *bytes, simd_bytes v) {
    vst1q_u8(bytes, v);
}

ALWAYS_INLINE simd_bytes simd_splat(uint8_t byte) {
    return vdupq_n_u8(byte);
}

ALWAYS_INLINE simd_bytes simd_and(simd_bytes a, simd_bytes b) {
    return vandq_u8(a, b);
}

ALWAYS_INLINE simd_bytes simd_merge_zeros(simd_bytes a, simd_bytes b) {
    return vminq_u8(a, b);
}

ALWAYS_INLINE simd_bytes simd_lower_ascii(simd_bytes v) {
    uint8x16_t upper = vcltq_u8(vsubq_u8(v, simd_splat('A')), simd_splat(26));
    return vorrq_u8(v, simd_and(upper, simd_splat('a' - 'A')));
}

/* 1, 2, 4 ... 128, twice. */
ALWAYS_INLINE simd_bytes simd_each_bit(void) {
    return vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
}

/* One bit for each byte of four comparisons: NEON has no instruction for it. */
ALWAYS_INLINE uint64_t simd_pack_bits(simd_bytes a, simd_bytes b, simd_bytes c, simd_bytes d) {
    uint8x16_t bit = simd_each_bit();
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(simd_and(a, bit), simd_and(b, bit)),
                                vpaddq_u8(simd_and(c, bit), simd_and(d, bit)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

ALWAYS_INLINE uint64_t simd_equal_bits(const simd_bytes *parts, uint8_t byte) {
    uint8x16_t expected = simd_splat(byte);
    return simd_pack_bits(vceqq_u8(parts[0], expected), vceqq_u8(parts[1], expected),
                          vceqq_u8(parts[2], expected), vceqq_u8(parts[3], expected));
}

ALWAYS_INLINE uint64_t simd_high_bits(const simd_bytes *parts) {
    uint8x16_t high = simd_splat(128);
    return simd_pack_bits(vtstq_u8(parts[0], high), vtstq_u8(parts[1], high),
                          vtstq_u8(parts[2], high), vtstq_u8(parts[3], high));
}

ALWAYS_INLINE uint64_t simd_nonzero_bits(const simd_bytes *parts) {
    return ~simd_equal_bits(parts, 0);
}

ALWAYS_INLINE simd_table simd_table_load(const byte_table *table) {
    return (simd_table){simd_load(table->by_low_nibble), simd_load(table->by_high_nibble)};
}

ALWAYS_INLINE simd_bytes simd_lookup_coarsely(simd_table table, simd_bytes v) {
    return vqtbl1q_u8(table.by_low_nibble, simd_and(v, simd_splat(15)));
}

ALWAYS_INLINE simd_bytes simd_lookup(simd_table table, simd_bytes v) {
    return simd_and(vqtbl1q_u8(table.by_low_nibble, simd_and(v, simd_splat(15))),
                    vqtbl1q_u8(table.by_high_nibble, vshrq_n_u8(v, 4)));
}

ALWAYS_INLINE simd_rows simd_rows_load(const uint8_t rows[16]) {
    return simd_load(rows);
}

ALWAYS_INLINE simd_bytes simd_in_rows(simd_rows rows, simd_bytes v) {
    /* A byte beyond ASCII keeps its top bit, and an index out of range gives 0. */
    return simd_and(vqtbl1q_u8(rows, simd_and(v, simd_splat(0x8f))),
                    vqtbl1q_u8(simd_each_bit(), vshrq_n_u8(v, 4)));
}

ALWAYS_INLINE unsigned simd_equal_tags(const uint32_t tags[8], uint32_t tag) {
    uint32x4_t expected = vdupq_n_u32(tag);
    uint16x8_t equal = vcombine_u16(vmovn_u32(vceqq_u32(vld1q_u32(tags), expected)),
                                    vmovn_u32(vceqq_u32(vld1q_u32(tags + 4), expected)));
    return vaddv_u8(vand_u8(vmovn_u16(equal), vget_low_u8(simd_each_bit())));
}

ALWAYS_INLINE simd_bytes simd_high_nibbles(simd_bytes v) {
    return vshrq_n_u8(v, 4);
}

ALWAYS_INLINE simd_bytes simd_shuffle(simd_rows rows, simd_bytes nibbles) {
    return vqtbl1q_u8(rows, nibbles);
}

ALWAYS_INLINE simd_bytes simd_interleave_low(simd_bytes a, simd_bytes b) {
    return vzip1q_u8(a, b);
}

ALWAYS_INLINE simd_bytes simd_interleave_high(simd_bytes a, simd_bytes b) {
    return vzip2q_u8(a, b);
}

ALWAYS_INLINE bool simd_words_are_zero(simd_words v) {
    return vmaxvq_u32(vreinterpretq_u32_u64(v)) == 0;
}

ALWAYS_INLINE simd_words simd_load_words(const void *bytes) {
    return vreinterpretq_u64_u8(vld1q_u8(bytes));
}

ALWAYS_INLINE simd_words simd_zero_words(void) {
    return vdupq_n_u64(0);
}

ALWAYS_INLINE uint64_t simd_sum_words(simd_words v) {
    return vaddvq_u64(v);
}

ALWAYS_INLINE simd_words simd_add_nh(simd_words sum, simd_words data, simd_words key) {
    uint64x2_t halves =
        vreinterpretq_u64_u32(vaddq_u32(vreinterpretq_u32_u64(data), vreinterpretq_u32_u64(key)));
    return vmlal_u32(sum, vmovn_u64(halves), vshrn_n_u64(halves, 32));
}

ALWAYS_INLINE size_t simd_trailing_zeros_or_any(uint64_t bits) {
    return bits ? count_trailing_zeros(bits) : 64;
}
