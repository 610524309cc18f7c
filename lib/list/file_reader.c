/* Opens a compiled list. Checksums detect corruption; against a file that was crafted to pass them,
 * every size and index that a search trusts is validated too. */
#include "list/index/index_class.h"
#include "list/list.h"

static bool is_within_body(const list_header *header, const section_record *record) {
    return record->offset % CACHE_LINE == 0 && record->offset <= header->body_size &&
           record->size <= header->body_size - record->offset && record->count >> 48 == 0;
}

static bool has_known_version(const section_record *record) {
    return record->version ==
           (record->group == GROUP_INDEX ? riddle_get_index_version(record->index) : 1);
}

static riddle_status attach_section(riddle_list *list, const section_record *record) {
    if (!is_within_body(&list->header, record))
        return RIDDLE_ERROR_DAMAGED;
    riddle_list *table = record->table == TABLE_ENTRIES ? list : nullptr;
    if (record->table == TABLE_EXCEPTIONS && !(table = riddle_list_get_or_add_exceptions(list)))
        return RIDDLE_ERROR_MEMORY;
    list_section *section = table ? riddle_list_find_section(table, record) : nullptr;
    if (!section || !has_known_version(record))
        return record->is_required ? RIDDLE_ERROR_VERSION : RIDDLE_OK;
    *section = borrow_section(list->image->data + record->offset, record->size);
    partition *part = riddle_list_find_partition(table, record);
    if (part && record->index == PARTITION_KEYS)
        part->entry_count = record->count;
    return RIDDLE_OK;
}

static riddle_status read_directory(riddle_list *list) {
    const list_header *header = &list->header;
    file_image *image = list->image;
    riddle_bytes directory = {image->data + DIRECTORY_OFFSET,
                              header->section_count * sizeof(section_record)};
    if (directory.size > header->body_size - DIRECTORY_OFFSET ||
        !riddle_file_image_check(image, DIRECTORY_OFFSET, directory.size) ||
        riddle_hash_bytes(&image->checksum_key, directory) != header->directory_checksum)
        return get_image_failure(image);
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < header->section_count && status == RIDDLE_OK; i++)
        status = attach_section(list, (const section_record *)directory.data + i);
    return status;
}

/* What section `number` of a version 1 file is in today's terms. Its address segments are of no use
 * without an overlap tree, and so get a group that attach_section ignores. */
static section_record translate_version1_section(const list_header *header, size_t number) {
    enum { ROLE_COUNT = 3, LABELS = 8, FILTER = 27, KEY_TABLES = 28, MATCHER = 44 };
    section_record record = {.entry_type = NO_ENTRY_TYPE,
                             .group = GROUP_COUNT,
                             .version = 1,
                             .offset = header->version1_sections[number].offset,
                             .size = header->version1_sections[number].size};
    size_t part = number / ROLE_COUNT, role = number % ROLE_COUNT;
    bool has_first_index_version = header->version1_index_version == 1;
    if (part == LABELS && role == PARTITION_ENTRY_IDS) {
        record.group = GROUP_SOURCES;
        record.index = SOURCE_LABEL_IDS;
    } else if (part <= LABELS) {
        record.group = GROUP_KEYS;
        record.entry_type = part < LABELS ? (uint8_t)part : NO_ENTRY_TYPE;
        record.index = (uint8_t)role;
        record.count = header->version1_counts[part];
    } else if (number == FILTER) {
        record.group = GROUP_FILTER;
    } else if (has_first_index_version && number < MATCHER && number % 2 == 0) {
        record.entry_type = (uint8_t)((number - KEY_TABLES) / 2);
        record.group = is_address_type(record.entry_type) ? GROUP_COUNT : GROUP_INDEX;
        record.index = INDEX_KEY_TABLE;
    } else if (has_first_index_version && (number == MATCHER || number == MATCHER + 1)) {
        record.group = GROUP_INDEX;
        record.entry_type = RIDDLE_TEXT;
        record.index = number == MATCHER ? INDEX_MATCHER_PLAN : INDEX_MATCHER_ARRAYS;
    }
    return record;
}

static riddle_status read_version1_sections(riddle_list *list) {
    riddle_status status = RIDDLE_OK;
    for (size_t number = 0; number < VERSION1_SECTION_COUNT && status == RIDDLE_OK; number++) {
        section_record record = translate_version1_section(&list->header, number);
        status = attach_section(list, &record);
    }
    if (list->sources.strings.entry_count)
        list->header.table_flags[TABLE_ENTRIES] |= HAS_LABELS;
    return status;
}

static bool has_only_filter_section(const riddle_list *table) {
    for (size_t type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        for (size_t i = 0; i < PARTITION_SECTION_COUNT; i++)
            if (table->store.partitions[type].sections[i].size)
                return false;
        for (size_t i = 0; i < INDEX_SECTION_COUNT; i++)
            if (table->index.sections[type][i].size)
                return false;
    }
    return !table->exceptions;
}

/* Completes a table whose sections are attached, and validates what takes constant time. */
static bool finish_table(riddle_list *table, file_image *image, uint32_t flags) {
    table->stage = STAGE_OPENED;
    table->image = image;
    table->is_unverified = true;
    table->store.flags = flags;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        if (has_type(table, type) && !kind_has_type(table->kind, type))
            return false;
        table->store.entry_count += get_type_count(&table->store, type);
    }
    if (is_filter(table))
        return !is_pattern_kind(table->kind) && !has_type(table, RIDDLE_GLOB) &&
               has_only_filter_section(table) && riddle_filter_is_valid(&table->filter);
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        if (!riddle_get_index_class(type)->has_valid_sizes(&table->index, &table->store, type))
            return false;
    return riddle_store_has_valid_sizes(&table->store) &&
           riddle_partition_has_valid_sizes(&table->sources.strings, RIDDLE_TEXT);
}

static riddle_status read_list(riddle_list *list) {
    const list_header *header = &list->header;
    if (header->folding > CASE_FOLDING_UNICODE || header->name[RIDDLE_MAX_NAME_SIZE])
        return RIDDLE_ERROR_DAMAGED;
    uint64_t window_size = header->version > 1 ? header->window_size : 0;
    if (window_size > RIDDLE_MAX_WINDOW_SIZE ||
        (window_size == 0 && list->kind == RIDDLE_KIND_PASSAGE))
        return RIDDLE_ERROR_DAMAGED;
    list->index.window_size = (unsigned)window_size;
    list->stored_folding = header->folding;
    list->filter.rate = header->filter_rate;
    list->filter.geometry = header->filter_geometry;
    riddle_status status =
        header->version == 1 ? read_version1_sections(list) : read_directory(list);
    if (status != RIDDLE_OK)
        return status;
    riddle_list *exceptions = list->exceptions;
    if (!finish_table(list, list->image, header->table_flags[TABLE_ENTRIES]) ||
        (exceptions &&
         (has_type(exceptions, RIDDLE_TEXT) ||
          !finish_table(exceptions, list->image, header->table_flags[TABLE_EXCEPTIONS]))))
        return RIDDLE_ERROR_DAMAGED;
    return is_filter(list) ? riddle_filter_attach(&list->filter, header->seed) : RIDDLE_OK;
}

/* Takes ownership of `image`. */
static riddle_status create_from_image(riddle_list **list, file_image *image) {
    const list_header *header = &image->header;
    bool is_known_kind = header->kind < RIDDLE_KIND_COUNT;
    if (!is_known_kind || !(*list = riddle_list_allocate(header->kind, header->seed))) {
        riddle_file_image_free(image);
        return is_known_kind ? RIDDLE_ERROR_MEMORY : RIDDLE_ERROR_VERSION;
    }
    (*list)->image = image;
    (*list)->header = *header;
    riddle_status status = read_list(*list);
    if (status != RIDDLE_OK) {
        riddle_list_free(*list);
        *list = nullptr;
    }
    return status;
}

riddle_status riddle_list_open(riddle_list **list, const char *path) {
    file_image *image;
    riddle_status status = riddle_file_image_open(&image, path);
    *list = nullptr;
    return status == RIDDLE_OK ? create_from_image(list, image) : status;
}

riddle_status riddle_list_load(riddle_list **list, riddle_bytes file) {
    file_image *image;
    riddle_status status = riddle_file_image_copy(&image, file);
    *list = nullptr;
    return status == RIDDLE_OK ? create_from_image(list, image) : status;
}

static bool is_valid_table(const riddle_list *table) {
    if (!table || is_filter(table))
        return true;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        if (!riddle_get_index_class(type)->is_valid(&table->index, &table->store, type))
            return false;
    return riddle_store_is_valid(&table->store) &&
           riddle_partition_has_valid_spans(&table->sources.strings, RIDDLE_TEXT);
}

riddle_status riddle_list_verify(riddle_list *list) {
    if (!list->is_unverified)
        return get_image_status(list);
    if (!riddle_file_image_check_all(list->image) || !is_valid_table(list) ||
        !is_valid_table(list->exceptions))
        return get_image_failure(list->image);
    list->is_unverified = false;
    if (list->exceptions)
        list->exceptions->is_unverified = false;
    return RIDDLE_OK;
}
