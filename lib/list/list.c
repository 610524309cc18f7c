#include "list/list.h"

#include <stdlib.h>

#include "list/index/index_class.h"

riddle_list *riddle_list_allocate(riddle_kind kind, uint64_t seed) {
    riddle_list *list = calloc(1, sizeof *list);
    if (list) {
        list->kind = kind;
        list->filter.hashes_fd = -1;
        list->index.seed = seed;
        riddle_hash_key_from_seed(&list->index.hash_key, seed);
    }
    return list;
}

riddle_list *riddle_list_get_or_add_exceptions(riddle_list *list) {
    if (!list->exceptions)
        list->exceptions = riddle_list_allocate(list->kind, list->index.seed);
    return list->exceptions;
}

static void free_table(riddle_list *table) {
    if (!table)
        return;
    riddle_index_destroy(&table->index);
    riddle_filter_destroy(&table->filter);
    riddle_sources_destroy(&table->sources);
    riddle_store_destroy(&table->store);
    free(table);
}

void riddle_list_free(riddle_list *list) {
    if (!list)
        return;
    file_image *image = list->image;
    riddle_public_suffixes_free(list->public_suffixes);
    free_table(list->exceptions);
    free_table(list);
    riddle_file_image_free(image);
}

riddle_status riddle_list_init_folding(riddle_list *list, bool ignore_case, bool utf8) {
    list_index *index = &list->index;
    bool may_have_text =
        has_type(list, RIDDLE_TEXT) || has_type(list, RIDDLE_GLOB) || list->stage == STAGE_ADDING;
    if (is_filter(list) && may_have_text && ignore_case && !list->stored_folding)
        return RIDDLE_ERROR_FILTER;
    if (index->case_folder)
        return RIDDLE_OK;
    index->folding = list->stored_folding;
    if (ignore_case && !is_filter(list) && index->folding != CASE_FOLDING_UNICODE)
        index->folding = utf8 ? CASE_FOLDING_UNICODE : CASE_FOLDING_ASCII;
    /* One charset defines both case and words, so ASCII folding implies ASCII word boundaries. */
    bool is_unicode = index->folding ? index->folding == CASE_FOLDING_UNICODE : utf8;
    riddle_status status = riddle_charset_open(&index->charset, may_have_text && is_unicode);
    if (status != RIDDLE_OK || index->folding == CASE_FOLDING_NONE)
        return status;
    if (!(index->case_folder = malloc(sizeof *index->case_folder)))
        return RIDDLE_ERROR_MEMORY;
    riddle_case_folder_init(index->case_folder, &index->charset, false);
    return RIDDLE_OK;
}

partition *riddle_list_find_partition(riddle_list *table, const section_record *record) {
    if (record->group != GROUP_KEYS)
        return nullptr;
    if (record->entry_type == NO_ENTRY_TYPE)
        return &table->sources.strings;
    return record->entry_type < RIDDLE_ENTRY_TYPES ? &table->store.partitions[record->entry_type]
                                                   : nullptr;
}

list_section *riddle_list_find_section(riddle_list *table, const section_record *record) {
    partition *part = riddle_list_find_partition(table, record);
    bool is_table_wide = record->entry_type == NO_ENTRY_TYPE;
    if (part && record->index < PARTITION_SECTION_COUNT)
        return &part->sections[record->index];
    if (record->group == GROUP_SOURCES && is_table_wide && record->index < SOURCE_SECTION_COUNT)
        return &table->sources.sections[record->index];
    if (record->group == GROUP_FILTER && is_table_wide && record->index == 0)
        return &table->filter.blocks;
    if (record->group == GROUP_INDEX && record->entry_type < RIDDLE_ENTRY_TYPES &&
        record->index < INDEX_SECTION_COUNT)
        return &table->index.sections[record->entry_type][record->index];
    return nullptr;
}

riddle_list_info riddle_list_describe(const riddle_list *list) {
    const list_header *header = &list->header;
    riddle_list_info info = {.kind = list->kind,
                             .ignores_case = list->stored_folding != CASE_FOLDING_NONE,
                             .utf8 = list->stored_folding == CASE_FOLDING_UNICODE,
                             .has_labels = list->store.flags & HAS_LABELS,
                             .count = list->store.entry_count,
                             .filter_rate = list->filter.rate,
                             .edition = {header->name, header->serial, header->expires},
                             .file_size = compute_file_size(header->body_size),
                             .format_version = header->version,
                             .window_size = list->index.window_size,
                             .unmatchable_count = list->index.short_pattern_count};
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        info.count_of_type[type] = get_type_count(&list->store, type);
    return info;
}

riddle_bloom_statistics riddle_list_measure_filter(const riddle_list *list) {
    return list->filter.bloom && !list->is_unverified ? riddle_bloom_measure(list->filter.bloom)
                                                      : (riddle_bloom_statistics){};
}

const riddle_list *riddle_list_get_exceptions(const riddle_list *list) {
    return list->exceptions;
}

riddle_bytes riddle_list_get_file(const riddle_list *list) {
    return list->image && !list->is_unverified
               ? (riddle_bytes){list->image->data, list->image->size}
               : (riddle_bytes){};
}
