/* Adds matches and their records to a chunk. */
#ifndef RIDDLE_SEARCH_MATCHES_H
#define RIDDLE_SEARCH_MATCHES_H

#include "search/chunk.h"

/* A match that the chunk's main scan does not report: in a UTF-16 string, of the empty entry, or
 * suppressed. These are gathered in the worker, and then merged into the chunk. */
typedef struct {
    riddle_match match;
    riddle_match_detail detail;
    record_span record;
    uint32_t record_flags;
} extra_match;

/* Which matches the main scan must report, given the sink's detail and the selection. */
riddle_report riddle_choose_report(const searcher *search);

/* Scans `text`, a decoded copy of the chunk, into `worker->found` and `worker->suppressed`. Both
 * are then in order of offset. */
void riddle_collect_matches(const searcher *search, search_worker *worker, search_chunk *chunk,
                            riddle_bytes text);

/* Sorts by offset and then longest first, if they are not in that order already. */
void riddle_sort_matches(riddle_match *matches, size_t match_count);

/* Moves `worker->extra_matches` into the chunk. */
void riddle_merge_extra_matches(const searcher *search, search_worker *worker, search_chunk *chunk);

/* Whether an empty entry matches `text`, a line or value without its terminator. */
bool riddle_empty_entry_matches(const searcher *search, riddle_bytes text);

#endif
