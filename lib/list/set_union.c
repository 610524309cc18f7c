#include "list/set_union.h"

#include <stdlib.h>

#include "list/prepare.h"
#include "list/probe_batch.h"

/* A pair of IDs, which sorts by the first and then by the second. */
typedef uint64_t id_pair;

static id_pair make_pair(uint32_t first_id, uint32_t second_id) {
    return (uint64_t)first_id << 32 | second_id;
}

static int compare_pairs(const void *first, const void *second) {
    id_pair a = *(const id_pair *)first, b = *(const id_pair *)second;
    return (a > b) - (a < b);
}

static void sort_pairs(riddle_array *pairs) {
    if (pairs->size)
        qsort(array_data(pairs), ARRAY_COUNT(pairs, id_pair), sizeof(id_pair), compare_pairs);
}

/* The least second ID from `min_second_id` on that `first_id` has, or RIDDLE_NOT_LISTED. */
static uint32_t find_second_id(const riddle_array *sorted, uint32_t first_id,
                               uint32_t min_second_id) {
    const id_pair *pairs = ARRAY_ITEMS(sorted, id_pair);
    size_t count = ARRAY_COUNT(sorted, id_pair), low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pairs[middle] < make_pair(first_id, min_second_id))
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && pairs[low] >> 32 == first_id ? (uint32_t)pairs[low] : RIDDLE_NOT_LISTED;
}

/* Sets `*entry_id` to the entry of `list` that is the same range as `key`, if there is one. */
static riddle_status find_equal_range(const riddle_list *list, const list_key *key,
                                      uint32_t *entry_id) {
    /* An entry that its source's own exceptions hide is still equal to another. */
    riddle_list unexcepted = *list;
    unexcepted.exceptions = nullptr;
    riddle_array covering = {};
    riddle_status status = riddle_list_find_covering(&unexcepted, key, &covering);
    riddle_sort_covering(&covering);
    const covering_entry *narrowest = ARRAY_ITEMS(&covering, covering_entry);
    if (covering.size && narrowest->breadth == get_key_breadth(key))
        *entry_id = narrowest->entry_id;
    array_free(&covering);
    return status;
}

/* Looks up the entries of `store` from `first_id` on, as many as `batch` holds. */
static void find_equal_entries(probe_batch *batch, const entry_store *store, size_t first_id) {
    batch->query_count = batch->probe_count = 0;
    for (size_t id = first_id; id < store->entry_count && !is_batch_full(batch); id++) {
        list_key key =
            riddle_store_read_entry(&(section_reader){}, store, id, get_key_buffer(batch)).key;
        uint32_t result = RIDDLE_NOT_LISTED;
        if (!is_address_type(key.type))
            add_probe(batch, key.type, key.bytes);
        else if (batch->status == RIDDLE_OK)
            batch->status = find_equal_range(batch->list, &key, &result);
        finish_query(batch, result);
    }
    riddle_resolve_probes(batch);
}

/* Appends a pair of the higher and the lower ID for each entry that both lists have. */
static riddle_status pair_equal_entries(const set_member *smaller, const set_member *larger,
                                        riddle_array *pairs) {
    const entry_store *store = &smaller->list->store;
    probe_batch batch;
    init_probe_batch(&batch, larger->list);
    batch.status = riddle_list_build_key_indexes((riddle_list *)larger->list, true);
    for (size_t first = 0; first < store->entry_count && batch.status == RIDDLE_OK;
         first += batch.query_count) {
        find_equal_entries(&batch, store, first);
        for (size_t i = 0; i < batch.query_count && batch.status == RIDDLE_OK; i++) {
            if (!riddle_is_listed(batch.results[i]))
                continue;
            uint32_t id = smaller->first_id + (uint32_t)(first + i);
            uint32_t equal_id = larger->first_id + batch.results[i];
            if (!ARRAY_PUSH(pairs, id_pair,
                            id > equal_id ? make_pair(id, equal_id) : make_pair(equal_id, id)))
                batch.status = RIDDLE_ERROR_MEMORY;
        }
    }
    destroy_probe_batch(&batch);
    return batch.status;
}

static bool is_repeat_in_own_list(const riddle_list_set *set, uint32_t entry_id) {
    const set_member *member = riddle_group_find_member(&set->searched, entry_id);
    riddle_list_entry entry;
    return riddle_list_get(member->list, entry_id - member->first_id, &entry) == RIDDLE_OK &&
           entry.is_repeat;
}

riddle_status riddle_list_set_unite(riddle_list_set *set) {
    const set_member *members = get_members(&set->searched);
    riddle_status status = RIDDLE_OK;
    set->is_union = true;
    for (const set_member *later = members; later < members + get_member_count(&set->searched);
         later++)
        for (const set_member *earlier = members; earlier < later && status == RIDDLE_OK; earlier++)
            status = earlier->list->store.entry_count < later->list->store.entry_count
                         ? pair_equal_entries(earlier, later, &set->originals)
                         : pair_equal_entries(later, earlier, &set->originals);
    if (status != RIDDLE_OK || set->originals.size == 0)
        return status;
    if (!(set->paired_bitmap =
              calloc(div_round_up(set->searched.entry_count, 64), sizeof(uint64_t))))
        return RIDDLE_ERROR_MEMORY;
    sort_pairs(&set->originals);
    const id_pair *pairs = ARRAY_ITEMS(&set->originals, id_pair);
    for (size_t i = 0; i < ARRAY_COUNT(&set->originals, id_pair) && status == RIDDLE_OK; i++) {
        uint32_t duplicate_id = (uint32_t)(pairs[i] >> 32), original_id = (uint32_t)pairs[i];
        set->paired_bitmap[duplicate_id / 64] |= UINT64_C(1) << duplicate_id % 64;
        set->paired_bitmap[original_id / 64] |= UINT64_C(1) << original_id % 64;
        /* Of several equal entries, the first is the original. A list has already given the sources
         * of its repeated entries to the first of them. */
        if ((i == 0 || pairs[i - 1] >> 32 != duplicate_id) &&
            !is_repeat_in_own_list(set, duplicate_id) &&
            !ARRAY_PUSH(&set->duplicates, id_pair, make_pair(original_id, duplicate_id)))
            status = RIDDLE_ERROR_MEMORY;
    }
    sort_pairs(&set->duplicates);
    return status;
}

uint32_t riddle_list_set_get_original(const riddle_list_set *set, uint32_t entry_id) {
    if (!is_paired(set, entry_id))
        return entry_id;
    uint32_t original_id = find_second_id(&set->originals, entry_id, 0);
    return original_id == RIDDLE_NOT_LISTED ? entry_id : original_id;
}

uint32_t riddle_list_set_get_next_duplicate(const riddle_list_set *set, uint32_t original_id,
                                            uint32_t previous_id) {
    return is_paired(set, original_id)
               ? find_second_id(&set->duplicates, original_id, previous_id + 1)
               : RIDDLE_NOT_LISTED;
}

void riddle_list_set_normalize_covering(const riddle_list_set *set, riddle_array *covering) {
    covering_entry *entries = ARRAY_ITEMS(covering, covering_entry);
    size_t count = ARRAY_COUNT(covering, covering_entry), distinct_count = 0;
    for (size_t i = 0; i < count; i++)
        entries[i].entry_id = riddle_list_set_get_original(set, entries[i].entry_id);
    riddle_sort_covering(covering);
    for (size_t i = 0; i < count; i++)
        if (distinct_count == 0 || entries[i].entry_id != entries[distinct_count - 1].entry_id)
            entries[distinct_count++] = entries[i];
    covering->size = distinct_count * sizeof *entries;
}

/* Appends the entries of all lists that cover `key`, narrowest first. */
static riddle_status append_covering(const riddle_list_set *set, const list_key *key,
                                     riddle_array *covering) {
    riddle_array found = {};
    riddle_status status = RIDDLE_OK;
    for (size_t m = 0; m < get_member_count(&set->searched) && status == RIDDLE_OK; m++) {
        const set_member *member = &get_members(&set->searched)[m];
        size_t first_new = ARRAY_COUNT(&found, covering_entry);
        status = riddle_list_find_covering(member->list, key, &found);
        for (size_t i = first_new; i < ARRAY_COUNT(&found, covering_entry); i++)
            ARRAY_ITEMS(&found, covering_entry)[i].entry_id += member->first_id;
    }
    riddle_list_set_normalize_covering(set, &found);
    if (status == RIDDLE_OK && found.size &&
        !array_append(covering, array_data(&found), found.size))
        status = RIDDLE_ERROR_MEMORY;
    array_free(&found);
    return status;
}

riddle_status riddle_union_find_covering(const riddle_list_set *set, riddle_entry_type type,
                                         span text, riddle_array *covering) {
    uint8_t buffer[KEY_BUFFER_SIZE];
    list_key key;
    riddle_status status = RIDDLE_OK;
    bool can_nest = type == RIDDLE_DOMAIN || type == RIDDLE_URL || is_address_type(type);
    if (can_nest && riddle_parse_matched_key(type, text, &key, buffer))
        status = append_covering(set, &key, covering);
    if (status == RIDDLE_OK && (type == RIDDLE_URL || type == RIDDLE_EMAIL) &&
        riddle_parse_host(text, &key, buffer))
        status = append_covering(set, &key, covering);
    return status;
}
