/* The globs of --include, --exclude and --exclude-dir, applied as GNU grep applies them, and also
 * to the members of archives. */
#ifndef RIDDLE_IO_NAME_FILTER_H
#define RIDDLE_IO_NAME_FILTER_H

#include "base/array.h"

typedef enum { GLOB_INCLUDE, GLOB_EXCLUDE, GLOB_EXCLUDE_DIRECTORY } glob_kind;

/* Starts zeroed, and then accepts every name. */
typedef struct {
    riddle_array rules;
    /* A name with an archive's suffix needs no GLOB_INCLUDE: its members may match one. */
    bool opens_archives;
} riddle_name_filter;

/* Returns false if it cannot allocate. */
[[nodiscard]] bool riddle_add_glob(riddle_name_filter *filter, glob_kind kind, riddle_bytes glob);
void riddle_free_name_filter(riddle_name_filter *filter);

bool riddle_accepts_name(const riddle_name_filter *filter, const char *name, bool is_directory);

/* A `member_filter` for riddle_source_options, whose context is a riddle_name_filter. Where the
 * included globs select only archives, as '*.zip' does, their members need not match one. */
bool riddle_accepts_member(void *context, const char *archive_name, const char *name);

#endif
