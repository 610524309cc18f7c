/* Finds the bytes of an anchor in 64 bytes of text. For kernels. */
#ifndef RIDDLE_MATCH_ANCHOR_H
#define RIDDLE_MATCH_ANCHOR_H

#include "base/simd.h"
#include "match/prefilter.h"

typedef struct {
    simd_set bytes;
    uint32_t byte;
} anchor_finder;

ALWAYS_INLINE anchor_finder make_anchor_finder(const anchor *source) {
    return (anchor_finder){simd_set_load(&source->bytes), source->byte};
}

/* Bit i: group[i] is one of the anchor's bytes. */
ALWAYS_INLINE uint64_t find_anchors(const anchor_finder *finder, const uint8_t *group) {
    return finder->byte < NO_BYTE ? simd_find_byte(group, (uint8_t)finder->byte)
                                  : simd_find_members(group, &finder->bytes);
}

#endif
