/* The part of the matcher that lib/list needs to store an index in a compiled list. */
#ifndef RIDDLE_MATCH_STORED_INDEX_H
#define RIDDLE_MATCH_STORED_INDEX_H

#include "riddle/matcher.h"

/* Changes whenever the bytes of a stored index change their meaning. */
enum { MATCHER_INDEX_VERSION = 2 };

/* `plan` must be aligned to 8 bytes and `arrays` to a cache line. */
typedef struct {
    riddle_bytes plan, arrays;
} stored_index;

/* Returns views that are valid until `matcher` is freed. Both are empty if there is no index. */
stored_index riddle_matcher_export_index(const riddle_matcher *matcher);

/* Like riddle_matcher_new, but borrows `stored` if it is valid for these entries. The options must
 * have the seed and the case folding that `stored` was built with. */
riddle_status riddle_matcher_restore(riddle_matcher **matcher, const riddle_entries *entries,
                                     const riddle_matcher_options *options, stored_index stored);

/* Returns the size of the longest possible match. With Unicode case folding, that exceeds the size
 * of the longest entry. */
size_t riddle_matcher_get_max_match_size(const riddle_matcher *matcher);

#endif
