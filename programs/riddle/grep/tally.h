/* Counts the matches of each entry, for --tally and --missing. */
#ifndef RIDDLE_GREP_TALLY_H
#define RIDDLE_GREP_TALLY_H

#include <stdatomic.h>

#include "grep/options.h"
#include "lists/set.h"

typedef struct {
    riddle_region region;
    _Atomic uint64_t *counts; /* by entry ID */
} entry_tally;

/* One thread's latest counts, so that threads do not contend for those of frequent entries. It
 * starts zeroed. */
typedef struct {
    struct {
        uint64_t entry_id, count;
    } slots[256];
} tally_cache;

void init_tally(entry_tally *tally, const list_set *set);
void destroy_tally(entry_tally *tally);

void count_matches(const entry_tally *tally, tally_cache *cache, const riddle_batch *batch);
void flush_tally_cache(const entry_tally *tally, tally_cache *cache);

/* Prints the entries found or, for --missing, the others. Returns whether there are any. */
bool print_tally(const entry_tally *tally, const list_set *set, const grep_options *options);

#endif
