/* Rejects most unlisted IPv4 addresses with one bit, and shortens the binary search for the others.
 * It is quick to build, and so is not saved. */
#ifndef RIDDLE_LIST_INDEX_IPV4_PREFILTER_H
#define RIDDLE_LIST_INDEX_IPV4_PREFILTER_H

#include "list/partition.h"

/* A zero-initialized prefilter rejects nothing. */
typedef struct {
    riddle_region memory;
    /* A bit for each /24 that any entry overlaps, modulo the bitmap's size. That is as small as the
     * list allows, so that it stays in the cache. */
    uint64_t *networks;
    uint32_t word_mask;
    uint32_t *directory; /* for each value of `address >> shift`, the number of earlier segments */
    unsigned shift;
} ipv4_prefilter;

ALWAYS_INLINE uint64_t *get_network_word(const ipv4_prefilter *prefilter, uint32_t address) {
    return &prefilter->networks[address >> 14 & prefilter->word_mask];
}

ALWAYS_INLINE bool is_ipv4_rejected(const ipv4_prefilter *prefilter, uint32_t address) {
    return prefilter->networks &&
           !(*get_network_word(prefilter, address) >> (address >> 8 & 63) & 1);
}

/* The sections are those of address_ranges.h. */
riddle_status riddle_ipv4_prefilter_build(ipv4_prefilter *prefilter, const partition *part,
                                          const list_section *segment_starts,
                                          const list_section *segment_owners);

#endif
