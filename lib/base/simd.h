/* The vector vocabulary that *_kernel.c files are written in.
 *
 * Kernels take text in groups of 64 bytes, so that one result bit for each byte fills a word. A
 * group is SIMD_PARTS vectors of SIMD_WIDTH bytes. Each instruction set provides:
 *
 *   simd_bytes                       a vector of bytes
 *   simd_load, simd_store            at any alignment
 *   simd_splat(byte), simd_and(a, b)
 *   simd_merge_zeros(a, b)           0 exactly in the bytes where `a` or `b` is 0
 *   simd_lower_ascii(v)              A-Z made a-z
 *   simd_equal_bits(parts, byte)     bit i: byte i of the group is `byte`
 *   simd_high_bits(parts)            bit i: byte i is beyond ASCII
 *   simd_nonzero_bits(parts)         bit i: byte i is not 0
 *   simd_table, simd_table_load      a byte_table in registers
 *   simd_lookup(table, v)           each byte's flags
 *   simd_lookup_coarsely(table, v)   a superset of those flags, in fewer instructions if possible
 *   simd_rows, simd_rows_load        a byte_set's rows in registers
 *   simd_in_rows(rows, v)            not 0 where an ASCII byte has its bit in the rows
 *   simd_equal_tags(tags, tag)       bit i: tags[i] is `tag`, for 8 aligned 32-bit tags
 *   simd_words                       a vector of SIMD_WORDS 64-bit words
 *   simd_load_words, simd_zero_words, simd_sum_words, simd_words_are_zero
 *   simd_add_nh(sum, data, key)      adds the product of the halves of each word of data + key,
 *                                    where the halves are added apart
 *
 * All but the portable one also provide, within each 16 bytes:
 *
 *   simd_high_nibbles(v), simd_shuffle(rows, nibbles), simd_interleave_low and _high(a, b)
 *
 * Any may provide its own simd_list_bits. simd_lanes.h adds vectors of 32-bit lanes. */
#ifndef RIDDLE_BASE_SIMD_H
#define RIDDLE_BASE_SIMD_H

#include "base/bit_positions.h"
#include "base/bits.h"
#include "base/byte_set.h"

#if defined(RIDDLE_SIMD_AVX512)
#include "base/simd_avx512.h"
#elif defined(RIDDLE_SIMD_AVX2)
#include "base/simd_avx2.h"
#elif defined(RIDDLE_SIMD_NEON)
#include "base/simd_neon.h"
#else
#include "base/simd_portable.h"
#endif

enum { SIMD_PARTS = 64 / SIMD_WIDTH };

/* Where speculative store bypass is disabled, as on many cloud hosts, a load waits until the
 * addresses of all earlier stores are known. A loop that stores to loaded addresses therefore loads
 * this many of them before the first store. */
enum { HOISTED_LOADS = 4 };

ALWAYS_INLINE void simd_load_group(simd_bytes parts[SIMD_PARTS], const uint8_t *group) {
    for (size_t part = 0; part < SIMD_PARTS; part++)
        parts[part] = simd_load(group + part * SIMD_WIDTH);
}

/* Not 0 where `differences` was not, or where `a` and `b` differ. */
ALWAYS_INLINE simd_bytes simd_add_differences(simd_bytes differences, simd_bytes a, simd_bytes b) {
    return differences | (a ^ b);
}

/* Bit i: group[i] is `byte`. */
ALWAYS_INLINE uint64_t simd_find_byte(const uint8_t *group, uint8_t byte) {
    simd_bytes parts[SIMD_PARTS];
    simd_load_group(parts, group);
    return simd_equal_bits(parts, byte);
}

/* Returns `zeros`, with a 0 in some byte if the 64 bytes of `group` have one. */
ALWAYS_INLINE simd_bytes simd_collect_zeros(simd_bytes zeros, const uint8_t *group) {
    for (size_t part = 0; part < SIMD_PARTS; part++)
        zeros = simd_merge_zeros(zeros, simd_load(group + part * SIMD_WIDTH));
    return zeros;
}

ALWAYS_INLINE bool simd_has_zero(simd_bytes v) {
    simd_bytes parts[SIMD_PARTS];
    for (size_t part = 0; part < SIMD_PARTS; part++)
        parts[part] = v;
    return (simd_equal_bits(parts, 0) & low_bit_mask(SIMD_WIDTH)) != 0;
}

/* The rows cannot hold non-ASCII bytes, so a set that contains them is stored as its complement. */
typedef struct {
    simd_rows rows;
    uint64_t flip;
} simd_set;

ALWAYS_INLINE simd_set simd_set_load(const byte_set *set) {
    uint64_t flip = set->has_non_ascii ? UINT64_MAX : 0;
    uint8_t rows[16];
    for (size_t row = 0; row < 16; row++)
        rows[row] = set->rows[row] ^ (uint8_t)flip;
    return (simd_set){simd_rows_load(rows), flip};
}

/* Bit i: group[i] is in `set`. */
ALWAYS_INLINE uint64_t simd_find_members(const uint8_t *group, const simd_set *set) {
    simd_bytes parts[SIMD_PARTS];
    for (size_t part = 0; part < SIMD_PARTS; part++)
        parts[part] = simd_in_rows(set->rows, simd_load(group + part * SIMD_WIDTH));
    return simd_nonzero_bits(parts) ^ set->flip;
}

/* The number of elements that simd_list_bits may write past the end of its result. */
enum { SIMD_LIST_SLACK = 32 };

typedef uint16_t position_vector __attribute__((vector_size(16)));

/* Appends the positions of the set bits of `byte`, plus `bases`. Always writes eight elements. */
ALWAYS_INLINE uint16_t *simd_list_byte(uint16_t *list, uint8_t byte, position_vector bases) {
    position_vector positions;
    memcpy(&positions, riddle_bit_positions[byte], sizeof positions);
    positions += bases;
    memcpy(list, &positions, sizeof positions);
    return list + popcount(byte);
}

/* Appends `base` + i to `list` for each set bit i, without a branch. Returns the new end. */
ALWAYS_INLINE uint16_t *simd_list_16_bits(uint16_t *list, uint16_t bits, size_t base) {
    position_vector bases = (position_vector){} + (uint16_t)base;
    list = simd_list_byte(list, (uint8_t)bits, bases);
    return simd_list_byte(list, (uint8_t)(bits >> 8), bases + 8);
}

#ifdef SIMD_HAS_LIST_BITS
ALWAYS_INLINE uint16_t *simd_list_dense_bits(uint16_t *list, uint64_t bits, size_t base) {
    return simd_list_bits(list, bits, base);
}
#else
/* Like simd_list_bits, without a branch. */
ALWAYS_INLINE uint16_t *simd_list_dense_bits(uint16_t *list, uint64_t bits, size_t base) {
    position_vector bases = (position_vector){} + (uint16_t)base;
    /* Volatile, or the compiler broadcasts each sum from a scalar register. */
    static const volatile position_vector opaque_step = {8, 8, 8, 8, 8, 8, 8, 8};
    position_vector step = opaque_step;
    for (size_t byte = 0; byte < 8; byte++, bits >>= 8, bases += step)
        list = simd_list_byte(list, (uint8_t)bits, bases);
    return list;
}

/* Appends `base` + i to `list` for each set bit i, in order. Returns the new end of the list. */
ALWAYS_INLINE uint16_t *simd_list_bits(uint16_t *list, uint64_t bits, size_t base) {
    uint16_t *end = list + popcount(bits);
    if (end - list > 4)
        return simd_list_dense_bits(list, bits, base);
    /* Four elements are written regardless of the bit count, which leaves one branch to predict. */
    for (size_t i = 0; i < 4; i++, bits &= bits - 1)
        ((volatile uint16_t *)list)[i] = (uint16_t)(base + simd_trailing_zeros_or_any(bits));
    return end;
}
#endif

/* Lists the indices of the nonzero words of `bits`. Returns their count. */
static inline size_t simd_list_nonzero_words(uint16_t *list, const uint64_t *bits, size_t words) {
    uint16_t *end = list;
    for (size_t first = 0; first < words; first += 64) {
        uint64_t occupied = 0;
        for (size_t word = 0; word < min_size(64, words - first); word++)
            occupied |= (uint64_t)(bits[first + word] != 0) << word;
        end = simd_list_bits(end, occupied, first);
    }
    return (size_t)(end - list);
}

enum { SIMD_MAX_LISTED_WORDS = 512 };

/* Lists the positions of the set bits, of which there are about `expected`. Returns their count.
 * It first lists the nonzero bytes and then expands those, so that no branch depends on a word. */
static inline size_t simd_list_all_bits(uint16_t *list, const uint64_t *bits, size_t words,
                                        size_t expected) {
    uint16_t *end = list;
    if (words < 8 || expected > 7 * words) {
        for (size_t word = 0; word < words; word++)
            end = words < 8 ? simd_list_bits(end, bits[word], 64 * word)
                            : simd_list_dense_bits(end, bits[word], 64 * word);
        return (size_t)(end - list);
    }
    const uint8_t *bytes = (const uint8_t *)bits;
    uint16_t nonzero[8 * SIMD_MAX_LISTED_WORDS + SIMD_LIST_SLACK], *nonzero_end = nonzero;
    for (size_t first = 0; first < 8 * words; first += 64) {
        size_t overlap = saturating_sub(first + 64, 8 * words);
        uint64_t mask = ~simd_find_byte(bytes + first - overlap, 0) >> overlap;
        nonzero_end = 4 * expected > words ? simd_list_dense_bits(nonzero_end, mask, first)
                                           : simd_list_bits(nonzero_end, mask, first);
    }
    const uint16_t *next = nonzero;
    for (; next + HOISTED_LOADS <= nonzero_end; next += HOISTED_LOADS) {
        size_t indices[HOISTED_LOADS], values[HOISTED_LOADS];
        for (size_t i = 0; i < HOISTED_LOADS; i++)
            values[i] = bytes[indices[i] = next[i]];
        for (size_t i = 0; i < HOISTED_LOADS; i++)
            end = simd_list_byte(end, (uint8_t)values[i],
                                 (position_vector){} + (uint16_t)(8 * indices[i]));
    }
    for (; next < nonzero_end; next++)
        end = simd_list_byte(end, bytes[*next], (position_vector){} + (uint16_t)(8 * *next));
    return (size_t)(end - list);
}

#endif
