/* Finds any number of globs in lines. The matcher finds one literal of each glob, its anchor, and
 * each glob is then verified once in each line that has its anchor. pattern.h has the syntax. */
#ifndef RIDDLE_GLOB_GLOB_INDEX_H
#define RIDDLE_GLOB_GLOB_INDEX_H

#include "glob/pattern.h"
#include "text/fold.h"

/* It must not move once it is built. Threads may share it. */
typedef struct {
    glob_patterns compiled;
    riddle_entries *anchors; /* distinct */
    riddle_matcher *matcher; /* nullptr if there is no anchor */
    /* Linked lists of the globs of each anchor, in ascending order. A link is 0 or 1 + a glob's
     * index. */
    riddle_array first_globs, next_globs; /* of uint32_t: by anchor; by glob */
    uint32_t first_unanchored_glob;       /* these have no literal, and are tried on every line */
    bool ignores_case;
    riddle_charset charset;
    riddle_case_folder case_folder;
} glob_index;

/* One thread's results and working memory for one index. Zero-initialize it. */
typedef struct {
    riddle_array
        matches; /* of riddle_match, whose `entry` is a glob's index; ordered by line only */
    riddle_scratch *matcher_scratch;
    riddle_array anchor_lines; /* of uint64_t, by anchor: the last line in which it was verified */
    uint64_t line_serial;
    riddle_array folded_line, shift_storage;
} glob_scratch;

/* The index keeps no pointer to `globs`. Destroy it even if this fails. */
riddle_status riddle_glob_index_build(glob_index *index, const riddle_entries *globs,
                                      const riddle_matcher_options *options);
void riddle_glob_index_destroy(glob_index *index);

/* Sets `scratch->matches` to each glob's non-overlapping matches, or with RIDDLE_FIRST_IN_LINE, to
 * one match in each line. NUL also ends a line. Only a glob of stars can give an empty match. */
riddle_status riddle_glob_index_scan(const glob_index *index, const riddle_scan_options *options,
                                     riddle_bytes text, glob_scratch *scratch);
void riddle_glob_scratch_destroy(glob_scratch *scratch);

#endif
