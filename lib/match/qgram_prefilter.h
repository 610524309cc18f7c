/* A strided q-gram prefilter, like Hyperscan's FDR, for short lists whose entries have the same
 * alphabet as the text.
 *
 * One look-up covers `step` positions. It hashes the `width` bytes that end at the first of
 * them, and bit k of the result is set if some entry has those bytes k bytes before its end. An
 * entry that starts inside the q-gram is inserted with every value of the missing bytes. The
 * table is cheap to build, so it is not stored. */
#ifndef RIDDLE_MATCH_QGRAM_PREFILTER_H
#define RIDDLE_MATCH_QGRAM_PREFILTER_H

#include "base/bits.h"
#include "match/plan.h"

typedef struct {
    riddle_region table; /* empty if the list has no q-gram prefilter */
    size_t step, width;  /* the step is 2, 4 or 8; or 0 */
    uint64_t mask;       /* the bits of a q-gram that are hashed */
    unsigned shift;
} qgram_prefilter;

/* `low` and `high` are the eight bytes at a q-gram's start, as two uint32_t values or vectors of
 * them. */
#define QGRAM_SLOT(filter, low, high)                                                              \
    ((((low) & (uint32_t)(filter)->mask) * 0x9e3779b1U +                                           \
      ((high) & (uint32_t)((filter)->mask >> 32)) * 0x85ebca6bU) >>                                \
     (filter)->shift)

/* Builds the prefilter for the entries of at least plan->main_min_length bytes. */
riddle_status riddle_build_qgram_prefilter(qgram_prefilter *filter, const match_plan *plan,
                                           const riddle_entries *entries);

#endif
