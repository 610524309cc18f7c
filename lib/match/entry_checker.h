/* The part of the first phase of building (see build.h) that completes the prefilters. For kernels.
 */
#ifndef RIDDLE_MATCH_ENTRY_CHECKER_H
#define RIDDLE_MATCH_ENTRY_CHECKER_H

#include "match/build.h"
#include "match/entry_batch.h"

/* Checks the entries of a chunk against the main prefilter, and summarizes them. */
typedef struct {
    index_builder *builder;
    const prefilter *main;
    bool checks_alphabet;
    size_t max_offset; /* of the Teddy probes */
    size_t main_count; /* of the entries so far that are not outliers */
    entry_summary main_summary, outlier_summary;
    /* For each size, the Teddy buckets that have a main entry of at most that size. Those accept
     * any byte before the start of such an entry. Sizes above `max_offset` need no such bucket. */
    uint8_t buckets_by_size[MAX_TEDDY_OFFSET + 2];
} entry_checker;

void KERNEL(riddle_start_checker)(entry_checker *checker, index_builder *builder);

/* `first` is the index in the list of the batch's first entry. */
void KERNEL(riddle_check_batch)(entry_checker *checker, const entry_batch *batch, size_t first);

/* Merges the checker's summaries into those of its builder. */
void KERNEL(riddle_finish_checker)(const entry_checker *checker);

#endif
