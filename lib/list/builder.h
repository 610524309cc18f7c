/* The builder's calls for keys that are already parsed, which the feed loader uses. */
#ifndef RIDDLE_LIST_BUILDER_H
#define RIDDLE_LIST_BUILDER_H

#include "list/key.h"
#include "match/entry_lines.h"

/* As riddle_list_add and riddle_list_add_exception. */
riddle_status riddle_list_add_key(riddle_list *list, const list_key *key, riddle_bytes label);
riddle_status riddle_list_add_exception_key(riddle_list *list, const list_key *key,
                                            riddle_exception_precedence precedence);

/* Gives the entry that was just added, with a label, one attribute: that label under `name`. */
riddle_status riddle_list_name_label(riddle_list *list, riddle_bytes name);

/* Adds each of `lines` as a text entry. */
riddle_status riddle_list_add_split_lines(riddle_list *list, const entry_lines *lines);

/* Returns the contents of a regular file, whose lines riddle_list_add_split_lines then adds without
 * a copy; or nullptr if the file must be read instead. They are valid until other text is added. */
const uint8_t *riddle_list_map_file(riddle_list *list, int fd, const struct stat *opened_status);

/* The ID that the next entry gets. */
size_t riddle_list_get_entry_count(const riddle_list *list);

#endif
