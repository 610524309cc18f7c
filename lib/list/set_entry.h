#ifndef RIDDLE_LIST_SET_ENTRY_H
#define RIDDLE_LIST_SET_ENTRY_H

#include "riddle/list_set.h"

/* Starts the loads that riddle_list_set_get_entry will wait for in a large list. */
void riddle_list_set_prefetch_entry(const riddle_list_set *set, size_t entry_id);

#endif
