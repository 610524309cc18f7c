/* Copies a list without the entries that exception lists cover. */
#ifndef RIDDLE_LIST_SET_SUBTRACT_H
#define RIDDLE_LIST_SET_SUBTRACT_H

#include "riddle/list_set.h"

/* Adds to `list` each entry of `other` that, looked up as a key, no exception list of `set` covers.
 */
riddle_status riddle_list_add_unexcepted(riddle_list *list, riddle_list *other,
                                         const riddle_list_set *set);

#endif
