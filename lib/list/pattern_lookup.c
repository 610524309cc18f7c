#include "list/pattern_lookup.h"

#include "list/index/pattern_index.h"
#include "list/list.h"

static uint32_t find_first_entry(const riddle_array *matches, size_t min_match_size) {
    uint32_t entry_id = RIDDLE_NOT_LISTED;
    for (size_t i = 0; i < ARRAY_COUNT(matches, riddle_match); i++) {
        riddle_match match = ARRAY_ITEMS(matches, riddle_match)[i];
        if (match.size >= min_match_size && match.entry < entry_id)
            entry_id = match.entry;
    }
    return entry_id;
}

riddle_status riddle_list_find_patterns(const riddle_list *list, const riddle_bytes *keys,
                                        size_t key_count, uint32_t *entry_ids) {
    const pattern_class *class = list->index.pattern_class;
    if (!class)
        return RIDDLE_OK;
    /* With RIDDLE_NUL, a key that contains a newline is still one line. */
    riddle_scan_options options = {RIDDLE_EVERY_MATCH, class->key_boundary, RIDDLE_NUL};
    pattern_scratch scratch = {};
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < key_count && status == RIDDLE_OK; i++) {
        /* A passage or sequence that is too short for a window does not match even itself. */
        if (riddle_is_listed(entry_ids[i]) && !is_window_type(class->type))
            continue;
        status = riddle_pattern_index_scan(&list->index, &list->store, &options, keys[i], &scratch);
        if (status == RIDDLE_OK)
            entry_ids[i] = find_first_entry(
                scratch.matches, options.boundary == RIDDLE_WHOLE_LINE ? keys[i].size : 0);
    }
    riddle_pattern_scratch_destroy(&scratch);
    return status;
}
