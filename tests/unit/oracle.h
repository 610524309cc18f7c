/* A brute-force reference implementation of the matcher. It shares no code with the library:
 * characters come from libc's mbrtowc, towupper and iswalnum, in the locale that use_utf8_locale
 * sets. */
#ifndef RIDDLE_TESTS_ORACLE_H
#define RIDDLE_TESTS_ORACLE_H

#include "riddle/matcher.h"

typedef struct {
    riddle_match *items;
    size_t count, capacity;
} match_list;

void use_utf8_locale(void);

/* A riddle_match_fn that adds to a match_list. */
bool collect_match(void *list, riddle_match match);

/* Returns every occurrence, ignoring boundaries. With Unicode case, entries must be whole
 * characters. */
match_list find_by_brute_force(const riddle_entries *entries, const riddle_matcher_options *options,
                               riddle_bytes text);

/* Returns the matches of `all` that a scan with these options reports. */
match_list select_by_brute_force(const match_list *all, bool utf8,
                                 const riddle_scan_options *options, riddle_bytes text);

/* Returns whether the lists are equal, and prints the first difference if not. Frees `actual`. */
bool compare_and_free_matches(const match_list *expected, match_list actual);

#endif
