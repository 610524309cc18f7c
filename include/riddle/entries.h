/* A list of byte strings, numbered from 0 in the order they were added: what a matcher is built
 * from. It uses the entries' bytes plus 8 bytes for each entry.
 *
 * A call that fails leaves the list unchanged. Threads may share a list that none of them modifies.
 */
#ifndef RIDDLE_ENTRIES_H
#define RIDDLE_ENTRIES_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RIDDLE_MAX_ENTRIES 2000000000
#define RIDDLE_MAX_ENTRY_SIZE ((1 << 24) - 1)

typedef struct riddle_entries riddle_entries;

typedef enum riddle_line_style {
    /* Lines end in LF, CRLF or CR. A UTF-8 byte order mark before a line is dropped, and so is a
     * line that is empty or all spaces and tabs. */
    RIDDLE_LINES_TIDY,
    /* Lines end in LF, and each is an entry just as it is. */
    RIDDLE_LINES_VERBATIM,
} riddle_line_style;

/* Returns an empty list, or NULL if out of memory. */
RIDDLE_API RIDDLE_MUST_USE riddle_entries *riddle_entries_new(void);

/* Accepts NULL. */
RIDDLE_API void riddle_entries_free(riddle_entries *entries);

/* Adds a copy of `entry`, which may hold any bytes.
 * Fails with RIDDLE_ERROR_MEMORY, RIDDLE_ERROR_ENTRY_TOO_LONG or RIDDLE_ERROR_LIST_TOO_LARGE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_entries_add(riddle_entries *entries,
                                                            riddle_bytes entry);

/* Adds a copy of each line of `text`; the last needs no line end. Fails like riddle_entries_add. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_entries_add_lines(riddle_entries *entries,
                                                                  riddle_bytes text,
                                                                  riddle_line_style style);

RIDDLE_API size_t riddle_entries_count(const riddle_entries *entries);

/* Returns the bytes of entry `index`, which must exist. They are valid until the list changes. */
RIDDLE_API riddle_bytes riddle_entries_get(const riddle_entries *entries, size_t index);

/* Folds the case of every entry in place, as ASCII or as UTF-8. A matcher that ignores case then
 * needs no folded copy of its own: call this to save that memory when the original case is not
 * needed. Fails with RIDDLE_ERROR_LOCALE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_entries_fold_case(riddle_entries *entries,
                                                                  bool utf8);

#ifdef __cplusplus
}
#endif

#endif
