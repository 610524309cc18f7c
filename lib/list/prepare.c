/* Builds the indexes that a use needs, unless the file has them. */
#include "list/prepare.h"

#include "list/index/index_class.h"
#include "list/index/pattern_index.h"
#include "list/index/text_matcher.h"

riddle_status riddle_list_seal(riddle_list *table) {
    table->stage = STAGE_FAILED;
    riddle_sources_end_interning(&table->sources);
    return is_filter(table) ? riddle_filter_finish(&table->filter, table->index.seed)
                            : riddle_store_seal(&table->store);
}

static bool lacks_key_index(const riddle_list *table, riddle_entry_type type, bool includes_text) {
    return has_type(table, type) && !is_filter(table) && (type != RIDDLE_TEXT || includes_text) &&
           !table->index.sections[type][riddle_get_index_class(type)->main_section].size;
}

static bool lacks_any_key_index(const riddle_list *table) {
    for (riddle_entry_type type = 0; table && type < RIDDLE_ENTRY_TYPES; type++)
        if (lacks_key_index(table, type, true))
            return true;
    return false;
}

riddle_status riddle_list_build_key_indexes(riddle_list *table, bool includes_text) {
    riddle_status status = RIDDLE_OK;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES && status == RIDDLE_OK; type++)
        if (lacks_key_index(table, type, includes_text))
            status = riddle_get_index_class(type)->build(&table->index, &table->store, type);
    return status;
}

riddle_status riddle_list_load_public_suffixes(riddle_list *list) {
    return list->exceptions && has_type(list->exceptions, RIDDLE_DOMAIN)
               ? riddle_public_suffixes_load(&list->public_suffixes)
               : RIDDLE_OK;
}

static riddle_status build_prefilters(riddle_list *table, const riddle_list_use *use) {
    riddle_status status = RIDDLE_OK;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES && status == RIDDLE_OK; type++) {
        const index_class *class = riddle_get_index_class(type);
        if (has_type(table, type) && class->build_prefilter)
            status = class->build_prefilter(&table->index, &table->store, use);
    }
    return status;
}

/* The matcher knows which rows are duplicates, but only the key table finds their originals. */
static bool needs_text_originals(const riddle_list *table, const riddle_list_use *use) {
    return lacks_key_index(table, RIDDLE_TEXT, true) && !use->forgets_case &&
           (has_variants(&table->store) || riddle_sources_can_differ(&table->sources)) &&
           riddle_text_matcher_has_duplicates(&table->index, &table->store);
}

static riddle_status build_indexes(riddle_list *table, const riddle_list_use *use) {
    riddle_status status = RIDDLE_OK;
    partition *text = &table->store.partitions[RIDDLE_TEXT];
    if (use->forgets_case && table->index.folding && text->strings) {
        status =
            riddle_entries_fold_case(text->strings, table->index.folding == CASE_FOLDING_UNICODE);
        riddle_partition_refresh(text);
    }
    if (status == RIDDLE_OK)
        status = riddle_list_build_key_indexes(table, table->finds_text);
    if (status == RIDDLE_OK && (use->many_keys || use->scans))
        status = build_prefilters(table, use);
    if (status == RIDDLE_OK && use->scans)
        status = riddle_text_matcher_build(&table->index, &table->store, use->threads, false);
    if (status == RIDDLE_OK)
        status = riddle_pattern_index_build(&table->index, &table->store, use->threads);
    if (status == RIDDLE_OK && needs_text_originals(table, use))
        status = riddle_list_build_key_indexes(table, true);
    /* With exceptions, an entry's sources decide whether it matches. */
    if (status == RIDDLE_OK && (!use->forgets_case || table->exceptions) &&
        !riddle_sources_merge_duplicates(&table->sources, &table->store))
        status = RIDDLE_ERROR_MEMORY;
    return status;
}

static riddle_status prepare_exceptions(riddle_list *list) {
    riddle_list *exceptions = list->exceptions;
    riddle_status status =
        exceptions->stage == STAGE_ADDING ? riddle_list_seal(exceptions) : RIDDLE_OK;
    if (status == RIDDLE_OK)
        status = build_indexes(exceptions, &(riddle_list_use){});
    exceptions->stage = status == RIDDLE_OK ? STAGE_PREPARED : STAGE_FAILED;
    return status == RIDDLE_OK ? riddle_list_load_public_suffixes(list) : status;
}

static riddle_status prepare_list(riddle_list *list, const riddle_list_use *use) {
    riddle_status status = list->stage == STAGE_ADDING ? riddle_list_seal(list) : RIDDLE_OK;
    if (status == RIDDLE_OK)
        status = riddle_list_init_folding(list, use->ignore_case, use->utf8);
    if (status != RIDDLE_OK)
        return status;
    if (list->index.folding != list->stored_folding)
        for (size_t section = 0; section < INDEX_SECTION_COUNT; section++)
            free_section(&list->index.sections[RIDDLE_TEXT][section]);
    list->scans = use->scans;
    list->finds_text = use->many_keys || !use->scans;
    if (use->many_keys || use->scans || is_pattern_kind(list->kind) ||
        has_type(list, RIDDLE_GLOB) || lacks_any_key_index(list) ||
        lacks_any_key_index(list->exceptions))
        status = riddle_list_verify(list);
    if (status == RIDDLE_OK && !is_filter(list))
        status = build_indexes(list, use);
    return status == RIDDLE_OK && list->exceptions ? prepare_exceptions(list) : status;
}

riddle_status riddle_list_prepare(riddle_list *list, const riddle_list_use *use) {
    if (list->stage != STAGE_ADDING && list->stage != STAGE_OPENED)
        return RIDDLE_ERROR_ARGUMENT;
    riddle_status status = prepare_list(list, use ? use : &(riddle_list_use){});
    list->stage = status == RIDDLE_OK ? STAGE_PREPARED : STAGE_FAILED;
    return status;
}
