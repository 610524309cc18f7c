/* Takes one file's chunks in order, and adds what depends on the chunks before: offsets, line
 * numbers, whether the data is binary, the limit of `max_count`, and context. */
#ifndef RIDDLE_SEARCH_SEQUENCE_H
#define RIDDLE_SEARCH_SEQUENCE_H

#include "search/context.h"

/* Zeroed memory is the state at the start of a file. */
typedef struct {
    uint64_t offset, lines_before; /* of the next chunk */
    uint64_t selected_count;
    bool is_binary;
    bool is_finished; /* later chunks are emptied */
    context_state context;
} file_sequence;

void riddle_sequence_chunk(const searcher *search, search_worker *worker, file_sequence *sequence,
                           search_chunk *chunk);

#endif
