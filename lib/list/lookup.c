/* Looks up whole keys in one list. */
#include "list/covering.h"
#include "list/domain_probes.h"
#include "list/pattern_lookup.h"
#include "list/url_lookup.h"
#include "text/email.h"
#include "text/token_escape.h"

/* The narrowest entry that covers all of `key`, with the sources' exceptions applied. */
static riddle_status find_narrowest(const riddle_list *list, const list_key *key,
                                    uint32_t *entry_id) {
    riddle_array covering = {};
    riddle_status status = riddle_list_find_covering(list, key, &covering);
    riddle_sort_covering(&covering);
    *entry_id =
        covering.size ? ARRAY_ITEMS(&covering, covering_entry)->entry_id : RIDDLE_NOT_LISTED;
    array_free(&covering);
    return status;
}

/* These return the query's result for the case that none of its probes is listed. A result that is
 * an entry takes precedence over the probes. */

static uint32_t add_url_probes(probe_batch *batch, span url) {
    url_match match;
    riddle_status status = riddle_find_narrowest_url(batch->list, url, &match);
    batch->status = batch->status == RIDDLE_OK ? status : batch->status;
    if (batch->list->kind == RIDDLE_KIND_URL)
        return match.entry_id;
    list_key host;
    riddle_parse_url_host(url, &host, get_key_buffer(batch));
    if (!riddle_is_listed(match.entry_id))
        add_covering_probes(batch, &host);
    return kind_has_type(batch->list->kind, host.type) ? match.entry_id : RIDDLE_NOT_OF_KIND;
}

/* A URL or an e-mail address is also a query for its host. */
static uint32_t add_compound_probes(probe_batch *batch, span text, span unescaped) {
    const riddle_list *list = batch->list;
    uint8_t buffer[URL_BUFFER_SIZE];
    if (list->kind != RIDDLE_KIND_EMAIL) {
        normalized_url url = riddle_normalize_url(text, buffer);
        if (riddle_is_evident_url(text, &url) ||
            (!is_empty(url.text) && (list->kind == RIDDLE_KIND_URL || has_type(list, RIDDLE_URL))))
            return add_url_probes(batch, url.text);
    }
    span email = riddle_normalize_email(unescaped, get_key_buffer(batch));
    if (is_empty(email) ||
        !(kind_has_type(list->kind, RIDDLE_EMAIL) || list->kind == RIDDLE_KIND_DOMAIN))
        return has_type(list, RIDDLE_TEXT) ? RIDDLE_NOT_LISTED : RIDDLE_NOT_OF_KIND;
    add_probe(batch, RIDDLE_EMAIL, span_to_bytes(email));
    add_suffix_probes(batch, (span){find_byte(email, '@') + 1, email.end}, 0);
    return RIDDLE_NOT_LISTED;
}

/* A bare host is also the URL of its root path. */
static bool may_match_url_entry(const riddle_list *list, const list_key *key) {
    return has_type(list, RIDDLE_URL) && !list->index.url_prefilter.lacks_root_paths &&
           (key->type == RIDDLE_DOMAIN ||
            (key->type == RIDDLE_IPV4 && key->range.first == key->range.last));
}

static uint32_t find_root_url(probe_batch *batch, span host) {
    uint8_t buffer[URL_BUFFER_SIZE];
    span url = riddle_normalize_url(host, buffer).text;
    url_match match = {.entry_id = RIDDLE_NOT_LISTED};
    if (!is_empty(url) && batch->status == RIDDLE_OK)
        batch->status = riddle_find_narrowest_url(batch->list, url, &match);
    return match.entry_id;
}

ALWAYS_INLINE uint32_t add_query_probes(probe_batch *batch, riddle_bytes text) {
    const riddle_list *list = batch->list;
    if (list->finds_text || is_filter(list))
        add_probe(batch, RIDDLE_TEXT, text);
    list_key key;
    span query = span_from_bytes(text);
    uint8_t buffer[MAX_UNESCAPED_KEY_SIZE];
    if (!riddle_parse_simple_key(list->kind, query, &key, get_key_buffer(batch))) {
        span unescaped = riddle_unescape_token(query, buffer, sizeof buffer);
        if (unescaped.start == query.start || is_pattern_kind(list->kind) ||
            !riddle_parse_simple_key(list->kind, unescaped, &key, get_key_buffer(batch)))
            return add_compound_probes(batch, trim_blanks(query), trim_blanks(unescaped));
    }
    uint32_t result = may_match_url_entry(list, &key) ? find_root_url(batch, trim_blanks(query))
                                                      : RIDDLE_NOT_LISTED;
    if (riddle_is_listed(result))
        return result;
    if (!is_address_type(key.type) || key.range.first == key.range.last)
        add_covering_probes(batch, &key);
    else if (is_filter(list))
        result = RIDDLE_NOT_OF_KIND;
    else if (batch->status == RIDDLE_OK)
        batch->status = find_narrowest(list, &key, &result);
    return result;
}

static bool can_find_keys(const riddle_list *list) {
    return list->stage == STAGE_PREPARED &&
           (list->finds_text || list->kind != RIDDLE_KIND_TEXT || is_filter(list));
}

riddle_status riddle_list_find_many(const riddle_list *list, const riddle_bytes *keys,
                                    size_t key_count, uint32_t *entry_ids) {
    if (!can_find_keys(list))
        return RIDDLE_ERROR_ARGUMENT;
    probe_batch batch;
    init_probe_batch(&batch, list);
    for (size_t first = 0; first < key_count && batch.status == RIDDLE_OK;
         first += batch.query_count) {
        batch.query_count = batch.probe_count = 0;
        if (list->kind == RIDDLE_KIND_TEXT)
            add_text_queries(&batch, keys + first, key_count - first);
        else
            for (size_t i = first; i < key_count && !is_batch_full(&batch); i++)
                finish_query(&batch, add_query_probes(&batch, keys[i]));
        riddle_resolve_probes(&batch);
        memcpy(entry_ids + first, batch.results, batch.query_count * sizeof *entry_ids);
    }
    destroy_probe_batch(&batch);
    riddle_status status = batch.status;
    for (size_t i = 0; list->exceptions && i < key_count && status == RIDDLE_OK; i++)
        if (riddle_is_listed(entry_ids[i]))
            status = riddle_list_apply_exceptions(list, &entry_ids[i], span_from_bytes(keys[i]));
    return status == RIDDLE_OK ? riddle_list_find_patterns(list, keys, key_count, entry_ids)
                               : status;
}

riddle_status riddle_list_find(const riddle_list *list, riddle_bytes key, uint32_t *entry_id) {
    return riddle_list_find_many(list, &key, 1, entry_id);
}

riddle_status riddle_list_find_binary(const riddle_list *list, riddle_entry_type type,
                                      const void *key, uint32_t *entry_id) {
    if (list->stage != STAGE_PREPARED || type >= RIDDLE_ENTRY_TYPES || get_type_size(type) == 0)
        return RIDDLE_ERROR_ARGUMENT;
    probe_batch batch;
    init_probe_batch(&batch, list);
    list_key parsed = {.type = type, .bytes = {key, get_type_size(type)}};
    if (is_address_type(type))
        parsed = riddle_key_from_range(riddle_address_from_bytes(key, get_type_size(type)),
                                       get_key_buffer(&batch));
    add_probe(&batch, parsed.type, parsed.bytes);
    finish_query(&batch, RIDDLE_NOT_LISTED);
    riddle_resolve_probes(&batch);
    *entry_id = batch.results[0];
    return batch.status == RIDDLE_OK && list->exceptions && riddle_is_listed(*entry_id)
               ? find_narrowest(list, &parsed, entry_id)
               : batch.status;
}
