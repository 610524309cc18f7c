/* Creates a list, and adds entries, sources and exceptions to it. */
#include "list/builder.h"

#include "base/random.h"
#include "list/list.h"

static bool are_valid_options(const riddle_list_options *options) {
    double rate = options->filter_rate;
    return (unsigned)options->kind < RIDDLE_KIND_COUNT &&
           options->window_size <= RIDDLE_MAX_WINDOW_SIZE &&
           (rate == 0 || (rate >= RIDDLE_BLOOM_MIN_RATE && rate <= RIDDLE_BLOOM_MAX_RATE));
}

riddle_status riddle_list_new(riddle_list **list, const riddle_list_options *options) {
    riddle_list_options chosen = options ? *options : (riddle_list_options){};
    *list = nullptr;
    if (!are_valid_options(&chosen))
        return RIDDLE_ERROR_ARGUMENT;
    if (chosen.filter_rate != 0 && is_pattern_kind(chosen.kind))
        return RIDDLE_ERROR_FILTER;
    if (!chosen.use_seed && riddle_random_bytes(&chosen.seed, sizeof chosen.seed) != RIDDLE_OK)
        return RIDDLE_ERROR_RANDOM;
    riddle_list *created = riddle_list_allocate(chosen.kind, chosen.seed);
    if (!created)
        return RIDDLE_ERROR_MEMORY;
    if (chosen.kind == RIDDLE_KIND_DNA)
        created->index.window_size = chosen.window_size;
    else if (chosen.kind == RIDDLE_KIND_PASSAGE)
        created->index.window_size =
            chosen.window_size ? chosen.window_size : RIDDLE_DEFAULT_NGRAM_SIZE;
    created->sources.hash_key = &created->index.hash_key;
    created->filter.rate = chosen.filter_rate;
    if (chosen.ignore_case && kind_can_fold_case(chosen.kind))
        created->stored_folding = chosen.utf8 ? CASE_FOLDING_UNICODE : CASE_FOLDING_ASCII;
    /* A filter folds each key as it is added. */
    riddle_status status =
        is_filter(created) ? riddle_list_init_folding(created, false, false) : RIDDLE_OK;
    if (status == RIDDLE_OK)
        *list = created;
    else
        riddle_list_free(created);
    return status;
}

size_t riddle_list_get_entry_count(const riddle_list *list) {
    return list->store.entry_count;
}

/* These two errors can strike between updates that belong together, so they end the list's use. */
static riddle_status record_failure(riddle_list *list, riddle_status status) {
    if (status == RIDDLE_ERROR_MEMORY || status == RIDDLE_ERROR_SYSTEM)
        list->stage = STAGE_FAILED;
    return status;
}

static riddle_status check_can_add(const riddle_list *list, riddle_entry_type type) {
    return list->stage != STAGE_ADDING        ? RIDDLE_ERROR_ARGUMENT
           : !kind_has_type(list->kind, type) ? RIDDLE_ERROR_KIND
                                              : RIDDLE_OK;
}

riddle_status riddle_list_begin_source(riddle_list *list, riddle_bytes name) {
    if (list->stage != STAGE_ADDING)
        return RIDDLE_ERROR_ARGUMENT;
    if (is_filter(list))
        return RIDDLE_OK;
    source_record record = {};
    riddle_status status = riddle_sources_intern(&list->sources, name, &record.name_id);
    if (status == RIDDLE_OK &&
        (!(list->current_source_id = riddle_sources_add_record(&list->sources, record)) ||
         !riddle_sources_start_run(&list->sources, list->store.entry_count,
                                   list->current_source_id)))
        status = RIDDLE_ERROR_MEMORY;
    return record_failure(list, status);
}

static riddle_status add_labeled_key(riddle_list *list, const list_key *key, riddle_bytes label) {
    uint32_t label_id;
    riddle_status status = riddle_sources_intern(&list->sources, label, &label_id);
    if (status != RIDDLE_OK || (status = riddle_store_add_key(&list->store, key)) != RIDDLE_OK)
        return status;
    list->store.flags |= HAS_LABELS;
    return riddle_sources_set_string_id(&list->sources, SOURCE_LABEL_IDS,
                                        list->store.entry_count - 1, label_id)
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

/* Stores the sequence in parts, which overlap so that each window lies within one. */
static riddle_status add_long_sequence(riddle_list *list, riddle_bytes sequence,
                                       riddle_bytes label) {
    const size_t part_size = RIDDLE_MAX_ENTRY_SIZE,
                 step = part_size - (list->index.window_size - 1);
    list_key first = {.type = RIDDLE_DNA, .bytes = {sequence.data, part_size}};
    riddle_status status = label.size ? add_labeled_key(list, &first, label)
                                      : riddle_store_add_key(&list->store, &first);
    for (size_t offset = step; offset - step + part_size < sequence.size && status == RIDDLE_OK;
         offset += step)
        status =
            riddle_store_add_variant(&list->store, (uint32_t)list->store.entry_count - 1,
                                     (riddle_bytes){(const uint8_t *)sequence.data + offset,
                                                    min_size(part_size, sequence.size - offset)});
    return status;
}

riddle_status riddle_list_add_key(riddle_list *list, const list_key *key, riddle_bytes label) {
    riddle_status status = check_can_add(list, key->type);
    if (status != RIDDLE_OK)
        return status;
    if (key->type == RIDDLE_DNA && key->bytes.size > RIDDLE_MAX_ENTRY_SIZE &&
        list->index.window_size)
        status = add_long_sequence(list, key->bytes, label);
    else if (!is_filter(list))
        status = label.size ? add_labeled_key(list, key, label)
                            : riddle_store_add_key(&list->store, key);
    else if (key->type == RIDDLE_GLOB)
        status = RIDDLE_ERROR_FILTER;
    else if ((status = riddle_filter_add(&list->filter, &list->index, key)) == RIDDLE_OK)
        riddle_store_count_key(&list->store, key);
    return record_failure(list, status);
}

riddle_status riddle_list_add(riddle_list *list, riddle_bytes entry, riddle_bytes label) {
    list_key key;
    uint8_t buffer[KEY_BUFFER_SIZE];
    return riddle_parse_key(list->kind, span_from_bytes(entry), &key, buffer)
               ? riddle_list_add_key(list, &key, label)
               : RIDDLE_ERROR_KIND;
}

static riddle_status add_lines_to_filter(riddle_list *list, riddle_bytes text,
                                         riddle_line_style style) {
    riddle_entries *lines = riddle_entries_new();
    riddle_status status =
        lines ? riddle_entries_add_lines(lines, text, style) : RIDDLE_ERROR_MEMORY;
    for (size_t i = 0; status == RIDDLE_OK && i < lines->count; i++)
        status = riddle_list_add_key(list, &(list_key){.bytes = riddle_entries_get(lines, i)},
                                     (riddle_bytes){});
    riddle_entries_free(lines);
    return status;
}

riddle_status riddle_list_add_lines(riddle_list *list, riddle_bytes text, riddle_line_style style) {
    riddle_status status = check_can_add(list, RIDDLE_TEXT);
    if (status != RIDDLE_OK)
        return status;
    return is_filter(list)
               ? add_lines_to_filter(list, text, style)
               : record_failure(list, riddle_store_add_lines(&list->store, text, style));
}

riddle_status riddle_list_add_split_lines(riddle_list *list, const entry_lines *lines) {
    riddle_status status = check_can_add(list, RIDDLE_TEXT);
    if (status == RIDDLE_OK && !is_filter(list))
        return record_failure(list, riddle_store_add_split_lines(&list->store, lines));
    for (size_t i = 0; status == RIDDLE_OK && i < get_line_count(lines); i++)
        status = riddle_list_add_key(list, &(list_key){.bytes = get_entry_line(lines, i)},
                                     (riddle_bytes){});
    return status;
}

const uint8_t *riddle_list_map_file(riddle_list *list, int fd, const struct stat *opened_status) {
    return check_can_add(list, RIDDLE_TEXT) == RIDDLE_OK && !is_filter(list)
               ? riddle_store_map_file(&list->store, fd, opened_status)
               : nullptr;
}

riddle_status riddle_list_add_variant(riddle_list *list, size_t entry_id, riddle_bytes variant) {
    riddle_status status = check_can_add(list, get_variant_type(&list->store));
    if (status != RIDDLE_OK)
        return status;
    if (variant.size == 0 || entry_id >= list->store.entry_count)
        return RIDDLE_ERROR_ARGUMENT;
    return record_failure(
        list, is_filter(list)
                  ? riddle_filter_add(&list->filter, &list->index, &(list_key){.bytes = variant})
                  : riddle_store_add_variant(&list->store, (uint32_t)entry_id, variant));
}

/* Continues from `status`, the result of interning the last entry's attributes. */
static riddle_status store_attributes_id(riddle_list *list, riddle_status status,
                                         uint32_t attributes_id) {
    if (status == RIDDLE_OK &&
        !riddle_sources_set_string_id(&list->sources, SOURCE_ATTRIBUTES_IDS,
                                      list->store.entry_count - 1, attributes_id))
        status = RIDDLE_ERROR_MEMORY;
    return record_failure(list, status);
}

riddle_status riddle_list_set_attributes(riddle_list *list, const riddle_attribute *attributes,
                                         size_t attribute_count) {
    if (list->stage != STAGE_ADDING || list->store.entry_count == 0)
        return RIDDLE_ERROR_ARGUMENT;
    if (is_filter(list))
        return RIDDLE_OK;
    uint32_t attributes_id;
    riddle_status status = riddle_sources_intern_attributes(&list->sources, attributes,
                                                            attribute_count, &attributes_id);
    return store_attributes_id(list, status, attributes_id);
}

riddle_status riddle_list_name_label(riddle_list *list, riddle_bytes name) {
    if (is_filter(list))
        return RIDDLE_OK;
    const list_section *label_ids = &list->sources.sections[SOURCE_LABEL_IDS];
    assert(SECTION_COUNT(label_ids, uint32_t) == list->store.entry_count);
    uint32_t attributes_id;
    riddle_status status = riddle_sources_intern_single_attribute(
        &list->sources, name, SECTION_ITEMS(label_ids, uint32_t)[list->store.entry_count - 1],
        &attributes_id);
    return store_attributes_id(list, status, attributes_id);
}

riddle_status riddle_list_add_exception_key(riddle_list *list, const list_key *key,
                                            riddle_exception_precedence precedence) {
    riddle_status status = check_can_add(list, key->type);
    if (status != RIDDLE_OK)
        return status;
    if (key->type == RIDDLE_TEXT || is_pattern_kind(entry_types[key->type].kind) || is_filter(list))
        return is_filter(list) ? RIDDLE_ERROR_FILTER : RIDDLE_ERROR_KIND;
    riddle_list *exceptions = riddle_list_get_or_add_exceptions(list);
    source_record *source = riddle_sources_get_record(&list->sources, list->current_source_id);
    if (!exceptions || !source ||
        !riddle_sources_start_run(&exceptions->sources, exceptions->store.entry_count,
                                  list->current_source_id))
        return record_failure(list, RIDDLE_ERROR_MEMORY);
    source->flags =
        SOURCE_HAS_EXCEPTIONS | (precedence == RIDDLE_NARROWEST_WINS ? SOURCE_NARROWEST_WINS : 0);
    return record_failure(list, riddle_store_add_key(&exceptions->store, key));
}

riddle_status riddle_list_add_exception(riddle_list *list, riddle_bytes exception,
                                        riddle_exception_precedence precedence) {
    list_key key;
    uint8_t buffer[KEY_BUFFER_SIZE];
    return riddle_parse_key(list->kind, span_from_bytes(exception), &key, buffer)
               ? riddle_list_add_exception_key(list, &key, precedence)
               : RIDDLE_ERROR_KIND;
}
