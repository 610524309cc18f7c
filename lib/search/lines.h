/* Finds the lines of a chunk that have a match. The chunk is scanned as a whole, and line
 * terminators are looked for only around matches. */
#ifndef RIDDLE_SEARCH_LINES_H
#define RIDDLE_SEARCH_LINES_H

#include "search/chunk.h"

/* Sets the chunk's `records`, and the `matches` that the sink needs. If the sink needs only a
 * count, it may set `selected_count` instead. Also finds binary data: see `binary_start` and
 * `lines`. */
void riddle_find_matching_lines(searcher *search, search_worker *worker, search_chunk *chunk);

#endif
