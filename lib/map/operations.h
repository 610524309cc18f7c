/* Lookup and insert for both key types. Callers pass the key type as a constant, so the compiler
 * removes the code for the other type. */
#ifndef RIDDLE_MAP_OPERATIONS_H
#define RIDDLE_MAP_OPERATIONS_H

#include "base/copy.h"
#include "map/table.h"

typedef struct {
    riddle_key_type type;
    uint64_t hash;
    uint64_t word; /* the value of map_pair.word */
    riddle_bytes bytes;
    bool is_prefetched;
} map_key;

ALWAYS_INLINE map_key make_integer_key(uint64_t key, uint64_t hash) {
    return (map_key){RIDDLE_KEYS_U64, hash, key, {}, false};
}

ALWAYS_INLINE map_key make_string_key(riddle_bytes key, uint64_t hash) {
    return (map_key){RIDDLE_KEYS_BYTES, hash, hash, key, false};
}

ALWAYS_INLINE size_t get_record_size(size_t key_size) {
    return offsetof(map_record, bytes) + key_size;
}

ALWAYS_INLINE uint64_t *get_value(map_pair *pair, riddle_key_type type) {
    return type == RIDDLE_KEYS_U64 ? &pair->value : &pair->record->value;
}

ALWAYS_INLINE bool record_has_key(const map_record *record, riddle_bytes key) {
    return record->size == key.size && bytes_equal(record->bytes, key.data, key.size);
}

ALWAYS_INLINE bool pair_has_key(const map_pair *pair, map_key key) {
    return pair->word == key.word &&
           (key.type == RIDDLE_KEYS_U64 || record_has_key(pair->record, key.bytes));
}

ALWAYS_INLINE map_pair *find_pair(map_chain chain, map_key key) {
    uint64_t tags = *chain.tags, slots = riddle_map_match_tag(tags, key.hash);
    if (slots) {
        /* If most lookups hit, speculation reaches this branch before the tags are loaded. */
        if (!key.is_prefetched) {
            __builtin_prefetch(chain.bucket);
            __builtin_prefetch(&chain.bucket->nodes);
        }
        do {
            map_pair *pair = &chain.bucket->pairs[count_trailing_zeros(slots)];
            if (__builtin_expect(pair_has_key(pair, key), 1))
                return pair;
        } while (slots &= slots - 1);
    }
    if (__builtin_expect(!(tags & riddle_map_get_overflow_bit(key.hash)), 1))
        return nullptr;
    for (map_node *node = chain.bucket->nodes; node; node = node->next)
        if (pair_has_key(&node->pair, key))
            return &node->pair;
    return nullptr;
}

ALWAYS_INLINE uint64_t *find_value(const riddle_map *map, map_key key) {
    map_pair *pair = find_pair(find_chain(map, key.hash), key);
    return pair ? get_value(pair, key.type) : nullptr;
}

/* The slow path of an insert: the table must grow, or the chain needs an overflow node. Returns
 * nullptr if memory is exhausted. */
map_pair *riddle_map_add_pair(riddle_map *map, uint64_t hash, map_pair pair);

ALWAYS_INLINE bool is_key_size_valid(riddle_bytes key) {
    return key.size <= UINT32_MAX;
}

ALWAYS_INLINE uint64_t *add_key(riddle_map *map, map_chain chain, map_key key) {
    map_pair pair = {.word = key.word};
    if (key.type == RIDDLE_KEYS_BYTES) {
        pair.record = is_key_size_valid(key.bytes)
                          ? heap_allocate_object(&map->heap, get_record_size(key.bytes.size))
                          : nullptr;
        if (!pair.record)
            return nullptr;
        pair.record->value = 0;
        pair.record->size = (uint32_t)key.bytes.size;
        copy_short_bytes(pair.record->bytes, key.bytes.data, key.bytes.size);
    }
    map_pair *added =
        __builtin_expect(map->count < map->grow_threshold && find_empty_slots(*chain.tags), 1)
            ? fill_slot(chain, key.hash, pair)
            : riddle_map_add_pair(map, key.hash, pair);
    if (!added) {
        if (key.type == RIDDLE_KEYS_BYTES)
            heap_free_object(&map->heap, pair.record, get_record_size(key.bytes.size));
        return nullptr;
    }
    map->count++;
    return key.type == RIDDLE_KEYS_U64 ? &added->value : &pair.record->value;
}

ALWAYS_INLINE uint64_t *find_or_insert(riddle_map *map, map_key key, bool *is_new) {
    map_chain chain = find_chain(map, key.hash);
    map_pair *pair = find_pair(chain, key);
    uint64_t *value = pair ? get_value(pair, key.type) : add_key(map, chain, key);
    if (is_new)
        *is_new = !pair && value;
    return value;
}

ALWAYS_INLINE riddle_status get_insert_error(map_key key) {
    return is_key_size_valid(key.bytes) ? RIDDLE_ERROR_MEMORY : RIDDLE_ERROR_ARGUMENT;
}

#endif
