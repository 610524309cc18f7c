/* The indexes of entries that are patterns rather than keys: globs, DNA sequences and passages. A
 * list has at most one of these types. Its index is built from the entries, and is never saved. */
#ifndef RIDDLE_LIST_INDEX_PATTERN_INDEX_H
#define RIDDLE_LIST_INDEX_PATTERN_INDEX_H

#include "glob/glob_index.h"
#include "list/index/index.h"
#include "window/window_table.h"
#include "window/words.h"

/* One thread's working memory for one pattern index. Zero-initialize it. */
typedef struct {
    riddle_array *matches; /* the last scan's riddle_match items, whose `entry` is a row */
    glob_scratch glob;
    window_matches windows;
    word_list words;
    riddle_scratch *matcher_scratch;
} pattern_scratch;

typedef struct pattern_class {
    riddle_entry_type type;
    /* What a whole key must be to a pattern: all of a match, or any text around one. */
    riddle_boundary key_boundary;
    /* Sets `index->patterns`, also on failure, and `index->short_pattern_count`. */
    riddle_status (*build)(list_index *index, const partition *part, unsigned threads);
    /* Sets `scratch->matches`, in any order. */
    riddle_status (*scan)(const void *patterns, const riddle_scan_options *options,
                          riddle_bytes text, pattern_scratch *scratch);
    void (*free)(void *patterns);
} pattern_class;

extern const pattern_class riddle_glob_class;     /* glob_patterns.c */
extern const pattern_class riddle_sequence_class; /* dna_sequences.c */
extern const pattern_class riddle_kmer_class;     /* window_patterns.c */
extern const pattern_class riddle_passage_class;  /* window_patterns.c */

/* Builds the index of the store's pattern type, if it has one. */
riddle_status riddle_pattern_index_build(list_index *index, const entry_store *store,
                                         unsigned threads);

/* Scans with `index->pattern_class`, and gives `scratch->matches` entry IDs instead of rows. */
riddle_status riddle_pattern_index_scan(const list_index *index, const entry_store *store,
                                        const riddle_scan_options *options, riddle_bytes text,
                                        pattern_scratch *scratch);

void riddle_pattern_scratch_destroy(pattern_scratch *scratch);

#endif
