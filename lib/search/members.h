/* Searches each member of a source. A source that is no archive is its own only member. */
#ifndef RIDDLE_SEARCH_MEMBERS_H
#define RIDDLE_SEARCH_MEMBERS_H

#include "search/file.h"

void riddle_search_members(searcher *search, file_scratch *scratch, file_request request);

#endif
