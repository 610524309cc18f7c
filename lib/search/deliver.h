/* Passes a chunk's results to the sink's process_batch, and keeps its answer in `chunk->action`. */
#ifndef RIDDLE_SEARCH_DELIVER_H
#define RIDDLE_SEARCH_DELIVER_H

#include "search/chunk.h"

/* Delivers the records of a chunk that has been sequenced. */
void riddle_deliver_records(searcher *search, search_worker *worker, search_chunk *chunk);

/* For RIDDLE_DETAIL_ENTRIES: delivers the chunk's matches so far, and removes them. */
void riddle_deliver_entries(searcher *search, search_worker *worker, search_chunk *chunk);

#endif
