/* The indexes over one entry store. Each has a module in this directory, and index_class.h says
 * which serves each entry type. An index is a cache: it can always be rebuilt from the store. */
#ifndef RIDDLE_LIST_INDEX_INDEX_H
#define RIDDLE_LIST_INDEX_INDEX_H

#include "list/entry_store.h"
#include "list/index/domain_prefilter.h"
#include "list/index/email_prefilter.h"
#include "list/index/ipv4_prefilter.h"
#include "list/index/url_prefilter.h"
#include "text/fold.h"

/* These values are stored in compiled files. */
typedef enum {
    INDEX_KEY_TABLE,
    INDEX_SEGMENT_STARTS,
    INDEX_SEGMENT_OWNERS,
    INDEX_OVERLAP_TREE,
    INDEX_MATCHER_PLAN,
    INDEX_MATCHER_ARRAYS,
    INDEX_PREFILTER,
    INDEX_SECTION_COUNT,
} index_section;

/* Zero-initialize it, and set `seed` and `hash_key`. */
typedef struct {
    uint64_t seed;
    riddle_hash_key hash_key;

    /* How text entries compare */
    case_folding folding;
    riddle_charset charset;
    riddle_case_folder *case_folder; /* nullptr with CASE_FOLDING_NONE */

    unsigned window_size; /* see riddle_list_options */

    list_section sections[RIDDLE_ENTRY_TYPES][INDEX_SECTION_COUNT];

    /* Never saved, though some of these point into `sections` */
    ipv4_prefilter ipv4_prefilter;
    domain_prefilters domain_prefilters;
    url_prefilter url_prefilter;
    email_prefilter email_prefilter;
    riddle_entries text_view; /* the text partition, as the matcher reads it */
    riddle_matcher *matcher;
    const struct pattern_class *pattern_class; /* or nullptr; see pattern_index.h */
    void *patterns;
    size_t short_pattern_count; /* of the patterns that cannot match */
} list_index;

#endif
