/* Reads a list's entries, labels and sources. */
#include "list/entry.h"

#include <stdlib.h>

#include "list/covering.h"

static riddle_status check_entry_id(const riddle_list *list, size_t entry_id) {
    if (is_filter(list))
        return RIDDLE_ERROR_FILTER;
    return entry_id < list->store.entry_count && list->stage != STAGE_FAILED
               ? RIDDLE_OK
               : RIDDLE_ERROR_ARGUMENT;
}

static riddle_bytes read_first_label(section_reader *reader, const riddle_list *list,
                                     uint32_t entry_id) {
    listing_cursor cursor = {reader, &list->sources, entry_id, 0, 0};
    for (listing item;
         list->store.flags & HAS_LABELS && riddle_sources_next_listing(&cursor, &item);)
        if (item.label_id)
            return riddle_sources_read_string(reader, &list->sources, item.label_id);
    return (riddle_bytes){};
}

riddle_status riddle_list_get(const riddle_list *list, size_t entry_id, riddle_list_entry *entry) {
    riddle_status status = check_entry_id(list, entry_id);
    if (status != RIDDLE_OK)
        return status;
    section_reader reader = make_reader(list);
    uint8_t buffer[DOMAIN_BUFFER_SIZE];
    stored_entry stored = riddle_store_read_entry(&reader, &list->store, entry_id, buffer);
    entry->label = read_first_label(&reader, list, (uint32_t)entry_id);
    if (reader.failed)
        return get_reader_status(list, &reader);
    entry->type = stored.key.type;
    entry->text = riddle_format_key(&stored.key, entry->private_storage);
    entry->is_repeat = get_original_id(&list->store, (uint32_t)entry_id) != entry_id ||
                       (entry->type == RIDDLE_TEXT && list->index.matcher &&
                        riddle_matcher_is_duplicate(list->index.matcher, stored.row));
    return get_image_status(list);
}

size_t riddle_list_find_first_empty(const riddle_list *list) {
    if (is_filter(list) || !(list->store.flags & MAY_HAVE_EMPTY_TEXT))
        return SIZE_MAX;
    section_reader reader = make_reader(list);
    const partition *text = &list->store.partitions[RIDDLE_TEXT];
    for (size_t row = 0; row < text->entry_count; row++)
        if (read_key_bytes(&reader, text, RIDDLE_TEXT, row).size == 0)
            return reader.failed ? SIZE_MAX
                                 : read_entry_id(&reader, &list->store, RIDDLE_TEXT, row);
    return SIZE_MAX;
}

static uint32_t read_name_id(section_reader *reader, const riddle_list *list, const listing *item) {
    return riddle_sources_read_record(reader, &list->sources, item->source_id).name_id;
}

/* Sources with equal names stay apart if they have exceptions, but are shown once. */
static bool look_alike(section_reader *reader, const riddle_list *list, const listing *a,
                       const listing *b) {
    return a->label_id == b->label_id && a->attributes_id == b->attributes_id &&
           read_name_id(reader, list, a) == read_name_id(reader, list, b);
}

riddle_status riddle_list_visit_matching_sources(const riddle_list *list, size_t entry_id,
                                                 span matched_text,
                                                 riddle_entry_source_fn *on_source, void *context,
                                                 bool *is_stopped) {
    riddle_status status = check_entry_id(list, entry_id);
    if (status != RIDDLE_OK)
        return status;
    section_reader reader = make_reader(list);
    uint8_t entry_buffer[DOMAIN_BUFFER_SIZE], key_buffer[KEY_BUFFER_SIZE];
    char text_buffer[DOMAIN_BUFFER_SIZE];
    list_key key,
        entry = riddle_store_read_entry(&reader, &list->store, entry_id, entry_buffer).key;
    if (reader.failed)
        return get_reader_status(list, &reader);
    bool applies_exceptions = list->exceptions && !is_empty(matched_text) &&
                              riddle_parse_matched_key(entry.type, matched_text, &key, key_buffer);
    riddle_bytes text = riddle_format_key(&entry, text_buffer);
    riddle_entry_source source = {};
    riddle_array attributes = {};
    listing_cursor cursor = {&reader, &list->sources, (uint32_t)entry_id, 0, 0};
    listing first = {}, previous = {};
    bool has_shown = false;
    for (listing item; !*is_stopped && riddle_sources_next_listing(&cursor, &item);) {
        bool is_excepted = false;
        if (applies_exceptions)
            status = riddle_list_is_source_excepted(list, &key, item.source_id,
                                                    get_key_breadth(&entry), &is_excepted);
        if (!riddle_sources_read_attributes(&reader, &list->sources, item.attributes_id,
                                            &attributes))
            status = RIDDLE_ERROR_MEMORY;
        source.name =
            riddle_sources_read_string(&reader, &list->sources, read_name_id(&reader, list, &item));
        source.label = riddle_sources_read_string(&reader, &list->sources, item.label_id);
        source.entry = is_shown_by_label(entry.type, source.label) ? source.label : text;
        source.attributes = ARRAY_ITEMS(&attributes, riddle_attribute);
        source.attribute_count = ARRAY_COUNT(&attributes, riddle_attribute);
        if (status != RIDDLE_OK || reader.failed)
            break;
        if (is_excepted || (has_shown && (look_alike(&reader, list, &first, &item) ||
                                          look_alike(&reader, list, &previous, &item))))
            continue;
        first = has_shown ? first : item;
        previous = item;
        has_shown = true;
        *is_stopped = !on_source(context, &source);
    }
    array_free(&attributes);
    return status == RIDDLE_OK ? get_reader_status(list, &reader) : status;
}

riddle_status riddle_list_visit_sources(const riddle_list *list, size_t entry_id,
                                        riddle_entry_source_fn *on_source, void *context) {
    return riddle_list_visit_matching_sources(list, entry_id, span_from_string(""), on_source,
                                              context, &(bool){});
}

typedef struct {
    uint32_t entry_count, counted_entry_end; /* 1 + the last entry ID that was counted */
} name_counter;

/* `counters` has an item for each string ID. */
static void count_listings(section_reader *reader, const riddle_list *list,
                           name_counter *counters) {
    bool is_uniform = !riddle_sources_can_differ(&list->sources);
    uint32_t entry_count = (uint32_t)list->store.entry_count, step = is_uniform ? entry_count : 1;
    for (uint32_t entry_id = 0; entry_id < entry_count; entry_id += step) {
        listing_cursor cursor = {reader, &list->sources, entry_id, 0, 0};
        for (listing item; riddle_sources_next_listing(&cursor, &item);) {
            uint32_t name_id = read_name_id(reader, list, &item);
            if ((reader->failed |= name_id > list->sources.strings.entry_count))
                return;
            counters[name_id].entry_count +=
                counters[name_id].counted_entry_end <= entry_id ? step : 0;
            counters[name_id].counted_entry_end = entry_id + 1;
        }
    }
}

riddle_status riddle_list_count_by_source(const riddle_list *list, riddle_source_count_fn *on_count,
                                          void *context) {
    if (is_filter(list) || list->stage == STAGE_FAILED)
        return is_filter(list) ? RIDDLE_ERROR_FILTER : RIDDLE_ERROR_ARGUMENT;
    size_t id_count = list->sources.strings.entry_count + 1;
    name_counter *counters = calloc(id_count, sizeof *counters);
    if (!counters)
        return RIDDLE_ERROR_MEMORY;
    section_reader reader = make_reader(list);
    count_listings(&reader, list, counters);
    for (uint32_t name_id = 0; name_id < id_count; name_id++) {
        if (counters[name_id].entry_count == 0)
            continue;
        riddle_bytes name = riddle_sources_read_string(&reader, &list->sources, name_id);
        if (reader.failed || !on_count(context, name, counters[name_id].entry_count))
            break;
    }
    free(counters);
    return get_reader_status(list, &reader);
}
