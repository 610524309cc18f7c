/* Builds a matcher: computes the plan, allocates the arrays and fills them. */
#include "match/matcher.h"

#include <stdlib.h>

#include "match/build.h"

static riddle_status generate_keys(riddle_matcher *matcher, const riddle_matcher_options *options) {
    if (options->use_seed)
        riddle_hash_key_from_seed(&matcher->key, options->seed);
    else if (riddle_hash_key_random(&matcher->key) != RIDDLE_OK)
        return RIDDLE_ERROR_RANDOM;
    return RIDDLE_OK;
}

static riddle_status attach_entries(riddle_matcher *matcher, const riddle_entries *entries) {
    matcher->entries = entries;
    if (!matcher->ignore_case)
        return RIDDLE_OK;
    riddle_status status =
        riddle_entries_folded_copy(entries, &matcher->charset, &matcher->folded_entries);
    if (matcher->folded_entries)
        matcher->entries = matcher->folded_entries;
    riddle_case_folder_init(&matcher->case_folder, &matcher->charset,
                            !matcher->entries->alphabet.has_non_ascii);
    return status;
}

static riddle_status build_trie(riddle_matcher *matcher, uint8_t *duplicates) {
    if (!matcher->has_trie)
        return RIDDLE_OK;
    return riddle_trie_build(&matcher->trie, matcher->entries, matcher->locations, duplicates,
                             matcher->key.points[0]);
}

static riddle_status build(riddle_matcher *matcher, const riddle_entries *entries,
                           const riddle_matcher_options *options, stored_index stored) {
    matcher->ignore_case = options->ignore_case;
    riddle_status status = riddle_charset_open(&matcher->charset, options->utf8);
    if (status == RIDDLE_OK)
        status = generate_keys(matcher, options);
    if (status == RIDDLE_OK)
        status = attach_entries(matcher, entries);
    if (status == RIDDLE_OK)
        status =
            riddle_plan(&matcher->plan, &matcher->prefilters[PREFILTER_MAIN], matcher->entries);
    if (status == RIDDLE_OK && matcher->plan.class_count)
        status = riddle_build_qgram_prefilter(&matcher->qgram_prefilter, &matcher->plan,
                                              matcher->entries);
    if (status != RIDDLE_OK || matcher->plan.class_count == 0)
        return status;
    if (riddle_matcher_import_index(matcher, stored))
        return build_trie(matcher, nullptr); /* stored locations are final and read-only */
    if (!riddle_region_new(&matcher->arrays, riddle_matcher_arrays_size(matcher)))
        return RIDDLE_ERROR_MEMORY;
    riddle_matcher_lay_out(matcher, matcher->arrays.data);
    status = riddle_build_index(matcher, options->threads);
    if (status != RIDDLE_OK)
        return status;
    riddle_build_tail_table(&matcher->tails, matcher->prefilters, matcher->entries);
    return build_trie(matcher, matcher->locations);
}

riddle_status riddle_matcher_new(riddle_matcher **matcher, const riddle_entries *entries,
                                 const riddle_matcher_options *options) {
    return riddle_matcher_restore(matcher, entries, options, (stored_index){});
}

riddle_status riddle_matcher_restore(riddle_matcher **matcher, const riddle_entries *entries,
                                     const riddle_matcher_options *options, stored_index stored) {
    *matcher = calloc(1, sizeof **matcher);
    if (!*matcher)
        return RIDDLE_ERROR_MEMORY;
    riddle_status status =
        build(*matcher, entries, options ? options : &(riddle_matcher_options){}, stored);
    if (status != RIDDLE_OK) {
        riddle_matcher_free(*matcher);
        *matcher = nullptr;
    }
    return status;
}

void riddle_matcher_free(riddle_matcher *matcher) {
    if (!matcher)
        return;
    riddle_trie_free(&matcher->trie);
    riddle_region_free(&matcher->qgram_prefilter.table);
    riddle_region_free(&matcher->arrays);
    riddle_entries_free(matcher->folded_entries);
    riddle_charset_close(&matcher->charset);
    free(matcher);
}

bool riddle_matcher_is_duplicate(const riddle_matcher *matcher, size_t entry) {
    return matcher->locations && matcher->locations[entry] == LOCATION_DUPLICATE;
}
