/* Minimizers, as in minimap2 and Kraken. Every position has a rank, which is a hash of its last
 * four bytes. The minimizer of `span_length` consecutive positions is one of lowest rank among
 * them.
 *
 * A long list stores in its stride filter only the window at the minimizer of each entry's last
 * `span_length` positions. A scan probes every position of the text that is such a minimizer: about
 * 2 in `span_length` + 1. That is twice as many probes as with a fixed stride, in a filter that is
 * `span_length` times smaller and so stays in the cache. */
#ifndef RIDDLE_MATCH_MINIMIZER_H
#define RIDDLE_MATCH_MINIMIZER_H

#include "base/bits.h"

enum { MIN_MINIMIZER_SPAN = 8, MAX_MINIMIZER_SPAN = 16 };

/* Returns the rank of the position of `last_byte`. Loops over it are vectorized by the compiler. */
ALWAYS_INLINE uint8_t get_rank(const uint8_t *last_byte) {
    uint8_t rank = last_byte[-3];
    for (ptrdiff_t offset = -2; offset <= 0; offset++)
        rank = (uint8_t)(5 * rank + last_byte[offset]);
    return rank;
}

/* Returns how many bytes the minimizer of the `span_length` positions before `end` is from `end`.
 * Reads MAX_MINIMIZER_SPAN + 3 bytes. */
ALWAYS_INLINE size_t find_minimizer(const uint8_t *end, size_t span_length) {
    uint8_t ranks[MAX_MINIMIZER_SPAN];
#pragma GCC unroll 1
    for (size_t i = 0; i < MAX_MINIMIZER_SPAN; i++)
        ranks[i] = get_rank(end - MAX_MINIMIZER_SPAN + i);
    uint16_t best = UINT16_MAX, first = (uint16_t)(MAX_MINIMIZER_SPAN - span_length);
#pragma GCC unroll 1
    for (uint16_t i = 0; i < (uint16_t)MAX_MINIMIZER_SPAN; i++) {
        uint16_t key = (uint16_t)(ranks[i] << 8 | i | (i < first ? UINT16_MAX : 0));
        best = key < best ? key : best;
    }
    return MAX_MINIMIZER_SPAN - 1 - (uint8_t)best;
}

#endif
