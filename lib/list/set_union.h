/* Makes the searched lists of a set give the results of one list that was merged from them, without
 * indexing their entries again. An entry that equals one of an earlier list is a "duplicate" of
 * that "original": it is never reported, and its sources are the original's too. */
#ifndef RIDDLE_LIST_SET_UNION_H
#define RIDDLE_LIST_SET_UNION_H

#include "list/list_set.h"

/* Call it after the last list is added. The lists must be exact, fold case alike, and be prepared
 * for scans. For each two of them, it looks up the entries of the smaller in the larger. */
riddle_status riddle_list_set_unite(riddle_list_set *set);

/* Whether the entry is a duplicate, or the original of one. */
static inline bool is_paired(const riddle_list_set *set, size_t entry_id) {
    return set->paired_bitmap && set->paired_bitmap[entry_id / 64] >> entry_id % 64 & 1;
}

/* `entry_id` itself, unless that is a duplicate. */
uint32_t riddle_list_set_get_original(const riddle_list_set *set, uint32_t entry_id);

/* The first duplicate of `original_id` after `previous_id`, or RIDDLE_NOT_LISTED. */
uint32_t riddle_list_set_get_next_duplicate(const riddle_list_set *set, uint32_t original_id,
                                            uint32_t previous_id);

/* Replaces each duplicate in an array of covering_entry with its original, sorts the array with
 * riddle_sort_covering, and leaves each entry in it once. */
void riddle_list_set_normalize_covering(const riddle_list_set *set, riddle_array *covering);

/* Appends the entries of any list that cover `text`, which has matched an entry of `type`,
 * narrowest first. Those of the host of a URL or an e-mail address come last. */
riddle_status riddle_union_find_covering(const riddle_list_set *set, riddle_entry_type type,
                                         span text, riddle_array *covering);

#endif
