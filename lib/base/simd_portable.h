/* The vocabulary of simd.h in plain C: a vector is eight bytes in one word. */
#define KERNEL(name) name##_portable

enum { SIMD_WIDTH = 8, SIMD_WORDS = 1 };

typedef uint64_t simd_bytes;
typedef uint64_t simd_words;
typedef const byte_table *simd_table;
typedef struct {
    uint8_t row[16];
} simd_rows;

ALWAYS_INLINE simd_bytes simd_load(const uint8_t *bytes) {
    return load_u64(bytes);
}

ALWAYS_INLINE void simd_store(uint8_t *bytes, simd_bytes v) {
    memcpy(bytes, &v, sizeof v);
}

ALWAYS_INLINE simd_bytes simd_splat(uint8_t byte) {
    return byte * UINT64_C(0x0101010101010101);
}

ALWAYS_INLINE simd_bytes simd_and(simd_bytes a, simd_bytes b) {
    return a & b;
}

ALWAYS_INLINE simd_bytes simd_merge_zeros(simd_bytes a, simd_bytes b) {
    uint64_t low_bits = simd_splat(127);
    return (((a & low_bits) + low_bits) | a) & (((b & low_bits) + low_bits) | b) & ~low_bits;
}

ALWAYS_INLINE simd_bytes simd_lower_ascii(simd_bytes v) {
    /* Sums of 7-bit values carry into each byte's top bit and no further. */
    uint64_t ascii = v & simd_splat(127);
    uint64_t upper = (ascii + simd_splat(128 - 'A')) & ~(ascii + simd_splat(127 - 'Z')) & ~v;
    return v | (upper & simd_splat(128)) >> 2;
}

ALWAYS_INLINE uint64_t simd_high_bits(const simd_bytes *parts) {
    uint64_t bits = 0;
    /* The product lines the eight top bits up in its own top byte. */
    for (size_t part = 0; part < 8; part++)
        bits |= (parts[part] & simd_splat(128)) * UINT64_C(0x0002040810204081) >> 56 << 8 * part;
    return bits;
}

ALWAYS_INLINE uint64_t simd_equal_bits(const simd_bytes *parts, uint8_t byte) {
    simd_bytes unequal[8];
    for (size_t part = 0; part < 8; part++) {
        uint64_t difference = parts[part] ^ simd_splat(byte);
        unequal[part] = difference | ((difference & simd_splat(127)) + simd_splat(127));
    }
    return ~simd_high_bits(unequal);
}

ALWAYS_INLINE uint64_t simd_nonzero_bits(const simd_bytes *parts) {
    return ~simd_equal_bits(parts, 0);
}

ALWAYS_INLINE simd_table simd_table_load(const byte_table *table) {
    return table;
}

static inline simd_bytes simd_lookup(simd_table table, simd_bytes v) {
    uint64_t flags = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        flags |= (uint64_t)table->by_low_seven_bits[v >> shift & 127] << shift;
    return flags;
}

ALWAYS_INLINE simd_bytes simd_lookup_coarsely(simd_table table, simd_bytes v) {
    return simd_lookup(table, v);
}

ALWAYS_INLINE simd_rows simd_rows_load(const uint8_t rows[16]) {
    simd_rows copy;
    memcpy(copy.row, rows, sizeof copy.row);
    return copy;
}

static inline simd_bytes simd_in_rows(simd_rows rows, simd_bytes v) {
    uint64_t found = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        found |= (uint64_t)(rows.row[v >> shift & 15] >> (v >> shift >> 4 & 15) & 1) << shift;
    return found;
}

ALWAYS_INLINE unsigned simd_equal_tags(const uint32_t tags[8], uint32_t tag) {
    unsigned equal = 0;
    for (unsigned slot = 0; slot < 8; slot++)
        equal |= (unsigned)(tags[slot] == tag) << slot;
    return equal;
}

ALWAYS_INLINE bool simd_words_are_zero(simd_words v) {
    return v == 0;
}

ALWAYS_INLINE simd_words simd_load_words(const void *bytes) {
    return load_u64(bytes);
}

ALWAYS_INLINE simd_words simd_zero_words(void) {
    return 0;
}

ALWAYS_INLINE uint64_t simd_sum_words(simd_words v) {
    return v;
}

ALWAYS_INLINE simd_words simd_add_nh(simd_words sum, simd_words data, simd_words key) {
    return sum + (uint64_t)(uint32_t)(data + key) * (uint32_t)((data >> 32) + (key >> 32));
}

ALWAYS_INLINE size_t simd_trailing_zeros_or_any(uint64_t bits) {
    return count_trailing_zeros(bits | UINT64_C(1) << 63);
}
