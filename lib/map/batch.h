#ifndef RIDDLE_MAP_BATCH_H
#define RIDDLE_MAP_BATCH_H

#include "map/table.h"

/* A table of this size fits in the L2 cache, where prefetching gains nothing. */
enum { MAX_CACHED_BUCKETS = 2048 };

typedef struct {
    union {
        const uint64_t *integers;
        const riddle_bytes *strings;
    };
    size_t count;

    /* Outputs of a lookup */
    uint64_t *found_values;
    bool *found;
    size_t found_count;

    /* Inputs of an insert: `update` if it is set, otherwise `new_values` */
    const uint64_t *new_values;
    riddle_map_update_fn *update;
    void *context;
    riddle_status status;
} map_batch;

/* Stands in for the pair of a key that is not in the map, so that a batch can read it without a
 * branch. */
static const map_pair absent_pair = {};

/* Returns the first pair with the key's tag. Without one, if the key may be in a node, the bucket
 * is full, and the result is its last pair, which shares a cache line with the link. */
ALWAYS_INLINE const map_pair *select_pair(map_chain chain, uint64_t hash) {
    uint64_t tags = *chain.tags, slots = riddle_map_match_tag(tags, hash);
    slots |= (uint64_t)((tags & riddle_map_get_overflow_bit(hash)) != 0) << (MAP_SLOTS - 1);
    const map_pair *pair = chain.bucket->pairs + count_trailing_zeros(slots | 1 << MAP_SLOTS);
    return __builtin_expect_with_probability(slots != 0, 1, 0.5) ? pair : &absent_pair;
}

/* Whether a result of select_pair is for another key, so that the chain must be searched. */
ALWAYS_INLINE bool is_other_pair(const map_pair *pair, uint64_t word) {
    return __builtin_expect(((pair->word ^ word) & -(uint64_t)(pair != &absent_pair)) != 0, 0);
}

typedef void map_batch_fn(riddle_map *map, map_batch *batch);
DECLARE_KERNELS(map_batch_fn, riddle_map_find_integers);
DECLARE_KERNELS(map_batch_fn, riddle_map_find_strings);
DECLARE_KERNELS(map_batch_fn, riddle_map_insert_batch);

#endif
