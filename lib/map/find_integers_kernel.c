/* Batched lookups of integers. These take so few instructions that they have their own pipeline:
 *
 * hash and prefetch the tags -> select and prefetch a pair -> compare its key
 *
 * No stage branches on whether a key is present. The few keys for which the selected pair is not
 * conclusive are looked up again at the end of their chunk. */
#include "base/simd.h"
#include "map/batch.h"
#include "map/operations.h"

enum { CHUNK_SIZE = 1024, STAGE_DISTANCE = 32 };

ALWAYS_INLINE const map_pair *prefetch_pair(const riddle_map *map, uint64_t hash) {
    const map_pair *pair = select_pair(find_chain(map, hash), hash);
    __builtin_prefetch(pair);
    return pair;
}

ALWAYS_INLINE size_t find_directly(const riddle_map *restrict map, uint64_t key,
                                   uint64_t *restrict value, bool *restrict found) {
    const uint64_t *stored = riddle_map_find_u64(map, key);
    *value = stored ? *stored : 0;
    return *found = stored;
}

ALWAYS_INLINE uint64_t prefetch_tags(const riddle_map *map, uint64_t key) {
    uint64_t hash = hash_integer(map, key);
    __builtin_prefetch(find_chain(map, hash).tags);
    return hash;
}

/* Returns false if `pair` has another key, and the result is not valid. */
ALWAYS_INLINE bool read_pair(const map_pair *pair, uint64_t key, uint64_t *value, bool *found) {
    *value = pair->value;
    *found = pair != &absent_pair;
    return !is_other_pair(pair, key);
}

/* These return how many keys were found. */

ALWAYS_INLINE size_t run_stages(const riddle_map *restrict map, const uint64_t *keys, size_t count,
                                uint64_t *restrict values, bool *restrict found) {
    uint64_t hashes[CHUNK_SIZE];
    const map_pair *pairs[CHUNK_SIZE];
    uint16_t deferred[CHUNK_SIZE];
    size_t deferred_count = 0;
    for (size_t i = 0; i < min_size(count, 2 * STAGE_DISTANCE); i++)
        hashes[i] = prefetch_tags(map, keys[i]);
    for (size_t i = 0; i < min_size(count, STAGE_DISTANCE); i++)
        pairs[i] = prefetch_pair(map, hashes[i]);
    size_t index = 0;
    for (; index + 2 * STAGE_DISTANCE < count; index++) {
        hashes[index + 2 * STAGE_DISTANCE] = prefetch_tags(map, keys[index + 2 * STAGE_DISTANCE]);
        pairs[index + STAGE_DISTANCE] = prefetch_pair(map, hashes[index + STAGE_DISTANCE]);
        if (!read_pair(pairs[index], keys[index], &values[index], &found[index]))
            deferred[deferred_count++] = (uint16_t)index;
    }
    for (size_t i = index + STAGE_DISTANCE; i < count; i++)
        pairs[i] = prefetch_pair(map, hashes[i]);
    for (; index < count; index++)
        if (!read_pair(pairs[index], keys[index], &values[index], &found[index]))
            deferred[deferred_count++] = (uint16_t)index;
    for (const uint16_t *i = deferred; i < deferred + deferred_count; i++) {
        map_chain chain = find_chain(map, hashes[*i]);
        __builtin_prefetch(get_first_node(chain));
    }
    for (const uint16_t *i = deferred; i < deferred + deferred_count; i++)
        find_directly(map, keys[*i], &values[*i], &found[*i]);
    uint16_t found_count = 0;
    for (size_t i = 0; i < count; i++)
        found_count += ((const uint8_t *)found)[i];
    return found_count;
}

static size_t find_pipelined(const riddle_map *restrict map, const uint64_t *keys, size_t count,
                             uint64_t *restrict values, bool *restrict found) {
    /* The second copy is compiled without find_chain's test. */
    if (map->split_boundary)
        return run_stages(map, keys, count, values, found);
    return run_stages(map, keys, count, values, found);
}

static size_t find_cached(const riddle_map *restrict map, const uint64_t *keys, size_t count,
                          uint64_t *restrict values, bool *restrict found) {
    size_t found_count = 0;
    for (size_t i = 0; i < count; i++)
        found_count += find_directly(map, keys[i], &values[i], &found[i]);
    return found_count;
}

void KERNEL(riddle_map_find_integers)(riddle_map *map, map_batch *batch) {
    auto find = get_bucket_count(&map->table) <= MAX_CACHED_BUCKETS ? find_cached : find_pipelined;
    for (size_t first = 0; first < batch->count; first += CHUNK_SIZE) {
        size_t count = min_size(CHUNK_SIZE, batch->count - first);
        /* The caller may pass one array for both keys and values. */
        uint64_t values[CHUNK_SIZE];
        bool discarded[CHUNK_SIZE];
        batch->found_count += find(map, batch->integers + first, count, values,
                                   batch->found ? batch->found + first : discarded);
        if (batch->found_values)
            memcpy(batch->found_values + first, values, count * sizeof *values);
    }
}
