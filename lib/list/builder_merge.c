/* Adds one list to another: its entries, variants, sources and exceptions. */
#include <stdlib.h>

#include "list/builder.h"
#include "list/list.h"

typedef struct {
    riddle_list *target;
    const riddle_list *input;
    section_reader reader;
    uint32_t default_name_id; /* in `target`, for an unnamed source */
    uint32_t *source_ids;     /* for each source ID of `input`: its ID in `target`, or 0 so far */
    size_t source_count;
    riddle_array attributes;
} list_merge;

static riddle_status copy_string(list_merge *merge, uint32_t *string_id) {
    riddle_bytes string =
        riddle_sources_read_string(&merge->reader, &merge->input->sources, *string_id);
    return riddle_sources_intern(&merge->target->sources, string, string_id);
}

/* A source is copied on first use, so one whose entries were all redundant disappears. */
static riddle_status copy_source(list_merge *merge, uint32_t *source_id) {
    if (*source_id >= merge->source_count)
        return RIDDLE_ERROR_DAMAGED;
    uint32_t *copied_id = &merge->source_ids[*source_id];
    if (!*copied_id) {
        source_record record =
            riddle_sources_read_record(&merge->reader, &merge->input->sources, *source_id);
        riddle_status status = copy_string(merge, &record.name_id);
        if (status != RIDDLE_OK)
            return status;
        record.name_id = record.name_id ? record.name_id : merge->default_name_id;
        *copied_id = riddle_sources_add_record(&merge->target->sources, record);
    }
    *source_id = *copied_id;
    return *copied_id ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

/* Translates the source and string IDs of `item` from the input to the target. */
static riddle_status translate_listing(list_merge *merge, listing *item) {
    riddle_status status = copy_source(merge, &item->source_id);
    if (status == RIDDLE_OK && item->label_id) {
        merge->target->store.flags |= HAS_LABELS;
        status = copy_string(merge, &item->label_id);
    }
    if (status != RIDDLE_OK || !item->attributes_id)
        return status;
    if (!riddle_sources_read_attributes(&merge->reader, &merge->input->sources, item->attributes_id,
                                        &merge->attributes))
        return RIDDLE_ERROR_MEMORY;
    return riddle_sources_intern_attributes(
        &merge->target->sources, ARRAY_ITEMS(&merge->attributes, riddle_attribute),
        ARRAY_COUNT(&merge->attributes, riddle_attribute), &item->attributes_id);
}

static bool store_first_listing(source_store *sources, const listing *item) {
    return riddle_sources_start_run(sources, item->entry_id, item->source_id) &&
           (!item->label_id || riddle_sources_set_string_id(sources, SOURCE_LABEL_IDS,
                                                            item->entry_id, item->label_id)) &&
           (!item->attributes_id ||
            riddle_sources_set_string_id(sources, SOURCE_ATTRIBUTES_IDS, item->entry_id,
                                         item->attributes_id));
}

/* Gives the last entry of `to` the listings of entry `entry_id` of `from`. */
static riddle_status copy_listings(list_merge *merge, riddle_list *to, const riddle_list *from,
                                   uint32_t entry_id) {
    listing_cursor cursor = {&merge->reader, &from->sources, entry_id, 0, 0};
    for (listing item; riddle_sources_next_listing(&cursor, &item);) {
        riddle_status status = translate_listing(merge, &item);
        if (status != RIDDLE_OK)
            return status;
        item.entry_id = (uint32_t)to->store.entry_count - 1;
        bool has_memory = cursor.returned_count == 1
                              ? store_first_listing(&to->sources, &item)
                              : append_to_section(&to->sources.sections[SOURCE_EXTRA_LISTINGS],
                                                  &item, sizeof item);
        if (!has_memory)
            return RIDDLE_ERROR_MEMORY;
    }
    return RIDDLE_OK;
}

/* `new_ids` gives each entry of `from` its ID in `to`, or is nullptr if they run on from
 * `first_id`. An entry that was not copied has RIDDLE_NOT_LISTED. */
static riddle_status copy_variants(riddle_list *to, const riddle_list *from, size_t first_id,
                                   const uint32_t *new_ids) {
    /* The variants of a list that is still being built are not yet rows of a partition. */
    const partition *text = from->stage == STAGE_ADDING
                                ? &from->store.pending_variants
                                : &from->store.partitions[get_variant_type(&from->store)];
    const uint32_t *variant_ids = text->sections[PARTITION_VARIANT_IDS].data;
    riddle_status status = RIDDLE_OK;
    for (size_t row = text->entry_count; row < get_row_count(text) && status == RIDDLE_OK; row++) {
        uint32_t old_id = variant_ids[row - text->entry_count];
        if (!new_ids || new_ids[old_id] != RIDDLE_NOT_LISTED)
            status = riddle_list_add_variant(to, new_ids ? new_ids[old_id] : first_id + old_id,
                                             read_key_bytes(UNCHECKED, text, RIDDLE_TEXT, row));
    }
    return status;
}

/* Copies every entry if `is_selected` is nullptr. */
static riddle_status copy_table(list_merge *merge, riddle_list *to, const riddle_list *from,
                                const bool *is_selected) {
    size_t first_id = to->store.entry_count;
    uint32_t *new_ids = nullptr;
    if (is_selected && !(new_ids = calloc(from->store.entry_count + 1, sizeof *new_ids)))
        return RIDDLE_ERROR_MEMORY;
    /* Then every entry's one listing is the same as that of the first. */
    bool is_uniform = !riddle_sources_can_differ(&from->sources);
    riddle_status status = RIDDLE_OK;
    for (uint32_t id = 0; id < from->store.entry_count && status == RIDDLE_OK; id++) {
        if (is_selected) {
            new_ids[id] = is_selected[id] ? (uint32_t)to->store.entry_count : RIDDLE_NOT_LISTED;
            if (!is_selected[id])
                continue;
        }
        bool is_first = to->store.entry_count == first_id;
        uint8_t buffer[DOMAIN_BUFFER_SIZE];
        stored_entry entry = riddle_store_read_entry(&merge->reader, &from->store, id, buffer);
        status = merge->reader.failed ? RIDDLE_ERROR_DAMAGED
                                      : riddle_list_add_key(to, &entry.key, (riddle_bytes){});
        if (status == RIDDLE_OK && !is_filter(to) && (is_first || !is_uniform))
            status = copy_listings(merge, to, from, id);
    }
    if (status == RIDDLE_OK)
        status = copy_variants(to, from, first_id, new_ids);
    free(new_ids);
    return status;
}

static riddle_status merge_list(list_merge *merge, const bool *is_selected) {
    riddle_list *target = merge->target;
    riddle_status status = copy_table(merge, target, merge->input, is_selected);
    if (status == RIDDLE_OK && merge->input->exceptions)
        status = riddle_list_get_or_add_exceptions(target)
                     ? copy_table(merge, target->exceptions, merge->input->exceptions, nullptr)
                     : RIDDLE_ERROR_MEMORY;
    if (!riddle_sources_start_run(&target->sources, target->store.entry_count,
                                  target->current_source_id))
        status = RIDDLE_ERROR_MEMORY;
    return status == RIDDLE_OK ? get_reader_status(merge->input, &merge->reader) : status;
}

riddle_status riddle_list_add_selection(riddle_list *list, riddle_list *other,
                                        const bool *is_selected) {
    if (list == other || list->stage != STAGE_ADDING || other->stage == STAGE_FAILED)
        return RIDDLE_ERROR_ARGUMENT;
    if (is_filter(other) || (is_filter(list) && other->exceptions))
        return RIDDLE_ERROR_FILTER;
    if (other->kind == list->kind && other->index.window_size != list->index.window_size)
        return RIDDLE_ERROR_KIND;
    riddle_status status = riddle_list_verify(other);
    if (status != RIDDLE_OK)
        return status;
    list_merge merge = {
        .target = list,
        .input = other,
        .default_name_id =
            riddle_sources_read_record(UNCHECKED, &list->sources, list->current_source_id).name_id,
        .source_count =
            max_size(SECTION_COUNT(&other->sources.sections[SOURCE_RECORDS], source_record), 1)};
    merge.source_ids = calloc(merge.source_count, sizeof *merge.source_ids);
    status = merge.source_ids ? merge_list(&merge, is_selected) : RIDDLE_ERROR_MEMORY;
    free(merge.source_ids);
    array_free(&merge.attributes);
    if (status == RIDDLE_ERROR_MEMORY)
        list->stage = STAGE_FAILED;
    return status;
}

riddle_status riddle_list_add_list(riddle_list *list, riddle_list *other) {
    return riddle_list_add_selection(list, other, nullptr);
}
