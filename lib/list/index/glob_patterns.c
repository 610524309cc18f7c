/* The pattern class of globs, over lib/glob. */
#include <stdlib.h>

#include "list/index/pattern_index.h"

static riddle_status build_globs(list_index *index, const partition *part, unsigned threads) {
    if (!(index->patterns = calloc(1, sizeof(glob_index))))
        return RIDDLE_ERROR_MEMORY;
    riddle_entries globs = view_as_entries(part);
    riddle_matcher_options options = {.ignore_case = index->folding != CASE_FOLDING_NONE,
                                      .utf8 = index->charset.unicode,
                                      .threads = threads};
    return riddle_glob_index_build(index->patterns, &globs, &options);
}

static riddle_status scan_globs(const void *patterns, const riddle_scan_options *options,
                                riddle_bytes text, pattern_scratch *scratch) {
    scratch->matches = &scratch->glob.matches;
    return riddle_glob_index_scan(patterns, options, text, &scratch->glob);
}

static void free_globs(void *patterns) {
    riddle_glob_index_destroy(patterns);
    free(patterns);
}

const pattern_class riddle_glob_class = {RIDDLE_GLOB, RIDDLE_WHOLE_LINE, build_globs, scan_globs,
                                         free_globs};
