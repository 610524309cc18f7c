/* Small integer helpers. */
#ifndef RIDDLE_BASE_BITS_H
#define RIDDLE_BASE_BITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static_assert(sizeof(size_t) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "Riddle needs a 64-bit little-endian processor");

/* For functions that must be specialized for their constant arguments. */
#define ALWAYS_INLINE [[gnu::always_inline]] static inline
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A vector type that every supported processor has, for code outside the kernels. */
typedef uint8_t u8x16 __attribute__((vector_size(16)));

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

/* a - b, or 0 where that would be negative. */
static inline size_t saturating_sub(size_t a, size_t b) {
    return a > b ? a - b : 0;
}

static inline size_t div_round_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple) {
    return div_round_up(value, multiple) * multiple;
}

/* `bits` must not be 0. */
static inline unsigned count_trailing_zeros(uint64_t bits) {
    return (unsigned)__builtin_ctzll(bits);
}

/* `bits` must not be 0. */
static inline unsigned floor_log2(uint64_t bits) {
    return 63 - (unsigned)__builtin_clzll(bits);
}

static inline unsigned popcount(uint64_t bits) {
    return (unsigned)__builtin_popcountll(bits);
}

/* A mask of the lowest `count` bits, or of all 64. */
static inline uint64_t low_bit_mask(size_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Enumerates the subsets of `mask`, starting and ending at 0. */
static inline uint64_t next_subset(uint64_t subset, uint64_t mask) {
    return (subset - mask) & mask;
}

static inline size_t round_up_to_power_of_two(size_t value) {
    return value <= 1 ? 1 : (size_t)2 << floor_log2(value - 1);
}

static inline uint64_t rotate_left(uint64_t bits, unsigned count) {
    return bits << (count & 63) | bits >> (-count & 63);
}

static inline uint64_t load_u64(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool any_byte_is_set(u8x16 bytes) {
    return load_u64(&bytes) | load_u64((const uint8_t *)&bytes + 8);
}

/* Returns the index of the first nonzero byte, which must exist. */
static inline size_t find_first_set_byte(u8x16 bytes) {
    uint64_t low = load_u64(&bytes), high = load_u64((const uint8_t *)&bytes + 8);
    return (low ? 0 : 8) + count_trailing_zeros(low ? low : high) / 8;
}

/* Inlined for 8 to 32 bytes, where a call to memcmp costs more than the comparison. */
static inline bool bytes_equal(const void *first, const void *second, size_t size) {
    const uint8_t *a = first, *b = second;
    if (size < 8 || size > 32)
        return size == 0 || memcmp(a, b, size) == 0;
    size_t inner = size > 16 ? 8 : 0, last = size - 8;
    return ((load_u64(a) ^ load_u64(b)) | (load_u64(a + inner) ^ load_u64(b + inner)) |
            (load_u64(a + last - inner) ^ load_u64(b + last - inner)) |
            (load_u64(a + last) ^ load_u64(b + last))) == 0;
}

/* Maps a hash onto [0, count), keeping its order. */
static inline uint64_t reduce_hash64(uint64_t hash, uint64_t count) {
    return (uint64_t)(__extension__(unsigned __int128) hash * count >> 64);
}

/* Maps the top 32 bits of a hash onto [0, count), keeping their order. `count` < 2^32. */
static inline size_t reduce_hash32(uint64_t hash, size_t count) {
    return (hash >> 32) * count >> 32;
}

#endif
