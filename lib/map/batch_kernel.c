/* Batched inserts, and lookups of strings. Each stage runs over a group of keys, and prefetches
 * what the next one reads:
 *
 * hash and prefetch the tags -> prefetch the slot -> prefetch the record or node -> resolve */
#include "base/simd.h"
#include "hash/keyed.h"
#include "map/batch.h"
#include "map/operations.h"

enum { GROUP_SIZE = 64, KEY_LOOKAHEAD = 16 };

typedef struct {
    riddle_map *map;
    map_batch batch; /* a copy, so that stores to the map cannot alias it */
    riddle_key_type type;
    bool is_insert;
    size_t max_key_size; /* so far */
} batch_state;

ALWAYS_INLINE uint64_t hash_batch_key(batch_state *state, size_t index) {
    if (state->type == RIDDLE_KEYS_U64)
        return hash_integer(state->map, state->batch.integers[index]);
    __builtin_prefetch(
        state->batch.strings[min_size(index + KEY_LOOKAHEAD, state->batch.count - 1)].data);
    riddle_bytes key = state->batch.strings[index];
    state->max_key_size = max_size(state->max_key_size, key.size);
    /* While all keys are short, as IPv4 addresses are, the branch on the size is predictable. */
    return state->max_key_size <= 16 ? riddle_hash_bytes(state->map->string_key, key)
                                     : hash_batched_bytes(state->map->string_key, key);
}

ALWAYS_INLINE map_key get_batch_key(const batch_state *state, size_t index, uint64_t hash) {
    map_key key = state->type == RIDDLE_KEYS_U64
                      ? make_integer_key(state->batch.integers[index], hash)
                      : make_string_key(state->batch.strings[index], hash);
    key.is_prefetched = true;
    return key;
}

ALWAYS_INLINE uint64_t prefetch_tags(batch_state *state, size_t index) {
    uint64_t hash = hash_batch_key(state, index);
    __builtin_prefetch(find_chain(state->map, hash).tags);
    return hash;
}

/* Returns the result of select_pair. For a key that is probably new, prefetches its future slot. */
ALWAYS_INLINE const map_pair *prefetch_slot(const batch_state *state, uint64_t hash) {
    map_chain chain = find_chain(state->map, hash);
    const map_pair *pair = select_pair(chain, hash), *target = pair;
    if (state->is_insert) {
        const map_pair *empty =
            chain.bucket->pairs + get_first_slot(find_empty_slots(*chain.tags) | UINT64_C(1) << 63);
        target = __builtin_expect_with_probability(pair == &absent_pair, 1, 0.5) ? empty : pair;
    }
    __builtin_prefetch(target);
    return pair;
}

/* Returns the record that probably has the key, or nullptr. Unlike a pair, no insert moves it. */
ALWAYS_INLINE map_record *get_likely_record(const batch_state *state, const map_pair *pair,
                                            uint64_t hash) {
    if (!is_other_pair(pair, hash))
        return pair->record;
    __builtin_prefetch(get_first_node(find_chain(state->map, hash)));
    return nullptr;
}

ALWAYS_INLINE void prefetch_record(const map_record *record) {
    /* A prefetch of an unmapped address would walk the page tables each time. */
    const char *target = __builtin_expect_with_probability(record != nullptr, 1, 0.5)
                             ? (const char *)record
                             : (const char *)&absent_pair;
    __builtin_prefetch(target);
    __builtin_prefetch(target + get_record_size(24));
}

ALWAYS_INLINE void store_result(batch_state *state, size_t index, const uint64_t *value) {
    if (state->batch.found_values)
        state->batch.found_values[index] = value ? *value : 0;
    if (state->batch.found)
        state->batch.found[index] = value;
    state->batch.found_count += value != nullptr;
}

/* `record` is nullptr, or has the key's hash. Returns false, and sets the batch's status, if an
 * insert fails. */
ALWAYS_INLINE bool resolve_key(batch_state *state, size_t index, uint64_t hash,
                               map_record *record) {
    map_key key = get_batch_key(state, index, hash);
    bool is_new = false;
    uint64_t *value = record && record_has_key(record, key.bytes) ? &record->value
                      : state->is_insert ? find_or_insert(state->map, key, &is_new)
                                         : find_value(state->map, key);
    if (!state->is_insert)
        store_result(state, index, value);
    else if (!value)
        state->batch.status = get_insert_error(key);
    else if (state->batch.update)
        state->batch.update(state->batch.context, index, value, is_new);
    else
        *value = state->batch.new_values[index];
    return !state->is_insert || value;
}

typedef struct {
    size_t first, size;
    uint64_t hashes[GROUP_SIZE];
    map_record *records[GROUP_SIZE];
} key_group;

/* Processes the keys from index `first` on. Three groups are under way. Each loop mixes two stages,
 * so that prefetches are issued no faster than memory can serve them. */
ALWAYS_INLINE void run_stages(batch_state *state, size_t first) {
    key_group groups[3], *hashed = groups, *selected = groups + 1, *resolved = groups + 2;
    bool has_records = state->type == RIDDLE_KEYS_BYTES;
    selected->size = resolved->size = 0;
    do {
        hashed->first = first;
        first += hashed->size = min_size(GROUP_SIZE, state->batch.count - first);
        const map_pair *pairs[GROUP_SIZE];
        for (size_t i = 0; i < max_size(hashed->size, selected->size); i++) {
            if (i < selected->size)
                pairs[i] = prefetch_slot(state, selected->hashes[i]);
            if (i < hashed->size)
                hashed->hashes[i] = prefetch_tags(state, hashed->first + i);
        }
        for (size_t i = 0; has_records && i < selected->size; i++)
            selected->records[i] = get_likely_record(state, pairs[i], selected->hashes[i]);
        for (size_t i = 0; i < max_size(selected->size, resolved->size); i++) {
            if (has_records && i < selected->size)
                prefetch_record(selected->records[i]);
            if (i < resolved->size && !resolve_key(state, resolved->first + i, resolved->hashes[i],
                                                   has_records ? resolved->records[i] : nullptr))
                return;
        }
        key_group *finished = resolved;
        resolved = selected;
        selected = hashed;
        hashed = finished;
    } while (selected->size || resolved->size);
}

ALWAYS_INLINE void run_batch(riddle_map *map, map_batch *batch, riddle_key_type type,
                             bool is_insert) {
    batch_state state = {map, *batch, type, is_insert, 0};
    size_t index = 0;
    while (index < state.batch.count && get_bucket_count(&map->table) <= MAX_CACHED_BUCKETS &&
           resolve_key(&state, index, hash_batch_key(&state, index), nullptr))
        index++;
    if (state.batch.status == RIDDLE_OK)
        run_stages(&state, index);
    *batch = state.batch;
}

void KERNEL(riddle_map_find_strings)(riddle_map *map, map_batch *batch) {
    run_batch(map, batch, RIDDLE_KEYS_BYTES, false);
}

void KERNEL(riddle_map_insert_batch)(riddle_map *map, map_batch *batch) {
    if (map->key_type == RIDDLE_KEYS_U64)
        run_batch(map, batch, RIDDLE_KEYS_U64, true);
    else
        run_batch(map, batch, RIDDLE_KEYS_BYTES, true);
}
