/* Adds the records before and after each selected one, across the chunks of a file. */
#ifndef RIDDLE_SEARCH_CONTEXT_H
#define RIDDLE_SEARCH_CONTEXT_H

#include "search/chunk.h"

/* Zeroed memory is the state at the start of a file. */
typedef struct {
    uint64_t after_count; /* how many more records follow the last selected one as context */
    uint64_t
        delivered_end; /* the file offset after the last delivered record; 0 if there is none */
    /* The undelivered records just before the next chunk, with offsets and line indices counted
     * from the start of the file, and the text from the first of them to that chunk. */
    riddle_array history_records, history_text;
} context_state;

/* Inserts context among the chunk's `records`, and sets its `earlier_records`. */
void riddle_add_context(const searcher *search, search_worker *worker, context_state *state,
                        search_chunk *chunk);

void riddle_free_context(context_state *state);

#endif
