/* Finds every entry of one list that covers a key, and applies the sources' own exceptions. The
 * indexes give only the narrowest entry; this is the slower path for a key that has matched. */
#ifndef RIDDLE_LIST_COVERING_H
#define RIDDLE_LIST_COVERING_H

#include "list/list.h"

typedef struct {
    riddle_u128 breadth; /* see get_key_breadth */
    uint32_t entry_id;
} covering_entry;

/* Sorts an array of covering_entry: narrowest first, and then by entry ID. */
void riddle_sort_covering(riddle_array *covering);

/* Appends each entry of an exact list that covers all of `key`, and has a source whose exceptions
 * do not. The order is unspecified. */
riddle_status riddle_list_find_covering(const riddle_list *list, const list_key *key,
                                        riddle_array *covering);

/* The same for the query or token `text`, for which the indexes gave `entry_id`. */
riddle_status riddle_list_expand_match(const riddle_list *list, uint32_t entry_id, span text,
                                       riddle_array *covering);

/* If `entry_id` is a URL or an e-mail address, appends the entries that cover the host of `text`.
 */
riddle_status riddle_list_expand_to_host(const riddle_list *list, uint32_t entry_id, span text,
                                         riddle_array *covering);

/* Replaces `*entry_id`, which the indexes gave for `text`, with the narrowest entry that the
 * sources' exceptions leave, or with RIDDLE_NOT_LISTED. */
riddle_status riddle_list_apply_exceptions(const riddle_list *list, uint32_t *entry_id, span text);

/* Sets `*is_excepted` to whether an exception of `source_id` hides its entry of this `breadth` from
 * `key`. */
riddle_status riddle_list_is_source_excepted(const riddle_list *list, const list_key *key,
                                             uint32_t source_id, riddle_u128 breadth,
                                             bool *is_excepted);

/* The entry of a Bloom filter is wider than any other. */
riddle_status riddle_list_get_breadth(const riddle_list *list, uint32_t entry_id,
                                      riddle_u128 *breadth);

#endif
