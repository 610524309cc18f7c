#include "list/source_store.h"

riddle_bytes riddle_sources_read_string(section_reader *reader, const source_store *sources,
                                        uint32_t string_id) {
    reader->failed |= string_id > sources->strings.entry_count;
    return string_id && !reader->failed
               ? read_key_bytes(reader, &sources->strings, RIDDLE_TEXT, string_id - 1)
               : (riddle_bytes){};
}

source_record riddle_sources_read_record(section_reader *reader, const source_store *sources,
                                         uint32_t source_id) {
    const list_section *records = &sources->sections[SOURCE_RECORDS];
    return source_id < SECTION_COUNT(records, source_record)
               ? READ_ITEM(reader, records, source_record, source_id)
               : (source_record){};
}

bool riddle_sources_read_attributes(section_reader *reader, const source_store *sources,
                                    uint32_t attributes_id, riddle_array *attributes) {
    riddle_bytes encoded = riddle_sources_read_string(reader, sources, attributes_id);
    uint32_t ids[2];
    attributes->size = 0;
    for (size_t offset = 0; offset + sizeof ids <= encoded.size; offset += sizeof ids) {
        memcpy(ids, (const uint8_t *)encoded.data + offset, sizeof ids);
        riddle_attribute attribute = {riddle_sources_read_string(reader, sources, ids[0]),
                                      riddle_sources_read_string(reader, sources, ids[1])};
        if (!array_append(attributes, &attribute, sizeof attribute))
            return false;
    }
    return true;
}

/* The number of records whose first field, an entry ID, is less than `entry_id`. */
static size_t count_records_before(section_reader *reader, const list_section *records,
                                   size_t record_size, size_t entry_id) {
    size_t low = 0, high = records->size / record_size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (READ_ITEM(reader, records, uint32_t, middle *record_size / sizeof(uint32_t)) < entry_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t read_string_id(section_reader *reader, const list_section *column,
                               size_t entry_id) {
    return entry_id < SECTION_COUNT(column, uint32_t)
               ? READ_ITEM(reader, column, uint32_t, entry_id)
               : 0;
}

static listing read_first_listing(section_reader *reader, const source_store *sources,
                                  uint32_t entry_id) {
    const list_section *runs = &sources->sections[SOURCE_RUNS];
    size_t run_count = count_records_before(reader, runs, sizeof(source_run), (size_t)entry_id + 1);
    return (listing){entry_id,
                     run_count ? READ_ITEM(reader, runs, source_run, run_count - 1).source_id : 0,
                     read_string_id(reader, &sources->sections[SOURCE_LABEL_IDS], entry_id),
                     read_string_id(reader, &sources->sections[SOURCE_ATTRIBUTES_IDS], entry_id)};
}

bool riddle_sources_next_listing(listing_cursor *cursor, listing *next) {
    section_reader *reader = cursor->reader;
    const list_section *extras = &cursor->sources->sections[SOURCE_EXTRA_LISTINGS];
    size_t position = cursor->returned_count++;
    if (position == 0) {
        *next = read_first_listing(reader, cursor->sources, cursor->entry_id);
        return !reader->failed;
    }
    if (position == 1)
        cursor->next_extra_index =
            count_records_before(reader, extras, sizeof(listing), cursor->entry_id);
    if (cursor->next_extra_index >= SECTION_COUNT(extras, listing))
        return false;
    *next = READ_ITEM(reader, extras, listing, cursor->next_extra_index);
    cursor->next_extra_index++;
    return next->entry_id == cursor->entry_id && !reader->failed;
}

/* Returns item `index`, after extending `section` with zeros to include it; or nullptr. */
ALWAYS_INLINE void *get_or_add_item(list_section *section, size_t item_size, size_t index) {
    return extend_section(section, saturating_sub((index + 1) * item_size, section->size))
               ? SECTION_ITEMS(section, uint8_t) + index * item_size
               : nullptr;
}

source_record *riddle_sources_get_record(source_store *sources, uint32_t source_id) {
    return get_or_add_item(&sources->sections[SOURCE_RECORDS], sizeof(source_record), source_id);
}

uint32_t riddle_sources_add_record(source_store *sources, source_record record) {
    uint32_t source_id =
        (uint32_t)max_size(SECTION_COUNT(&sources->sections[SOURCE_RECORDS], source_record), 1);
    source_record *added = riddle_sources_get_record(sources, source_id);
    if (!added)
        return 0;
    *added = record;
    return source_id;
}

bool riddle_sources_start_run(source_store *sources, size_t first_entry_id, uint32_t source_id) {
    list_section *runs = &sources->sections[SOURCE_RUNS];
    source_run *last = runs->size
                           ? SECTION_ITEMS(runs, source_run) + SECTION_COUNT(runs, source_run) - 1
                           : nullptr;
    if (source_id == (last ? last->source_id : 0))
        return true;
    if (last && last->first_entry_id == first_entry_id)
        runs->size -= sizeof *last;
    return append_to_section(runs, &(source_run){(uint32_t)first_entry_id, source_id},
                             sizeof(source_run));
}

bool riddle_sources_set_string_id(source_store *sources, source_section column, size_t entry_id,
                                  uint32_t string_id) {
    list_section *ids = &sources->sections[column];
    if (string_id == 0 && entry_id >= SECTION_COUNT(ids, uint32_t))
        return true;
    uint32_t *id = get_or_add_item(ids, sizeof *id, entry_id);
    if (id)
        *id = string_id;
    return id;
}

bool riddle_sources_can_differ(const source_store *sources) {
    const list_section *sections = sources->sections, *runs = &sections[SOURCE_RUNS];
    bool has_one_run =
        runs->size < sizeof(source_run) ||
        (runs->size == sizeof(source_run) && SECTION_ITEMS(runs, source_run)->first_entry_id == 0);
    return !has_one_run || sections[SOURCE_LABEL_IDS].size ||
           sections[SOURCE_ATTRIBUTES_IDS].size || sections[SOURCE_EXTRA_LISTINGS].size;
}

void riddle_sources_renumber(source_store *sources, const entry_store *store,
                             const uint32_t *new_ids) {
    for (source_section column = SOURCE_LABEL_IDS; column <= SOURCE_ATTRIBUTES_IDS; column++) {
        uint32_t *ids = sources->sections[column].data;
        size_t count = SECTION_COUNT(&sources->sections[column], uint32_t);
        for (uint32_t entry_id = 0; entry_id < count; entry_id++)
            if (get_original_id(store, entry_id) == entry_id)
                ids[new_ids[entry_id]] = ids[entry_id];
        sources->sections[column].size = new_ids[count] * sizeof *ids;
    }
    source_run *runs = sources->sections[SOURCE_RUNS].data;
    for (size_t i = 0; i < SECTION_COUNT(&sources->sections[SOURCE_RUNS], source_run); i++)
        runs[i].first_entry_id = new_ids[runs[i].first_entry_id];
    listing *extras = sources->sections[SOURCE_EXTRA_LISTINGS].data;
    for (size_t i = 0; i < SECTION_COUNT(&sources->sections[SOURCE_EXTRA_LISTINGS], listing); i++)
        extras[i].entry_id = new_ids[extras[i].entry_id];
}

void riddle_sources_destroy(source_store *sources) {
    riddle_partition_destroy(&sources->strings);
    for (size_t i = 0; i < SOURCE_SECTION_COUNT; i++)
        free_section(&sources->sections[i]);
    riddle_sources_end_interning(sources);
}
