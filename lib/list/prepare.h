/* The steps of preparing a list that saving it also takes. Each applies to one table: the list
 * itself, or its exceptions. */
#ifndef RIDDLE_LIST_PREPARE_H
#define RIDDLE_LIST_PREPARE_H

#include "list/list.h"

/* Ends STAGE_ADDING, and leaves STAGE_FAILED for the caller to replace once it has succeeded. */
riddle_status riddle_list_seal(riddle_list *table);

/* Builds the missing indexes for whole keys; that for text only with `includes_text`. */
riddle_status riddle_list_build_key_indexes(riddle_list *table, bool includes_text);

/* Loads `list->public_suffixes` if its exceptions need them. */
riddle_status riddle_list_load_public_suffixes(riddle_list *list);

#endif
