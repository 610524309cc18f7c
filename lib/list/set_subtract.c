#include "list/set_subtract.h"

#include <stdlib.h>

#include "list/list_set.h"

enum { BATCH_SIZE = 256 };

/* An exception for one name alone does not cover an entry that has the name's subdomains. */
static riddle_status check_subdomains(const riddle_list *exceptions, const riddle_list_entry *entry,
                                      bool *is_covered) {
    span name = span_from_bytes(entry->text);
    if (entry->type != RIDDLE_DOMAIN || is_one_of(*name.start, "=*") ||
        !(exceptions->store.flags & HAS_SCOPED_DOMAIN))
        return RIDDLE_OK;
    char wildcard[DOMAIN_BUFFER_SIZE] = "=*.";
    size_t prefix_size = strlen(wildcard);
    memcpy(wildcard + prefix_size, name.start, span_size(name));
    uint32_t exception_id;
    riddle_status status = riddle_list_find(
        exceptions, (riddle_bytes){wildcard, prefix_size + span_size(name)}, &exception_id);
    *is_covered = status == RIDDLE_OK && riddle_is_listed(exception_id);
    return status;
}

/* Clears `is_kept[i]` for each of `entries` that `member` covers. */
static riddle_status apply_exception_list(const riddle_list_set *set, const set_member *member,
                                          const riddle_list_entry *entries, size_t count,
                                          bool *is_kept) {
    riddle_bytes keys[BATCH_SIZE] = {};
    uint32_t exception_ids[BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        keys[i] = entries[i].text;
    riddle_status status = riddle_list_find_many(member->list, keys, count, exception_ids);
    for (size_t i = 0; i < count && status == RIDDLE_OK; i++) {
        riddle_entry_type exception_type = RIDDLE_TEXT;
        bool applies = false;
        if (riddle_is_listed(exception_ids[i]))
            status = riddle_list_set_check_exception(set, member->first_id + exception_ids[i],
                                                     span_from_bytes(keys[i]), &exception_type,
                                                     &applies);
        if (applies && status == RIDDLE_OK)
            status = check_subdomains(member->list, &entries[i], &applies);
        is_kept[i] &= !applies || outranks_exception(entries[i].type, exception_type);
    }
    return status;
}

riddle_status riddle_list_add_unexcepted(riddle_list *list, riddle_list *other,
                                         const riddle_list_set *set) {
    size_t entry_count = other->store.entry_count;
    bool *is_kept = malloc(entry_count + 1);
    riddle_list_entry *entries = calloc(BATCH_SIZE, sizeof *entries);
    riddle_status status = is_kept && entries ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
    for (size_t first = 0; first < entry_count && status == RIDDLE_OK; first += BATCH_SIZE) {
        size_t count = min_size(BATCH_SIZE, entry_count - first);
        for (size_t i = 0; i < count && status == RIDDLE_OK; i++) {
            is_kept[first + i] = true;
            status = riddle_list_get(other, first + i, &entries[i]);
        }
        for (size_t m = 0; m < get_member_count(&set->exceptions) && status == RIDDLE_OK; m++)
            status = apply_exception_list(set, &get_members(&set->exceptions)[m], entries, count,
                                          is_kept + first);
    }
    if (status == RIDDLE_OK)
        status = riddle_list_add_selection(list, other, is_kept);
    free(is_kept);
    free(entries);
    return status;
}
