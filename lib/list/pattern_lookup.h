/* Looks up whole keys among a list's globs, DNA sequences or passages. */
#ifndef RIDDLE_LIST_PATTERN_LOOKUP_H
#define RIDDLE_LIST_PATTERN_LOOKUP_H

#include "riddle/list.h"

/* Replaces each of `entry_ids` that is not listed with the first pattern that matches the key, or
 * with RIDDLE_NOT_LISTED. Does nothing for a list without patterns. */
riddle_status riddle_list_find_patterns(const riddle_list *list, const riddle_bytes *keys,
                                        size_t key_count, uint32_t *entry_ids);

#endif
