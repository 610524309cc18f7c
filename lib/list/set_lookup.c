/* Looks up whole keys in a list set. */
#include "base/error.h"
#include "list/entry.h"
#include "list/set_union.h"

enum { BATCH_SIZE = 1024 };

/* Updates `*best_id`, an ID in the group, with `member`'s result for the same key. */
static riddle_status keep_narrower(const list_group *group, const set_member *member,
                                   uint32_t result, uint32_t *best_id) {
    if (!riddle_is_listed(*best_id) && result != RIDDLE_NOT_OF_KIND)
        *best_id = riddle_is_listed(result) ? member->first_id + result : result;
    else if (riddle_is_listed(*best_id) && riddle_is_listed(result)) {
        const set_member *best = riddle_group_find_member(group, *best_id);
        riddle_u128 best_breadth, breadth;
        riddle_status status =
            riddle_list_get_breadth(best->list, *best_id - best->first_id, &best_breadth);
        if (status != RIDDLE_OK ||
            (status = riddle_list_get_breadth(member->list, result, &breadth)) != RIDDLE_OK)
            return status;
        *best_id = breadth < best_breadth ? member->first_id + result : *best_id;
    }
    return RIDDLE_OK;
}

static riddle_status find_in_searched(const list_group *group, const riddle_bytes *keys,
                                      size_t key_count, uint32_t *entry_ids, riddle_error *error) {
    for (size_t i = 0; get_member_count(group) == 0 && i < key_count; i++)
        entry_ids[i] = RIDDLE_NOT_LISTED;
    for (size_t m = 0; m < get_member_count(group); m++) {
        const set_member *member = &get_members(group)[m];
        uint32_t results[BATCH_SIZE];
        riddle_status status =
            riddle_list_find_many(member->list, keys, key_count, m == 0 ? entry_ids : results);
        for (size_t i = 0; m > 0 && i < key_count && status == RIDDLE_OK; i++)
            status = keep_narrower(group, member, results[i], &entry_ids[i]);
        if (status != RIDDLE_OK)
            return riddle_group_set_error(group, member, status, error);
    }
    return RIDDLE_OK;
}

/* Looks up only the listed keys in `member`, and marks those that it suppresses as not listed. */
static riddle_status suppress_keys(const riddle_list_set *set, const set_member *member,
                                   const riddle_bytes *keys, size_t key_count, uint32_t *entry_ids,
                                   uint32_t *suppressed_ids) {
    riddle_bytes listed_keys[BATCH_SIZE];
    uint32_t key_indices[BATCH_SIZE], exception_ids[BATCH_SIZE];
    size_t listed_count = 0, suppressed_count = 0;
    for (uint32_t i = 0; i < key_count; i++) {
        listed_keys[listed_count] = keys[i];
        key_indices[listed_count] = i;
        listed_count += riddle_is_listed(entry_ids[i]);
    }
    if (listed_count == 0)
        return RIDDLE_OK;
    riddle_status status =
        riddle_list_find_many(member->list, listed_keys, listed_count, exception_ids);
    for (size_t i = 0; i < listed_count && status == RIDDLE_OK; i++) {
        bool applies = false;
        riddle_entry_type type = RIDDLE_TEXT;
        if (riddle_is_listed(exception_ids[i]))
            status =
                riddle_list_set_check_exception(set, member->first_id + exception_ids[i],
                                                span_from_bytes(listed_keys[i]), &type, &applies);
        if (!applies || outranks_exception(
                            riddle_list_set_get_entry_type(set, entry_ids[key_indices[i]]), type))
            continue;
        if (suppressed_ids)
            suppressed_ids[key_indices[i]] = entry_ids[key_indices[i]];
        entry_ids[key_indices[i]] = RIDDLE_NOT_LISTED;
        suppressed_count++;
    }
    add_suppressed_count(set, suppressed_count);
    return status;
}

riddle_status riddle_list_set_find_many(const riddle_list_set *set, const riddle_bytes *keys,
                                        size_t key_count, uint32_t *entry_ids,
                                        uint32_t *suppressed_ids, riddle_error *error) {
    for (size_t i = 0; suppressed_ids && i < key_count; i++)
        suppressed_ids[i] = RIDDLE_NOT_LISTED;
    riddle_status status = RIDDLE_OK;
    for (size_t first = 0; first < key_count && status == RIDDLE_OK; first += BATCH_SIZE) {
        size_t count = min_size(BATCH_SIZE, key_count - first);
        status = find_in_searched(&set->searched, keys + first, count, entry_ids + first, error);
        for (size_t m = 0; m < get_member_count(&set->exceptions) && status == RIDDLE_OK; m++) {
            const set_member *member = &get_members(&set->exceptions)[m];
            status = suppress_keys(set, member, keys + first, count, entry_ids + first,
                                   suppressed_ids ? suppressed_ids + first : nullptr);
            riddle_group_set_error(&set->exceptions, member, status, error);
        }
    }
    return status;
}

static riddle_status find_binary_in_group(const list_group *group, riddle_entry_type type,
                                          const void *key, uint32_t *entry_id,
                                          riddle_error *error) {
    *entry_id = RIDDLE_NOT_LISTED;
    for (size_t m = 0; m < get_member_count(group); m++) {
        const set_member *member = &get_members(group)[m];
        uint32_t result;
        riddle_status status = riddle_list_find_binary(member->list, type, key, &result);
        if (status != RIDDLE_OK ||
            (status = keep_narrower(group, member, result, entry_id)) != RIDDLE_OK)
            return riddle_group_set_error(group, member, status, error);
    }
    return RIDDLE_OK;
}

riddle_status riddle_list_set_find_binary(const riddle_list_set *set, riddle_entry_type type,
                                          const void *key, uint32_t *entry_id, bool *is_excepted,
                                          riddle_error *error) {
    uint32_t exception_id = RIDDLE_NOT_LISTED;
    riddle_status status = find_binary_in_group(&set->searched, type, key, entry_id, error);
    if (status == RIDDLE_OK && (is_excepted || riddle_is_listed(*entry_id)))
        status = find_binary_in_group(&set->exceptions, type, key, &exception_id, error);
    if (is_excepted)
        *is_excepted = riddle_is_listed(exception_id);
    if (riddle_is_listed(exception_id) && riddle_is_listed(*entry_id)) {
        *entry_id = RIDDLE_NOT_LISTED;
        add_suppressed_count(set, 1);
    }
    return status;
}

/* Appends the entries of `member` that cover `key`, for which it gave `entry_id`, an ID in the
 * group. They include those of the host of a URL or an e-mail address. */
static riddle_status expand_key(const list_group *group, const set_member *member,
                                uint32_t entry_id, span key, riddle_array *covering) {
    riddle_status status = riddle_group_expand_match(group, entry_id, key, true, covering);
    size_t first_index = ARRAY_COUNT(covering, covering_entry);
    if (status == RIDDLE_OK)
        status =
            riddle_list_expand_to_host(member->list, entry_id - member->first_id, key, covering);
    for (size_t i = first_index; i < ARRAY_COUNT(covering, covering_entry); i++)
        ARRAY_ITEMS(covering, covering_entry)[i].entry_id += member->first_id;
    return status;
}

/* Fills `covering` with the entries of all lists that cover `key`, narrowest first. */
static riddle_status find_covering(const list_group *group, riddle_bytes key,
                                   riddle_array *covering, riddle_error *error) {
    for (size_t m = 0; m < get_member_count(group); m++) {
        const set_member *member = &get_members(group)[m];
        /* A list that is prepared only for scans may have no index for whole text keys. */
        if (member->list->kind == RIDDLE_KIND_TEXT && !member->list->finds_text)
            continue;
        uint32_t result;
        riddle_status status = riddle_list_find(member->list, key, &result);
        if (status == RIDDLE_OK && riddle_is_listed(result))
            status = expand_key(group, member, member->first_id + result, span_from_bytes(key),
                                covering);
        if (status != RIDDLE_OK)
            return riddle_group_set_error(group, member, status, error);
    }
    riddle_sort_covering(covering);
    return RIDDLE_OK;
}

riddle_status riddle_list_set_visit_covering(const riddle_list_set *set, riddle_bytes key,
                                             riddle_entry_id_fn *on_entry, void *context,
                                             riddle_error *error) {
    riddle_array covering = {};
    riddle_status status = find_covering(&set->searched, key, &covering, error);
    for (size_t i = 0; i < ARRAY_COUNT(&covering, covering_entry) && status == RIDDLE_OK; i++)
        if (!on_entry(context, ARRAY_ITEMS(&covering, covering_entry)[i].entry_id))
            break;
    array_free(&covering);
    return status;
}

typedef struct {
    const riddle_list_set *set;
    span key;
    riddle_entry_source_fn *on_source;
    void *context;
    const char *list_name;
    bool is_stopped;
} source_visit;

/* An unnamed source, such as that of a version 1 file, gets the base name of its list. */
static bool forward_source(void *context, const riddle_entry_source *source) {
    source_visit *visit = context;
    riddle_entry_source named = *source;
    if (named.name.size == 0) {
        const char *slash = strrchr(visit->list_name, '/');
        named.name = span_to_bytes(span_from_string(slash ? slash + 1 : visit->list_name));
    }
    return visit->on_source(visit->context, &named);
}

static riddle_status visit_entry_sources(source_visit *visit, uint32_t entry_id,
                                         riddle_error *error) {
    const list_group *group = &visit->set->searched;
    riddle_status status = RIDDLE_OK;
    for (uint32_t id = entry_id; id != RIDDLE_NOT_LISTED && status == RIDDLE_OK;
         id = riddle_list_set_get_next_duplicate(visit->set, entry_id, id)) {
        const set_member *member = riddle_group_find_member(group, id);
        visit->list_name = riddle_group_get_name(group, id);
        if (!is_filter(member->list))
            status =
                riddle_list_visit_matching_sources(member->list, id - member->first_id, visit->key,
                                                   forward_source, visit, &visit->is_stopped);
        riddle_group_set_error(group, member, status, error);
    }
    return status;
}

riddle_status riddle_list_set_visit_sources(const riddle_list_set *set, size_t entry_id,
                                            riddle_bytes key, riddle_entry_source_fn *on_source,
                                            void *context, riddle_error *error) {
    const list_group *group = &set->searched;
    if (entry_id >= group->entry_count)
        return riddle_set_status_error(error, RIDDLE_ERROR_ARGUMENT);
    source_visit visit = {set, span_from_bytes(key), on_source, context, nullptr, false};
    riddle_status status = visit_entry_sources(&visit, (uint32_t)entry_id, error);
    if (status != RIDDLE_OK || key.size == 0)
        return status;
    riddle_array covering = {};
    if (set->is_union) {
        status = riddle_union_find_covering(set, riddle_list_set_get_entry_type(set, entry_id),
                                            visit.key, &covering);
        riddle_group_set_error(group, nullptr, status, error);
    } else if (get_member_count(group) > 1) {
        status = find_covering(group, key, &covering, error);
    } else if (get_members(group)->list->kind != RIDDLE_KIND_TEXT) {
        status = expand_key(group, get_members(group), (uint32_t)entry_id, visit.key, &covering);
        riddle_group_set_error(group, get_members(group), status, error);
        riddle_sort_covering(&covering);
    }
    for (size_t i = 0; i < ARRAY_COUNT(&covering, covering_entry) && status == RIDDLE_OK; i++) {
        uint32_t covering_id = ARRAY_ITEMS(&covering, covering_entry)[i].entry_id;
        if (covering_id != entry_id)
            status = visit_entry_sources(&visit, covering_id, error);
    }
    array_free(&covering);
    return status;
}
