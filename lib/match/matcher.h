/* The internal form of a matcher: its plan, and the flat arrays whose sizes the plan gives. */
#ifndef RIDDLE_MATCH_MATCHER_H
#define RIDDLE_MATCH_MATCHER_H

#include "match/plan.h"
#include "match/qgram_prefilter.h"
#include "match/stored_index.h"
#include "match/tail_table.h"
#include "match/trie.h"
#include "riddle/matcher.h"
#include "text/fold.h"

enum {
    /* Further entries with the same window form a collision group, keyed by the hash of all their
     * bytes. */
    MAX_BY_WINDOW = 2,
    /* A longer entry is compared with the text only after its rolling hash has matched. */
    MAX_TABLE_ENTRY_SIZE = 2048,
};

typedef struct {
    uint32_t tags[BUCKET_SLOTS];
    uint32_t values[BUCKET_SLOTS];
} table_bucket;

static_assert(sizeof(table_bucket) == CACHE_LINE, "a look-up reads one cache line");

typedef enum {
    SLOT_EMPTY,
    /* An entry, keyed by the hash of its window. */
    SLOT_BY_WINDOW,
    /* Keyed by a window: bit i is set if an entry has the class's base size + i. */
    SLOT_COLLISION_GROUP,
    /* An entry of a collision group, keyed by the hash of all its bytes. */
    SLOT_BY_WHOLE,
} slot_kind;

enum { SLOT_HAS_ENTRY = SLOT_BY_WINDOW & SLOT_BY_WHOLE };

/* The structure that holds an entry. */
typedef enum {
    LOCATION_BY_WINDOW,
    LOCATION_BY_WHOLE,
    LOCATION_IN_TRIE,
    LOCATION_DUPLICATE,
} entry_location;

struct riddle_matcher {
    /* The members up to `key` are the header of a stored index. */
    match_plan plan;
    prefilter prefilters[PREFILTER_COUNT];
    tail_table tails;
    uint64_t has_trie;
    riddle_hash_key key;

    riddle_region arrays; /* owns the next three arrays, unless they are in a stored index */
    table_bucket *buckets;
    uint32_t *filters;
    uint8_t *locations; /* an entry_location for each entry; nullptr if a stored index omits them */
    suffix_trie trie;
    qgram_prefilter qgram_prefilter;

    const riddle_entries *entries; /* the caller's, or `folded_entries` */
    riddle_entries *folded_entries;
    riddle_charset charset;
    bool ignore_case;
    riddle_case_folder case_folder;
};

static inline size_t get_bucket_count(const match_plan *plan) {
    return (size_t)plan->buckets_in_shard << plan->shard_bits;
}

size_t riddle_matcher_arrays_size(const riddle_matcher *matcher);
void riddle_matcher_lay_out(riddle_matcher *matcher, void *arrays);

/* Borrows the arrays of `stored` if they match the matcher's plan and are safe to search. */
bool riddle_matcher_import_index(riddle_matcher *matcher, stored_index stored);

#endif
