/* Looks up keys in the forms that people paste from reports and spreadsheets. */
#include "base/error.h"
#include "feed/indicator.h"
#include "feed/typed_lines.h"
#include "list/list_set.h"
#include "record/padding.h"
#include "riddle/set_loader.h"

enum { BATCH_SIZE = 1024 };

riddle_bytes riddle_normalize_key(void *buffer, riddle_bytes key) {
    return span_to_bytes(riddle_normalize_query(buffer, span_from_bytes(key)));
}

bool riddle_label_needs_comment(riddle_kind kind, riddle_bytes label) {
    return kind != RIDDLE_KIND_TEXT &&
           riddle_label_needs_comment_mark(kind, span_from_bytes(label));
}

typedef struct {
    const riddle_list_set *set;
    bool has_text_kind, has_typed_kind;
    riddle_array buffer;
    riddle_error *error;
} pasted_lookup;

/* Looks up `key`, which gave `*entry_id`, again in its plain form. */
static riddle_status retry_key(pasted_lookup *lookup, riddle_bytes key, uint32_t *entry_id) {
    riddle_bytes plain;
    if (!lookup->has_typed_kind)
        plain = span_to_bytes(trim_padding(span_from_bytes(key)));
    else if (*entry_id == RIDDLE_NOT_LISTED && !lookup->has_text_kind)
        return RIDDLE_OK; /* a typed list has parsed the key */
    else if (array_reserve(&lookup->buffer, key.size))
        plain = riddle_normalize_key(array_data(&lookup->buffer), key);
    else
        return riddle_set_status_error(lookup->error, RIDDLE_ERROR_MEMORY);
    if (plain.size == 0 ||
        (plain.size == key.size &&
         (plain.data == key.data || bytes_equal(plain.data, key.data, key.size))))
        return RIDDLE_OK;
    return riddle_list_set_find_many(lookup->set, &plain, 1, entry_id, nullptr, lookup->error);
}

/* For lists of text. Sets `first_keys` to what to look up first, and returns whether any of those
 * still has padding. If no entry has a blank at an edge, a key that has one is trimmed at once. */
static bool choose_first_keys(const riddle_list_set *set, const riddle_bytes *keys,
                              size_t key_count, riddle_bytes *first_keys) {
    bool may_have_padding = false, trims_blanks = false;
    for (size_t i = 0; i < key_count; i++) {
        span key = span_from_bytes(keys[i]);
        first_keys[i] = keys[i];
        if (is_evidently_trimmed(key))
            continue;
        if (has_blank_edge(key) &&
            (trims_blanks || (trims_blanks = !riddle_list_set_may_have_blank_edges(set)))) {
            span trimmed = riddle_trim_padding(key);
            first_keys[i] = span_to_bytes(is_empty(trimmed) ? key : trimmed);
        } else {
            may_have_padding = true;
        }
    }
    return may_have_padding;
}

riddle_status riddle_list_set_find_pasted(const riddle_list_set *set, const riddle_bytes *keys,
                                          size_t key_count, uint32_t *entry_ids,
                                          riddle_error *error) {
    pasted_lookup lookup = {.set = set, .error = error};
    for (size_t i = 0; i < get_member_count(&set->searched); i++) {
        riddle_kind kind = get_members(&set->searched)[i].list->kind;
        lookup.has_text_kind |= kind_has_type(kind, RIDDLE_TEXT);
        lookup.has_typed_kind |= kind != RIDDLE_KIND_TEXT;
    }
    riddle_status status = RIDDLE_OK;
    for (size_t first = 0; first < key_count && status == RIDDLE_OK; first += BATCH_SIZE) {
        uint32_t suppressed_ids[BATCH_SIZE], *ids = entry_ids + first;
        size_t count = min_size(BATCH_SIZE, key_count - first);
        riddle_bytes first_keys[BATCH_SIZE];
        const riddle_bytes *batch = lookup.has_typed_kind ? keys + first : first_keys;
        bool may_retry =
            lookup.has_typed_kind || choose_first_keys(set, keys + first, count, first_keys);
        status = riddle_list_set_find_many(set, batch, count, ids, suppressed_ids, error);
        for (size_t i = 0; may_retry && i < count && status == RIDDLE_OK; i++)
            if (!riddle_is_listed(ids[i]) && !riddle_is_listed(suppressed_ids[i]))
                status = retry_key(&lookup, batch[i], &ids[i]);
    }
    array_free(&lookup.buffer);
    return status;
}
