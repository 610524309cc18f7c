/* What a list set reads of one list's entries, beyond the public calls. */
#ifndef RIDDLE_LIST_ENTRY_H
#define RIDDLE_LIST_ENTRY_H

#include "list/list.h"

/* Results name a sequence by its label, which is its ID in a FASTA file, since it may be a genome.
 */
static inline bool is_shown_by_label(riddle_entry_type type, riddle_bytes label) {
    return type == RIDDLE_DNA && label.size;
}

/* The ID of the first empty text entry, or SIZE_MAX. */
size_t riddle_list_find_first_empty(const riddle_list *list);

/* As riddle_list_visit_sources. Unless `matched_text` is empty, it skips the sources whose own
 * exceptions cover that. Sets `*is_stopped` if `on_source` returns false. */
riddle_status riddle_list_visit_matching_sources(const riddle_list *list, size_t entry_id,
                                                 span matched_text,
                                                 riddle_entry_source_fn *on_source, void *context,
                                                 bool *is_stopped);

#endif
