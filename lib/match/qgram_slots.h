/* Hashes the q-grams of 64 positions for the table of qgram_prefilter.h. For kernels. */
#ifndef RIDDLE_MATCH_QGRAM_SLOTS_H
#define RIDDLE_MATCH_QGRAM_SLOTS_H

#include "base/simd.h"
#include "match/qgram_prefilter.h"

typedef uint32_t slot_vector __attribute__((vector_size(SIMD_WIDTH), aligned(1), may_alias));

/* The q-gram table indices of every fourth of 64 positions, starting at position 0 and, for a
 * step of 2, at position 2. */
typedef struct {
    alignas(CACHE_LINE) uint32_t from[2][16];
} word_slots;

#define GET_SLOT(slots, position) ((slots)->from[(position) / 2 % 2][(position) / 4])

ALWAYS_INLINE void find_slots(word_slots *slots, const qgram_prefilter *filter,
                              const uint8_t *qgrams, size_t step) {
    for (size_t phase = 0; phase < (step == 2 ? 2 : 1); phase++) {
        const slot_vector *low = (const slot_vector *)(qgrams + 2 * phase),
                          *high = (const slot_vector *)(qgrams + 2 * phase + 4);
        for (size_t part = 0; part < SIMD_PARTS; part++)
            ((slot_vector *)slots->from[phase])[part] = QGRAM_SLOT(filter, low[part], high[part]);
    }
}

#endif
