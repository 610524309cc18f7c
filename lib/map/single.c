/* The public calls that take one key. */
#include "map/operations.h"

ALWAYS_INLINE map_key hash_integer_key(const riddle_map *map, uint64_t key) {
    return make_integer_key(key, hash_integer(map, key));
}

ALWAYS_INLINE map_key hash_string_key(const riddle_map *map, riddle_bytes key) {
    return make_string_key(key, riddle_hash_bytes(map->string_key, key));
}

ALWAYS_INLINE bool has_integer_keys(const riddle_map *map) {
    return map->key_type == RIDDLE_KEYS_U64;
}

uint64_t *(riddle_map_find_u64)(const riddle_map *map, uint64_t key) {
    return has_integer_keys(map) ? find_value(map, hash_integer_key(map, key)) : nullptr;
}

uint64_t *riddle_map_find_bytes(const riddle_map *map, riddle_bytes key) {
    return has_integer_keys(map) ? nullptr : find_value(map, hash_string_key(map, key));
}

map_pair *riddle_map_add_pair(riddle_map *map, uint64_t hash, map_pair pair) {
    /* Allocate the node first, so that a failure moves no pair. */
    map_node *node = heap_allocate_object(&map->heap, sizeof *node);
    if (!node)
        return nullptr;
    bool has_capacity = map->count < map->grow_threshold || riddle_map_grow(map);
    map_chain chain = find_chain(map, hash);
    if (!has_capacity || find_empty_slots(*chain.tags)) {
        heap_free_object(&map->heap, node, sizeof *node);
        return has_capacity ? fill_slot(chain, hash, pair) : nullptr;
    }
    node->pair = pair;
    link_node(chain, hash, node);
    return &node->pair;
}

uint64_t *riddle_map_find_or_insert_u64(riddle_map *map, uint64_t key, bool *is_new) {
    return has_integer_keys(map) ? find_or_insert(map, hash_integer_key(map, key), is_new)
                                 : nullptr;
}

uint64_t *riddle_map_find_or_insert_bytes(riddle_map *map, riddle_bytes key, bool *is_new) {
    return has_integer_keys(map) ? nullptr : find_or_insert(map, hash_string_key(map, key), is_new);
}

ALWAYS_INLINE riddle_status insert_key(riddle_map *map, map_key key, uint64_t value) {
    uint64_t *stored = find_or_insert(map, key, nullptr);
    if (!stored)
        return get_insert_error(key);
    *stored = value;
    return RIDDLE_OK;
}

riddle_status riddle_map_insert_u64(riddle_map *map, uint64_t key, uint64_t value) {
    return has_integer_keys(map) ? insert_key(map, hash_integer_key(map, key), value)
                                 : RIDDLE_ERROR_ARGUMENT;
}

riddle_status riddle_map_insert_bytes(riddle_map *map, riddle_bytes key, uint64_t value) {
    return has_integer_keys(map) ? RIDDLE_ERROR_ARGUMENT
                                 : insert_key(map, hash_string_key(map, key), value);
}

/* Unlinks an erased node, or refills an erased slot from the first node. The order of
 * riddle_map_next depends on this. */
static void erase_from_long_chain(riddle_map *map, map_chain chain, map_pair *erased) {
    map_node **link = &chain.bucket->nodes;
    uint64_t tags = *chain.tags & ~OVERFLOW_BITS;
    size_t slot = ((uintptr_t)erased - (uintptr_t)chain.bucket) / sizeof *erased;
    if (slot < MAP_SLOTS) {
        *erased = (*link)->pair;
        tags &= ~(UINT64_C(0xff) << 8 * slot);
        tags |= compute_tag(hash_pair_key(map, *erased)) << 8 * slot;
    } else {
        while (&(*link)->pair != erased)
            link = &(*link)->next;
    }
    map_node *unlinked = *link;
    *link = unlinked->next;
    heap_free_object(&map->heap, unlinked, sizeof *unlinked);
    for (const map_node *node = chain.bucket->nodes; node; node = node->next)
        tags |= riddle_map_get_overflow_bit(hash_pair_key(map, node->pair));
    *chain.tags = tags;
}

ALWAYS_INLINE bool erase_key(riddle_map *map, map_key key) {
    map_chain chain = find_chain(map, key.hash);
    map_pair *pair = find_pair(chain, key);
    if (!pair)
        return false;
    if (key.type == RIDDLE_KEYS_BYTES)
        heap_free_object(&map->heap, pair->record, get_record_size(key.bytes.size));
    if (*chain.tags & OVERFLOW_BITS)
        erase_from_long_chain(map, chain, pair);
    else
        *chain.tags &= ~(UINT64_C(0xff) << 8 * (pair - chain.bucket->pairs));
    map->count--;
    return true;
}

bool riddle_map_erase_u64(riddle_map *map, uint64_t key) {
    return has_integer_keys(map) && erase_key(map, hash_integer_key(map, key));
}

bool riddle_map_erase_bytes(riddle_map *map, riddle_bytes key) {
    return !has_integer_keys(map) && erase_key(map, hash_string_key(map, key));
}

riddle_bytes riddle_map_key_of(const uint64_t *value) {
    const map_record *record = (const map_record *)value;
    return (riddle_bytes){record->bytes, record->size};
}
