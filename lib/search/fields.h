/* Finds the records of a structured format that have a match in one of the requested fields.
 *
 * The fields' values are decoded into one buffer, which is scanned once, and each match is mapped
 * back to the bytes of its field. For RIDDLE_WHOLE_LINE the values are looked up as keys instead.
 */
#ifndef RIDDLE_SEARCH_FIELDS_H
#define RIDDLE_SEARCH_FIELDS_H

#include "search/chunk.h"

/* Sets the chunk's `table` and `records`, and the `matches` and `details` that the sink needs. At a
 * malformed record, it shortens the chunk to the records before that one. */
void riddle_find_matching_fields(searcher *search, search_worker *worker, search_chunk *chunk);

#endif
