/* The Bloom filter that replaces the keys and all other indexes of an approximate list. Its size
 * depends on the number of keys, so their hashes wait in a temporary file until that is known. */
#ifndef RIDDLE_LIST_INDEX_BLOOM_FILTER_H
#define RIDDLE_LIST_INDEX_BLOOM_FILTER_H

#include "list/index/index.h"

typedef struct {
    double rate; /* 0 if the list is exact */
    stage_geometry geometry;
    list_section blocks;
    riddle_bloom *bloom; /* a view of `blocks` */

    /* While keys are added */
    size_t key_count;
    int hashes_fd; /* or -1 */
    riddle_array pending_hashes;
} list_filter;

/* Includes `type`, so that a text never matches an equal domain. Saved filters depend on this. */
ALWAYS_INLINE uint64_t get_filter_hash(uint64_t hash, riddle_entry_type type) {
    return hash + type * UINT64_C(0x9e3779b97f4a7c15);
}

/* Fails with RIDDLE_ERROR_FILTER for a range. After RIDDLE_ERROR_SYSTEM, keys have been lost. */
riddle_status riddle_filter_add(list_filter *filter, const list_index *index, const list_key *key);

/* Allocates `blocks`, and inserts the keys. */
riddle_status riddle_filter_finish(list_filter *filter, uint64_t seed);

/* Creates `bloom` for existing `blocks`. */
riddle_status riddle_filter_attach(list_filter *filter, uint64_t seed);

/* For a filter in a file. */
bool riddle_filter_is_valid(const list_filter *filter);

void riddle_filter_destroy(list_filter *filter);

#endif
