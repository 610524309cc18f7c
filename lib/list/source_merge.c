/* Moves the listings of duplicate entries to their originals. */
#include <stdlib.h>

#include "list/source_store.h"

static source_record get_source(const source_store *sources, const listing *item) {
    return riddle_sources_read_record(UNCHECKED, sources, item->source_id);
}

/* String IDs ascend in order of first use, so this keeps the feeds in their given order. */
static int compare_listings(const void *left, const void *right, void *sources) {
    const listing *a = left, *b = right;
    const uint32_t fields[][2] = {{get_source(sources, a).name_id, get_source(sources, b).name_id},
                                  {a->label_id, b->label_id},
                                  {a->attributes_id, b->attributes_id},
                                  {a->source_id, b->source_id}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][0] != fields[i][1])
            return fields[i][0] < fields[i][1] ? -1 : 1;
    return 0;
}

/* Whether `later` adds nothing to `earlier`. If the source of `earlier` has exceptions, another
 * source with the same name may still match where that one does not. */
static bool is_redundant(const source_store *sources, const listing *earlier,
                         const listing *later) {
    source_record source = get_source(sources, earlier);
    /* A table of exceptions has no records of its own, and must keep each of its sources. */
    if (!sources->sections[SOURCE_RECORDS].size)
        source.flags = SOURCE_HAS_EXCEPTIONS;
    bool is_bare = !later->label_id && !later->attributes_id;
    return source.name_id == get_source(sources, later).name_id &&
           (is_bare || (earlier->label_id == later->label_id &&
                        earlier->attributes_id == later->attributes_id)) &&
           (earlier->source_id == later->source_id || !(source.flags & SOURCE_HAS_EXCEPTIONS));
}

static listing get_first_listing(const source_store *sources, uint32_t entry_id) {
    listing first;
    riddle_sources_next_listing(
        &(listing_cursor){.reader = UNCHECKED, .sources = sources, .entry_id = entry_id}, &first);
    return first;
}

/* Appends `item` as a listing of its entry's original, unless that one's first listing suffices. */
static bool collect_listing(const source_store *sources, const entry_store *store, listing item,
                            riddle_array *collected) {
    if (item.entry_id >= store->entry_count) /* only in a crafted file */
        return true;
    item.entry_id = get_original_id(store, item.entry_id);
    listing first = get_first_listing(sources, item.entry_id);
    return is_redundant(sources, &first, &item) || array_append(collected, &item, sizeof item);
}

static bool collect_listings(const source_store *sources, const entry_store *store,
                             riddle_array *collected) {
    const list_section *extras = &sources->sections[SOURCE_EXTRA_LISTINGS];
    for (size_t i = 0; i < SECTION_COUNT(extras, listing); i++)
        if (!collect_listing(sources, store, SECTION_ITEMS(extras, listing)[i], collected))
            return false;
    for (uint32_t entry_id = 0; entry_id < store->entry_count; entry_id++)
        if (get_original_id(store, entry_id) != entry_id &&
            !collect_listing(sources, store, get_first_listing(sources, entry_id), collected))
            return false;
    return true;
}

/* A counting sort. */
static bool sort_by_entry_id(const riddle_array *collected, size_t entry_count,
                             list_section *sorted) {
    const listing *items = ARRAY_ITEMS(collected, listing);
    size_t count = ARRAY_COUNT(collected, listing);
    size_t *positions = calloc(entry_count + 1, sizeof *positions);
    listing *output = positions ? extend_section(sorted, collected->size) : nullptr;
    if (output) {
        for (size_t i = 0; i < count; i++)
            positions[items[i].entry_id + 1]++;
        for (size_t entry_id = 1; entry_id < entry_count; entry_id++)
            positions[entry_id] += positions[entry_id - 1];
        for (size_t i = 0; i < count; i++)
            output[positions[items[i].entry_id]++] = items[i];
    }
    free(positions);
    return output;
}

static void remove_redundant_listings(source_store *sources, list_section *sorted) {
    listing *items = sorted->data;
    size_t count = SECTION_COUNT(sorted, listing), kept_count = 0;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && items[end].entry_id == items[start].entry_id)
            end++;
        if (end - start > 1)
            qsort_r(items + start, end - start, sizeof *items, compare_listings, sources);
        for (size_t i = start; i < end; i++)
            if (i == start || !is_redundant(sources, &items[kept_count - 1], &items[i]))
                items[kept_count++] = items[i];
    }
    sorted->size = kept_count * sizeof *items;
}

bool riddle_sources_merge_duplicates(source_store *sources, const entry_store *store) {
    if (!store->original_ids.size || !riddle_sources_can_differ(sources))
        return true;
    riddle_array collected = {};
    list_section sorted = {};
    bool has_memory =
        collect_listings(sources, store, &collected) &&
        (!collected.size || sort_by_entry_id(&collected, store->entry_count, &sorted));
    array_free(&collected);
    if (!has_memory)
        return false;
    remove_redundant_listings(sources, &sorted);
    free_section(&sources->sections[SOURCE_EXTRA_LISTINGS]);
    sources->sections[SOURCE_EXTRA_LISTINGS] = sorted;
    return true;
}
