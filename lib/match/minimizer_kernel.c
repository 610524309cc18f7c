/* Finds the minimizers of a text (see minimizer.h). A position is one if its rank equals the
 * highest of the minima of the spans that contain it. */
#include "match/minimizer.h"
#include "match/prefilter_steps.h"

enum { STRIP_WORDS = 64, STRIP_CAPACITY = 64 * (STRIP_WORDS + 3) };

/* Stores in result[i] the minimum or maximum of four values at values[i + offsets]. */
ALWAYS_INLINE void combine_four(uint8_t *restrict result, const uint8_t *restrict values,
                                size_t word_count, const size_t offsets[4], bool is_maximum) {
    for (size_t i = 0; i < 64 * word_count; i++) {
        uint8_t best = values[i + offsets[0]];
        for (size_t j = 1; j < 4; j++) {
            uint8_t value = values[i + offsets[j]];
            best = (is_maximum ? value > best : value < best) ? value : best;
        }
        result[i] = best;
    }
}

void KERNEL(riddle_find_minimizers)(uint64_t *bitmap, const uint8_t *text, size_t word_count,
                                    size_t span_length) {
    const size_t adjacent[] = {0, 1, 2, 3},
                 spread[] = {0, 4, min_size(8, span_length - 4), span_length - 4};
    alignas(CACHE_LINE) uint8_t ranks[STRIP_CAPACITY], first[STRIP_CAPACITY],
        second[STRIP_CAPACITY];
    for (size_t word = 0; word < word_count; word += STRIP_WORDS) {
        size_t count = min_size(word_count - word, STRIP_WORDS), end = 64 * (count + 1);
        /* The arrays start `span_length` - 1 positions before the strip. */
        const uint8_t *start = text + 64 * word - (span_length - 1);
        for (size_t offset = 0; offset < end; offset += 64) {
            __builtin_prefetch(start + offset + 64 * STRIP_WORDS);
            for (size_t i = offset; i < offset + 64; i++)
                ranks[i] = get_rank(start + i);
        }
        /* The last results depend on this padding, but are not used. */
        memset(ranks + end, 0, 64);
        memset(first + end, 0, 64);
        memset(second + end, 0, 64);
        combine_four(first, ranks, count + 1, adjacent, false);
        combine_four(second, first, count + 1, spread, false);
        combine_four(first, second, count + 1, adjacent, true);
        combine_four(second, first, count, spread, true);
        for (size_t i = 0; i < count; i++) {
            simd_bytes parts[SIMD_PARTS];
            for (size_t part = 0; part < SIMD_PARTS; part++) {
                size_t offset = 64 * i + part * SIMD_WIDTH;
                parts[part] = simd_add_differences(simd_splat(0), simd_load(second + offset),
                                                   simd_load(ranks + span_length - 1 + offset));
            }
            bitmap[word + i] = simd_equal_bits(parts, 0);
        }
    }
}
