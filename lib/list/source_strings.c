/* Interns the strings of a source store: names, labels, and sets of attributes. */
#include "hash/fast_hash.h"
#include "list/source_store.h"

/* A slot of a hash table with linear probing. The strings themselves are not copied into it. */
typedef struct {
    uint32_t hash;
    uint32_t string_id; /* 0 in an empty slot */
} string_slot;

enum { MIN_SLOT_COUNT = 64 };

ALWAYS_INLINE bool is_string(const source_store *sources, uint32_t string_id, riddle_bytes string) {
    if (string_id == 0)
        return false;
    riddle_bytes stored = read_key_bytes(UNCHECKED, &sources->strings, RIDDLE_TEXT, string_id - 1);
    if (stored.size != string.size)
        return false;
    /* Many labels and names have these sizes, for which bytes_equal calls memcmp. */
    const uint8_t *first = stored.data, *second = string.data;
    return string.size >= 4 && string.size < 8
               ? memcmp(first, second, 4) == 0 &&
                     memcmp(first + string.size - 4, second + string.size - 4, 4) == 0
               : bytes_equal(first, second, string.size);
}

/* Doubles the table. The high bits of a hash select its slot, so both tables are accessed in
 * sequence. */
static bool grow_table(source_store *sources) {
    size_t old_count = ARRAY_COUNT(&sources->string_slots, string_slot);
    size_t count = max_size(2 * old_count, MIN_SLOT_COUNT);
    riddle_array grown = {.size = count * sizeof(string_slot)};
    if (!riddle_region_new(&grown.region, grown.size))
        return false;
    string_slot *slots = ARRAY_ITEMS(&grown, string_slot);
    for (size_t i = 0; i < old_count; i++) {
        string_slot slot = ARRAY_ITEMS(&sources->string_slots, string_slot)[i];
        if (!slot.string_id)
            continue;
        size_t index = slot.hash * count >> 32;
        while (slots[index].string_id)
            index = (index + 1) & (count - 1);
        slots[index] = slot;
    }
    array_free(&sources->string_slots);
    sources->string_slots = grown;
    return true;
}

static riddle_status append_string(source_store *sources, riddle_bytes string,
                                   uint32_t *string_id) {
    riddle_status status = riddle_partition_append(&sources->strings, RIDDLE_TEXT, string, false);
    *string_id = status == RIDDLE_OK ? (uint32_t)++sources->strings.entry_count : 0;
    return status;
}

riddle_status riddle_sources_intern(source_store *sources, riddle_bytes string,
                                    uint32_t *string_id) {
    *string_id = 0;
    if (string.size == 0 || string.size > RIDDLE_MAX_ENTRY_SIZE)
        return string.size ? RIDDLE_ERROR_ENTRY_TOO_LONG : RIDDLE_OK;
    if (2 * sources->used_slot_count >= ARRAY_COUNT(&sources->string_slots, string_slot) &&
        !grow_table(sources))
        return RIDDLE_ERROR_MEMORY;
    string_slot *slots = ARRAY_ITEMS(&sources->string_slots, string_slot);
    size_t count = ARRAY_COUNT(&sources->string_slots, string_slot);
    uint32_t hash = (uint32_t)(compute_fast_hash(sources->hash_key, string) >> 32);
    size_t index = hash * count >> 32;
    for (; slots[index].string_id; index = (index + 1) & (count - 1))
        if (slots[index].hash == hash && is_string(sources, slots[index].string_id, string)) {
            *string_id = sources->last_string_id = slots[index].string_id;
            return RIDDLE_OK;
        }
    riddle_status status = append_string(sources, string, string_id);
    slots[index] = (string_slot){hash, sources->last_string_id = *string_id};
    sources->used_slot_count += status == RIDDLE_OK;
    return status;
}

/* Keeps `*string_id` if it already is the ID of `string`. */
ALWAYS_INLINE riddle_status intern_unless_equal(source_store *sources, riddle_bytes string,
                                                uint32_t *string_id) {
    return is_string(sources, *string_id, string)
               ? RIDDLE_OK
               : riddle_sources_intern(sources, string, string_id);
}

/* Most values occur under one name only. The first set of a value alone is therefore found by that
 * value's ID, and never enters the hash table. */
riddle_status riddle_sources_intern_single_attribute(source_store *sources, riddle_bytes name,
                                                     uint32_t value_id, uint32_t *attributes_id) {
    *attributes_id = 0;
    riddle_status status = intern_unless_equal(sources, name, &sources->single_name_id);
    if (status != RIDDLE_OK)
        return status;
    const uint32_t ids[2] = {sources->single_name_id, value_id};
    riddle_array *sets = &sources->single_attribute_sets;
    if (!array_reserve(sets, (ids[1] + (size_t)1) * sizeof(uint32_t)))
        return RIDDLE_ERROR_MEMORY;
    uint32_t *first_id = ARRAY_ITEMS(sets, uint32_t) + ids[1];
    riddle_bytes set = {ids, 2 * sizeof *ids};
    if (!*first_id && (status = append_string(sources, set, first_id)) != RIDDLE_OK)
        return status;
    *attributes_id = *first_id;
    riddle_bytes first = read_key_bytes(UNCHECKED, &sources->strings, RIDDLE_TEXT, *first_id - 1);
    return memcmp(first.data, &ids[0], sizeof ids[0]) == 0
               ? RIDDLE_OK
               : riddle_sources_intern(sources, set, attributes_id);
}

riddle_status riddle_sources_intern_attributes(source_store *sources,
                                               const riddle_attribute *attributes,
                                               size_t attribute_count, uint32_t *attributes_id) {
    *attributes_id = 0;
    if (attribute_count == 0)
        return RIDDLE_OK;
    size_t size = attribute_count * 2 * sizeof(uint32_t);
    uint32_t *ids = (uint32_t *)array_reserve(&sources->attribute_ids, size);
    if (!ids)
        return RIDDLE_ERROR_MEMORY;
    ids[1] = sources->last_string_id;
    for (size_t i = 0; i < attribute_count; i++) {
        riddle_status status = intern_unless_equal(sources, attributes[i].name, &ids[2 * i]);
        if (status == RIDDLE_OK)
            status = intern_unless_equal(sources, attributes[i].value, &ids[2 * i + 1]);
        if (status != RIDDLE_OK)
            return status;
    }
    return attribute_count == 1
               ? riddle_sources_intern_single_attribute(sources, attributes->name, ids[1],
                                                        attributes_id)
               : riddle_sources_intern(sources, (riddle_bytes){ids, size}, attributes_id);
}

void riddle_sources_end_interning(source_store *sources) {
    array_free(&sources->string_slots);
    array_free(&sources->attribute_ids);
    array_free(&sources->single_attribute_sets);
    sources->used_slot_count = 0;
}
