#include "list/index/text_matcher.h"

#include "match/stored_index.h"
#include "text/bulk.h"

static void init_text_view(list_index *index, const partition *text) {
    const list_section *keys = &text->sections[PARTITION_KEYS];
    index->text_view = view_as_entries(text);
    index->text_view.kernel = index->charset.kernel;
    DISPATCH_KERNEL(index->charset.kernel, riddle_collect_bytes)
    (SECTION_ITEMS(keys, const uint8_t) + ENTRIES_FRONT_PADDING, keys->size - ENTRIES_FRONT_PADDING,
     &index->text_view.alphabet);
}

const riddle_entries *riddle_get_text_entries(list_index *index, const entry_store *store) {
    const partition *text = &store->partitions[RIDDLE_TEXT];
    if (!index->text_view.count && !text->strings)
        init_text_view(index, text);
    return index->text_view.count ? &index->text_view : text->strings;
}

riddle_status riddle_text_matcher_build(list_index *index, entry_store *store, unsigned threads,
                                        bool is_for_file) {
    if (get_type_count(store, RIDDLE_TEXT) == 0)
        return RIDDLE_OK;
    /* A reader plans from the alphabet of the saved bytes, which lack the line terminators. */
    if (is_for_file)
        init_text_view(index, &store->partitions[RIDDLE_TEXT]);
    list_section *plan = &index->sections[RIDDLE_TEXT][INDEX_MATCHER_PLAN];
    list_section *arrays = &index->sections[RIDDLE_TEXT][INDEX_MATCHER_ARRAYS];
    riddle_matcher_options options = {.ignore_case = index->folding != CASE_FOLDING_NONE,
                                      .utf8 = index->charset.unicode,
                                      .threads = threads,
                                      .use_seed = is_for_file || plan->size,
                                      .seed = index->seed};
    riddle_status status = riddle_matcher_restore(
        &index->matcher, riddle_get_text_entries(index, store), &options,
        (stored_index){{plan->data, plan->size}, {arrays->data, arrays->size}});
    if (status == RIDDLE_OK && is_for_file) {
        stored_index exported = riddle_matcher_export_index(index->matcher);
        *plan = borrow_section(exported.plan.data, exported.plan.size);
        *arrays = borrow_section(exported.arrays.data, exported.arrays.size);
    }
    return status;
}

bool riddle_text_matcher_has_duplicates(const list_index *index, const entry_store *store) {
    size_t row_count = index->matcher ? get_row_count(&store->partitions[RIDDLE_TEXT]) : 0;
    for (size_t row = 0; row < row_count; row++)
        if (riddle_matcher_is_duplicate(index->matcher, row))
            return true;
    return false;
}
