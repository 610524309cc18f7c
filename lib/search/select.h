/* Finds the selected records of one chunk, independently of the file's other chunks. */
#ifndef RIDDLE_SEARCH_SELECT_H
#define RIDDLE_SEARCH_SELECT_H

#include "search/chunk.h"

void riddle_select_records(searcher *search, search_worker *worker, search_chunk *chunk);

#endif
