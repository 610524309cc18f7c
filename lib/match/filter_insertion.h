/* Loops that store to computed addresses, for the kernels that build the index. */
#ifndef RIDDLE_MATCH_FILTER_INSERTION_H
#define RIDDLE_MATCH_FILTER_INSERTION_H

#include "match/window_hash.h"

/* Runs `statement` on `count` elements: on groups of `size` = HOISTED_LOADS from `index` on, and
 * then on the rest with `size` = 1. */
// NOLINTBEGIN(bugprone-macro-parentheses): `size` is the name of a variable
#define FOR_HOISTED_GROUPS(index, size, count, statement)                                          \
    do {                                                                                           \
        size_t index = 0, end_index = (count);                                                     \
        for (const size_t size = HOISTED_LOADS; (index) + (size) <= end_index; (index) += (size))  \
            statement;                                                                             \
        for (const size_t size = 1; (index) < end_index; (index)++)                                \
            statement;                                                                             \
    } while (false)
// NOLINTEND(bugprone-macro-parentheses)

ALWAYS_INLINE void set_bits_of_group(uint32_t *words, const uint32_t *indices, const uint32_t *bits,
                                     size_t count, volatile uint32_t *old_words) {
    uint32_t *targets[HOISTED_LOADS];
    for (size_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): set as vectors
        targets[i] = words + ((const volatile uint32_t *)indices)[i];
    for (size_t i = 0; i < count; i++) {
        uint32_t word = *targets[i];
        if (old_words)
            old_words[i] = word;
        *targets[i] = word | bits[i];
    }
}

/* Sets bits[i] in words[indices[i]], for each i in order. Unless `new_bits` is nullptr, stores in
 * it those of bits[i] that were clear. */
ALWAYS_INLINE void set_filter_bits(uint32_t *words, const lane_array *indices,
                                   const lane_array *bits, size_t count, lane_array *new_bits) {
    FOR_HOISTED_GROUPS(i, size, count,
                       set_bits_of_group(words, indices->values + i, bits->values + i, size,
                                         new_bits ? new_bits->values + i : nullptr));
    for (size_t i = 0; new_bits && i < div_round_up(count, LANE_COUNT); i++)
        new_bits->vectors[i] = bits->vectors[i] & ~new_bits->vectors[i];
}

#endif
