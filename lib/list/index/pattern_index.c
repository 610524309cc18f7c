#include "list/index/pattern_index.h"

static const pattern_class *choose_class(const list_index *index, const entry_store *store) {
    if (get_type_count(store, RIDDLE_DNA))
        return index->window_size ? &riddle_kmer_class : &riddle_sequence_class;
    if (get_type_count(store, RIDDLE_PASSAGE))
        return &riddle_passage_class;
    return get_type_count(store, RIDDLE_GLOB) ? &riddle_glob_class : nullptr;
}

riddle_status riddle_pattern_index_build(list_index *index, const entry_store *store,
                                         unsigned threads) {
    const pattern_class *class = index->pattern_class = choose_class(index, store);
    return class ? class->build(index, &store->partitions[class->type], threads) : RIDDLE_OK;
}

riddle_status riddle_pattern_index_scan(const list_index *index, const entry_store *store,
                                        const riddle_scan_options *options, riddle_bytes text,
                                        pattern_scratch *scratch) {
    const pattern_class *class = index->pattern_class;
    riddle_status status = class->scan(index->patterns, options, text, scratch);
    if (status != RIDDLE_OK)
        return status;
    riddle_match *matches = ARRAY_ITEMS(scratch->matches, riddle_match);
    size_t kept_count = 0;
    for (size_t i = 0; i < ARRAY_COUNT(scratch->matches, riddle_match); i++) {
        riddle_match match = matches[i];
        match.entry = read_entry_id(UNCHECKED, store, class->type, match.entry);
        /* A duplicate's original has the same match. */
        if (get_original_id(store, match.entry) == match.entry)
            matches[kept_count++] = match;
    }
    scratch->matches->size = kept_count * sizeof *matches;
    return RIDDLE_OK;
}

void riddle_pattern_scratch_destroy(pattern_scratch *scratch) {
    riddle_glob_scratch_destroy(&scratch->glob);
    riddle_window_matches_destroy(&scratch->windows);
    riddle_word_list_destroy(&scratch->words);
    riddle_scratch_free(scratch->matcher_scratch);
}
