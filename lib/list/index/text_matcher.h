/* The index that finds text entries inside data: a riddle_matcher over the text partition's rows.
 */
#ifndef RIDDLE_LIST_INDEX_TEXT_MATCHER_H
#define RIDDLE_LIST_INDEX_TEXT_MATCHER_H

#include "list/index/index.h"

/* The text partition, which must not be empty, as riddle_entries. */
const riddle_entries *riddle_get_text_entries(list_index *index, const entry_store *store);

/* Builds `index->matcher`, from its stored sections if they are usable. With `is_for_file`, it uses
 * the list's seed and points those sections at the matcher. */
riddle_status riddle_text_matcher_build(list_index *index, entry_store *store, unsigned threads,
                                        bool is_for_file);

/* Whether the matcher has found any two rows equal. */
bool riddle_text_matcher_has_duplicates(const list_index *index, const entry_store *store);

#endif
