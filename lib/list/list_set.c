/* Builds a list set, and maps its entry IDs to those of its lists. */
#include "list/list_set.h"

#include <assert.h>
#include <stdlib.h>

#include "base/error.h"
#include "list/entry.h"
#include "list/index/text_matcher.h"
#include "match/stored_index.h"
#include "text/url.h"

riddle_status riddle_list_set_new(riddle_list_set **set) {
    return (*set = calloc(1, sizeof **set)) ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

static void destroy_group(list_group *group, bool owns_lists) {
    for (size_t i = 0; owns_lists && i < get_member_count(group); i++)
        riddle_list_free((riddle_list *)get_members(group)[i].list);
    for (size_t i = 0; i < ARRAY_COUNT(&group->names, entry_range_name); i++)
        free(ARRAY_ITEMS(&group->names, entry_range_name)[i].name);
    array_free(&group->members);
    array_free(&group->names);
}

void riddle_list_set_free(riddle_list_set *set) {
    if (!set)
        return;
    destroy_group(&set->searched, !set->borrows_lists);
    destroy_group(&set->exceptions, !set->borrows_lists);
    riddle_public_suffixes_free(set->public_suffixes);
    array_free(&set->originals);
    array_free(&set->duplicates);
    free(set->paired_bitmap);
    free(set);
}

static riddle_status add_name(list_group *group, size_t first_id, const char *name) {
    char *copy = strdup(name ? name : "");
    if (copy && ARRAY_PUSH(&group->names, entry_range_name, {copy, first_id}))
        return RIDDLE_OK;
    free(copy);
    return RIDDLE_ERROR_MEMORY;
}

/* `status` is that of the caller's own checks. */
static riddle_status add_member(const riddle_list_set *set, list_group *group, riddle_list *list,
                                const char *name, riddle_status status) {
    size_t id_count = is_filter(list) ? 1 : list->store.entry_count;
    if (list->stage != STAGE_PREPARED)
        status = RIDDLE_ERROR_ARGUMENT;
    else if (group->entry_count + id_count >= RIDDLE_NOT_OF_KIND)
        status = RIDDLE_ERROR_LIST_TOO_LARGE;
    if (status == RIDDLE_OK)
        status = add_name(group, group->entry_count, name);
    if (status == RIDDLE_OK &&
        !ARRAY_PUSH(&group->members, set_member, {list, (uint32_t)group->entry_count}))
        status = RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK)
        group->entry_count += id_count;
    else if (!set->borrows_lists)
        riddle_list_free(list);
    return status;
}

static size_t get_max_match_size(const riddle_list *list) {
    return list->index.matcher ? riddle_matcher_get_max_match_size(list->index.matcher) : 0;
}

static const byte_set *get_text_alphabet(riddle_list *list) {
    return &riddle_get_text_entries(&list->index, &list->store)->alphabet;
}

riddle_status riddle_list_set_add(riddle_list_set *set, riddle_list *list, const char *name) {
    set->kind = get_member_count(&set->searched) == 0 || set->kind == list->kind
                    ? list->kind
                    : RIDDLE_KIND_MIXED;
    set->blank_edges = BLANK_EDGES_UNKNOWN;
    set->may_span_lines |= list->index.matcher && (byte_set_has(get_text_alphabet(list), '\n') ||
                                                   byte_set_has(get_text_alphabet(list), '\0'));
    set->max_text_match_size = max_size(set->max_text_match_size, get_max_match_size(list));
    return add_member(set, &set->searched, list, name, RIDDLE_OK);
}

static void add_text_exception_bytes(riddle_list_set *set, riddle_list *list) {
    const byte_set *alphabet = get_text_alphabet(list);
    for (unsigned byte = 0; byte < COUNT_OF(set->is_text_exception_byte); byte++) {
        bool may_have_case = byte >= 0x80 || (uint8_t)(to_lower((uint8_t)byte) - 'a') < 26;
        set->is_text_exception_byte[byte] |=
            byte_set_has(alphabet, (uint8_t)byte) || (list->index.folding && may_have_case);
    }
}

riddle_status riddle_list_set_add_exceptions(riddle_list_set *set, riddle_list *list,
                                             const char *name) {
    riddle_status status = is_filter(list) ? RIDDLE_ERROR_FILTER : RIDDLE_OK;
    bool covers_subdomains = has_type(list, RIDDLE_DOMAIN) || has_type(list, RIDDLE_URL);
    if (status == RIDDLE_OK && covers_subdomains && !set->public_suffixes)
        status = riddle_public_suffixes_load(&set->public_suffixes);
    set->has_typed_exceptions |=
        list->store.entry_count > get_type_count(&list->store, RIDDLE_TEXT);
    set->max_text_exception_size = max_size(set->max_text_exception_size, get_max_match_size(list));
    if (list->index.matcher)
        add_text_exception_bytes(set, list);
    return add_member(set, &set->exceptions, list, name, status);
}

riddle_status riddle_list_set_name_entries(riddle_list_set *set, size_t first_entry_id,
                                           const char *name) {
    list_group *group = &set->searched;
    if (get_member_count(group) == 0)
        return RIDDLE_ERROR_ARGUMENT;
    size_t first_id = get_members(group)[get_member_count(group) - 1].first_id + first_entry_id;
    const entry_range_name *last = ARRAY_ITEMS(&group->names, entry_range_name) +
                                   ARRAY_COUNT(&group->names, entry_range_name) - 1;
    return first_id >= last->first_id && first_id <= group->entry_count
               ? add_name(group, first_id, name)
               : RIDDLE_ERROR_ARGUMENT;
}

const set_member *riddle_group_find_member(const list_group *group, size_t entry_id) {
    assert(entry_id < group->entry_count);
    const set_member *member = get_members(group) + get_member_count(group) - 1;
    while (member->first_id > entry_id)
        member--;
    return member;
}

const char *riddle_group_get_name(const list_group *group, size_t entry_id) {
    const entry_range_name *names = ARRAY_ITEMS(&group->names, entry_range_name);
    size_t low = 0, high = ARRAY_COUNT(&group->names, entry_range_name);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (names[middle].first_id <= entry_id)
            low = middle;
        else
            high = middle;
    }
    return names[low].name;
}

riddle_status riddle_group_set_error(const list_group *group, const set_member *member,
                                     riddle_status status, riddle_error *error) {
    if (status != RIDDLE_OK) {
        riddle_set_status_error(error, status);
        if (member)
            riddle_set_error_location(error, riddle_group_get_name(group, member->first_id), 0);
    }
    return status;
}

riddle_status riddle_group_expand_match(const list_group *group, uint32_t entry_id, span text,
                                        bool includes_wider, riddle_array *covering) {
    const set_member *member = riddle_group_find_member(group, entry_id);
    size_t first_new = ARRAY_COUNT(covering, covering_entry);
    covering_entry entry = {.entry_id = entry_id - member->first_id};
    riddle_status status =
        includes_wider ? riddle_list_expand_match(member->list, entry.entry_id, text, covering)
                       : riddle_list_get_breadth(member->list, entry.entry_id, &entry.breadth);
    if (!includes_wider && !array_append(covering, &entry, sizeof entry))
        return RIDDLE_ERROR_MEMORY;
    for (size_t i = first_new; i < ARRAY_COUNT(covering, covering_entry); i++)
        ARRAY_ITEMS(covering, covering_entry)[i].entry_id += member->first_id;
    return status;
}

/* `key` is a domain or a URL. */
static span get_host(const list_key *key) {
    span text = span_from_bytes(key->bytes);
    return key->type == RIDDLE_URL ? riddle_split_url(text).host : get_domain_name(text);
}

riddle_status riddle_list_set_check_exception(const riddle_list_set *set, uint32_t exception_id,
                                              span text, riddle_entry_type *type, bool *applies) {
    const set_member *member = riddle_group_find_member(&set->exceptions, exception_id);
    *applies = true;
    section_reader reader = make_reader(member->list);
    uint8_t buffer[KEY_BUFFER_SIZE];
    list_key key, exception = riddle_store_read_entry(&reader, &member->list->store,
                                                      exception_id - member->first_id, buffer)
                                  .key;
    *type = exception.type;
    if (exception.type == RIDDLE_DOMAIN || exception.type == RIDDLE_URL) {
        size_t host_size = span_size(get_host(&exception)); /* before `buffer` is reused */
        if (riddle_parse_matched_key(exception.type, text, &key, buffer))
            *applies =
                !riddle_crosses_public_suffix(set->public_suffixes, get_host(&key), host_size);
    }
    return get_reader_status(member->list, &reader);
}

riddle_list_set_info riddle_list_set_describe(const riddle_list_set *set) {
    const list_group *group = &set->searched;
    riddle_list_set_info info = {.kind = set->kind,
                                 .has_exceptions = get_member_count(&set->exceptions) != 0,
                                 .entry_count = group->entry_count,
                                 .first_empty_entry_id = SIZE_MAX,
                                 .max_text_match_size = set->max_text_match_size,
                                 .max_text_exception_size = set->max_text_exception_size};
    for (size_t i = 0; i < get_member_count(group); i++) {
        const set_member *member = &get_members(group)[i];
        const riddle_list *list = member->list;
        info.is_utf8 |= (bool)list->index.charset.unicode;
        size_t empty_id = riddle_list_find_first_empty(list);
        if (empty_id != SIZE_MAX && info.first_empty_entry_id == SIZE_MAX)
            info.first_empty_entry_id = member->first_id + empty_id;
        info.has_labels |= (bool)(list->store.flags & HAS_LABELS);
        if (list->filter.rate > info.filter_rate) {
            info.filter_name = riddle_group_get_name(group, member->first_id);
            info.filter_rate = list->filter.rate;
        }
        if (is_filter(list) && has_type(list, RIDDLE_TEXT))
            info.text_filter_name = riddle_group_get_name(group, member->first_id);
    }
    return info;
}

riddle_list *riddle_list_set_get_list(const riddle_list_set *set, size_t index) {
    return index < get_member_count(&set->searched)
               ? (riddle_list *)get_members(&set->searched)[index].list
               : nullptr;
}

static uint64_t count_in_group(const list_group *group, riddle_entry_type type) {
    uint64_t count = 0;
    for (size_t i = 0; type < RIDDLE_ENTRY_TYPES && i < get_member_count(group); i++)
        count += get_type_count(&get_members(group)[i].list->store, type);
    return count;
}

uint64_t riddle_list_set_count_entries(const riddle_list_set *set, riddle_entry_type type) {
    return count_in_group(&set->searched, type);
}

uint64_t riddle_list_set_count_exceptions(const riddle_list_set *set, riddle_entry_type type) {
    return count_in_group(&set->exceptions, type);
}

uint64_t riddle_list_set_count_suppressed(const riddle_list_set *set) {
    return atomic_load_explicit(&set->suppressed_count, memory_order_relaxed);
}

static bool may_have_blank_edges(const riddle_list *list) {
    if (is_filter(list) || list->is_unverified)
        return true;
    const partition *text = &list->store.partitions[RIDDLE_TEXT];
    for (size_t row = 0; row < get_row_count(text); row++)
        if (has_blank_edge(span_from_bytes(read_key_bytes(UNCHECKED, text, RIDDLE_TEXT, row))))
            return true;
    return false;
}

bool riddle_list_set_may_have_blank_edges(const riddle_list_set *set) {
    blank_edges result = set->blank_edges;
    if (result == BLANK_EDGES_UNKNOWN) {
        result = BLANK_EDGES_NONE;
        for (size_t i = 0; i < get_member_count(&set->searched); i++)
            if (may_have_blank_edges(get_members(&set->searched)[i].list))
                result = BLANK_EDGES_POSSIBLE;
        ((riddle_list_set *)set)->blank_edges = result;
    }
    return result == BLANK_EDGES_POSSIBLE;
}

riddle_entry_type riddle_list_set_get_entry_type(const riddle_list_set *set, size_t entry_id) {
    const set_member *member = riddle_group_find_member(&set->searched, entry_id);
    const riddle_list *list = member->list;
    if (list->kind == RIDDLE_KIND_TEXT || is_filter(list)) {
        riddle_entry_type type = RIDDLE_TEXT;
        while (type + 1 < RIDDLE_ENTRY_TYPES && !has_type(list, type))
            type++;
        return type;
    }
    section_reader reader = make_reader(list);
    uint8_t buffer[DOMAIN_BUFFER_SIZE];
    return riddle_store_read_entry(&reader, &list->store, entry_id - member->first_id, buffer)
        .key.type;
}

bool riddle_list_set_is_text_entry(const riddle_list_set *set, size_t entry_id) {
    if (entry_id >= set->searched.entry_count)
        return false;
    riddle_entry_type type = riddle_list_set_get_entry_type(set, entry_id);
    return type == RIDDLE_TEXT || is_pattern_kind(entry_types[type].kind);
}
