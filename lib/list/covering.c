#include "list/covering.h"

#include <stdlib.h>

#include "list/domain_probes.h"
#include "list/index/address_ranges.h"
#include "list/index/overlap_tree.h"
#include "list/url_lookup.h"

static int compare_covering(const void *left, const void *right) {
    const covering_entry *a = left, *b = right;
    if (a->breadth != b->breadth)
        return a->breadth < b->breadth ? -1 : 1;
    return (a->entry_id > b->entry_id) - (a->entry_id < b->entry_id);
}

void riddle_sort_covering(riddle_array *covering) {
    if (ARRAY_COUNT(covering, covering_entry) > 1)
        qsort(array_data(covering), ARRAY_COUNT(covering, covering_entry), sizeof(covering_entry),
              compare_covering);
}

static riddle_status append_entry(riddle_array *covering, uint32_t entry_id, riddle_u128 breadth) {
    return ARRAY_PUSH(covering, covering_entry, {breadth, entry_id}) ? RIDDLE_OK
                                                                     : RIDDLE_ERROR_MEMORY;
}

static riddle_status collect_ranges(const riddle_list *list, const list_key *key,
                                    riddle_array *covering) {
    section_reader reader = make_reader(list);
    const partition *part = &list->store.partitions[key->type];
    uint32_t narrowest_row =
        find_narrowest_range(&reader, &list->index, &list->store, key->type, key->range.first);
    if (narrowest_row == RIDDLE_NOT_LISTED)
        return get_reader_status(list, &reader);
    riddle_array rows = {};
    bool has_memory =
        riddle_overlap_tree_find(&reader, &list->index.sections[key->type][INDEX_OVERLAP_TREE],
                                 part, key->type, key->range, &rows);
    /* The tree may hold the narrowest range too, which comes last here. */
    for (size_t i = 0, count = ARRAY_COUNT(&rows, uint32_t); i <= count && has_memory; i++) {
        uint32_t row = i < count ? ARRAY_ITEMS(&rows, uint32_t)[i] : narrowest_row;
        address_range range = read_range(&reader, part, key->type, row);
        uint32_t entry_id = read_entry_id(&reader, &list->store, key->type, row);
        reader.failed |= entry_id >= list->store.entry_count;
        if ((i == count || row != narrowest_row) && range.last >= key->range.last)
            has_memory = append_entry(covering, entry_id, range.last - range.first) == RIDDLE_OK;
    }
    array_free(&rows);
    return has_memory ? get_reader_status(list, &reader) : RIDDLE_ERROR_MEMORY;
}

/* Makes each probe of `key` a query of its own, so that all of them get a result. */
static riddle_status collect_probed(const riddle_list *list, const list_key *key,
                                    riddle_array *covering) {
    probe_batch batch;
    init_probe_batch(&batch, list);
    list_key copy = *key;
    if (key->type == RIDDLE_DOMAIN)
        copy.bytes.data = memcpy(get_key_buffer(&batch), key->bytes.data, key->bytes.size);
    add_covering_probes(&batch, &copy);
    riddle_bytes probed_keys[MAX_QUERIES];
    for (size_t i = 0; i < batch.probe_count; i++) {
        probed_keys[i] = batch.probes[i].key;
        batch.probes[i].query_index = (uint16_t)i;
        finish_query(&batch, RIDDLE_NOT_LISTED);
    }
    size_t query_count = batch.query_count;
    riddle_resolve_probes(&batch);
    for (size_t i = 0; i < query_count && batch.status == RIDDLE_OK; i++)
        if (riddle_is_listed(batch.results[i]))
            batch.status = append_entry(
                covering, batch.results[i],
                get_key_breadth(&(list_key){.type = key->type, .bytes = probed_keys[i]}));
    destroy_probe_batch(&batch);
    return batch.status;
}

typedef struct {
    riddle_array *covering;
    riddle_status status;
} url_collector;

static bool append_url_entry(void *context, url_match match) {
    url_collector *collector = context;
    collector->status = append_entry(collector->covering, match.entry_id, match.breadth);
    return collector->status == RIDDLE_OK;
}

static riddle_status collect_urls(const riddle_list *list, const list_key *key,
                                  riddle_array *covering) {
    url_collector collector = {covering, RIDDLE_OK};
    riddle_status status =
        riddle_visit_covering_urls(list, span_from_bytes(key->bytes), append_url_entry, &collector);
    return status == RIDDLE_OK ? collector.status : status;
}

static riddle_status collect_entries(const riddle_list *table, const list_key *key,
                                     riddle_array *covering) {
    if (!has_type(table, key->type))
        return RIDDLE_OK;
    if (key->type == RIDDLE_URL)
        return collect_urls(table, key, covering);
    return is_address_type(key->type) ? collect_ranges(table, key, covering)
                                      : collect_probed(table, key, covering);
}

/* A source whose exception covers the key. */
typedef struct {
    riddle_u128 breadth; /* of the exception */
    uint32_t source_id;
} excepted_source;

static riddle_status find_excepted_sources(const riddle_list *list, const list_key *key,
                                           riddle_array *excepted) {
    if (!list->exceptions)
        return RIDDLE_OK;
    riddle_array covering = {};
    section_reader reader = make_reader(list);
    riddle_status status = collect_entries(list->exceptions, key, &covering);
    for (size_t i = 0; i < ARRAY_COUNT(&covering, covering_entry) && status == RIDDLE_OK; i++) {
        covering_entry exception = ARRAY_ITEMS(&covering, covering_entry)[i];
        if (key->type == RIDDLE_DOMAIN &&
            riddle_crosses_public_suffix(list->public_suffixes, span_from_bytes(key->bytes),
                                         get_domain_size(exception.breadth)))
            continue;
        listing_cursor cursor = {&reader, &list->exceptions->sources, exception.entry_id, 0, 0};
        for (listing item; riddle_sources_next_listing(&cursor, &item);)
            if (!ARRAY_PUSH(excepted, excepted_source, {exception.breadth, item.source_id}))
                status = RIDDLE_ERROR_MEMORY;
    }
    array_free(&covering);
    return status == RIDDLE_OK ? get_reader_status(list, &reader) : status;
}

static bool is_hidden(section_reader *reader, const riddle_list *list, const riddle_array *excepted,
                      uint32_t source_id, riddle_u128 entry_breadth) {
    for (size_t i = 0; i < ARRAY_COUNT(excepted, excepted_source); i++) {
        excepted_source source = ARRAY_ITEMS(excepted, excepted_source)[i];
        if (source.source_id == source_id &&
            (source.breadth <= entry_breadth ||
             !(riddle_sources_read_record(reader, &list->sources, source_id).flags &
               SOURCE_NARROWEST_WINS)))
            return true;
    }
    return false;
}

riddle_status riddle_list_is_source_excepted(const riddle_list *list, const list_key *key,
                                             uint32_t source_id, riddle_u128 breadth,
                                             bool *is_excepted) {
    riddle_array excepted = {};
    section_reader reader = make_reader(list);
    riddle_status status = find_excepted_sources(list, key, &excepted);
    *is_excepted = is_hidden(&reader, list, &excepted, source_id, breadth);
    array_free(&excepted);
    return status == RIDDLE_OK ? get_reader_status(list, &reader) : status;
}

static bool has_visible_listing(section_reader *reader, const riddle_list *list,
                                const riddle_array *excepted, covering_entry entry) {
    listing_cursor cursor = {reader, &list->sources, entry.entry_id, 0, 0};
    for (listing item; riddle_sources_next_listing(&cursor, &item);)
        if (!is_hidden(reader, list, excepted, item.source_id, entry.breadth))
            return true;
    return false;
}

/* Removes the entries after the first `kept_count` that the exceptions of their sources hide. */
static riddle_status remove_excepted(const riddle_list *list, const list_key *key,
                                     size_t kept_count, riddle_array *covering) {
    riddle_array excepted = {};
    riddle_status status = find_excepted_sources(list, key, &excepted);
    if (status == RIDDLE_OK && excepted.size) {
        section_reader reader = make_reader(list);
        covering_entry *entries = ARRAY_ITEMS(covering, covering_entry);
        for (size_t i = kept_count; i < ARRAY_COUNT(covering, covering_entry); i++)
            if (has_visible_listing(&reader, list, &excepted, entries[i]))
                entries[kept_count++] = entries[i];
        covering->size = kept_count * sizeof *entries;
        status = get_reader_status(list, &reader);
    }
    array_free(&excepted);
    return status;
}

riddle_status riddle_list_find_covering(const riddle_list *list, const list_key *key,
                                        riddle_array *covering) {
    size_t previous_count = ARRAY_COUNT(covering, covering_entry);
    riddle_status status = collect_entries(list, key, covering);
    return status == RIDDLE_OK ? remove_excepted(list, key, previous_count, covering) : status;
}

/* As riddle_list_find_covering, but if `entry_id` does not cover `key`, then the matched text was
 * only the part of a token before a soft line break, and `entry` is all that is known to match. */
static riddle_status expand_key(const riddle_list *list, uint32_t entry_id, const list_key *entry,
                                const list_key *key, riddle_array *covering) {
    size_t previous_count = ARRAY_COUNT(covering, covering_entry);
    riddle_status status = collect_entries(list, key, covering);
    if (status != RIDDLE_OK)
        return status;
    for (size_t i = previous_count; i < ARRAY_COUNT(covering, covering_entry); i++)
        if (ARRAY_ITEMS(covering, covering_entry)[i].entry_id == entry_id)
            return remove_excepted(list, key, previous_count, covering);
    covering->size = previous_count * sizeof(covering_entry);
    return append_entry(covering, entry_id, get_key_breadth(entry));
}

static bool may_have_wider_entry(const riddle_list *list, const list_key *entry) {
    if (is_address_type(entry->type))
        return list->index.sections[entry->type][INDEX_OVERLAP_TREE].size != 0;
    if (entry->type != RIDDLE_DOMAIN)
        return entry->type == RIDDLE_URL;
    return list->store.flags & (HAS_TOP_LEVEL_DOMAIN | HAS_SCOPED_DOMAIN) ||
           memchr(entry->bytes.data, '.', entry->bytes.size) !=
               memrchr(entry->bytes.data, '.', entry->bytes.size);
}

riddle_status riddle_list_expand_match(const riddle_list *list, uint32_t entry_id, span text,
                                       riddle_array *covering) {
    if (is_filter(list))
        return append_entry(covering, entry_id, ~(riddle_u128)0);
    section_reader reader = make_reader(list);
    uint8_t entry_buffer[DOMAIN_BUFFER_SIZE], key_buffer[KEY_BUFFER_SIZE];
    list_key key,
        entry = riddle_store_read_entry(&reader, &list->store, entry_id, entry_buffer).key;
    if (reader.failed)
        return get_reader_status(list, &reader);
    bool may_be_excepted = list->exceptions && has_type(list->exceptions, entry.type);
    if ((may_be_excepted || may_have_wider_entry(list, &entry)) &&
        riddle_parse_matched_key(entry.type, text, &key, key_buffer))
        return expand_key(list, entry_id, &entry, &key, covering);
    return append_entry(covering, entry_id, get_key_breadth(&entry));
}

riddle_status riddle_list_expand_to_host(const riddle_list *list, uint32_t entry_id, span text,
                                         riddle_array *covering) {
    if (is_filter(list) || list->kind != RIDDLE_KIND_MIXED)
        return RIDDLE_OK;
    section_reader reader = make_reader(list);
    uint8_t buffer[KEY_BUFFER_SIZE];
    riddle_entry_type type =
        riddle_store_read_entry(&reader, &list->store, entry_id, buffer).key.type;
    list_key host;
    if (reader.failed || (type != RIDDLE_URL && type != RIDDLE_EMAIL) ||
        !riddle_parse_host(text, &host, buffer))
        return get_reader_status(list, &reader);
    size_t first_index = ARRAY_COUNT(covering, covering_entry);
    riddle_status status = riddle_list_find_covering(list, &host, covering);
    /* A single address, too, is wider than the URL. */
    for (size_t i = first_index; i < ARRAY_COUNT(covering, covering_entry); i++)
        if (ARRAY_ITEMS(covering, covering_entry)[i].breadth <
                ~(riddle_u128)0 - MIN_DOMAIN_BREADTH &&
            is_address_type(host.type))
            ARRAY_ITEMS(covering, covering_entry)[i].breadth += MIN_DOMAIN_BREADTH;
    return status;
}

riddle_status riddle_list_apply_exceptions(const riddle_list *list, uint32_t *entry_id, span text) {
    riddle_array covering = {};
    riddle_status status = riddle_list_expand_match(list, *entry_id, text, &covering);
    riddle_sort_covering(&covering);
    *entry_id =
        covering.size ? ARRAY_ITEMS(&covering, covering_entry)->entry_id : RIDDLE_NOT_LISTED;
    array_free(&covering);
    return status;
}

riddle_status riddle_list_get_breadth(const riddle_list *list, uint32_t entry_id,
                                      riddle_u128 *breadth) {
    section_reader reader = make_reader(list);
    uint8_t buffer[DOMAIN_BUFFER_SIZE];
    *breadth = ~(riddle_u128)0;
    if (!is_filter(list)) {
        stored_entry entry = riddle_store_read_entry(&reader, &list->store, entry_id, buffer);
        *breadth = get_key_breadth(&entry.key);
    }
    return get_reader_status(list, &reader);
}
