/* The map's layout. A chain's first seven pairs lie in its bucket, and the rest in linked nodes.
 *
 *     tags[i]      | tag 0 ... tag 6 | overflow bits |
 *     buckets[i]   | pair 0 ... pair 3 || pair 4 ... pair 6 | link |  ->  node  ->  node
 *
 * A tag is 0 for an empty slot, and otherwise seven bits of the key's hash under a set top bit.
 * Each node sets one overflow bit, chosen by its hash, so most misses read the tags alone. A bucket
 * with nodes has no empty slot.
 *
 * The hash's top bits choose the bucket, so doubling splits bucket i into 2i and 2i + 1. Buckets
 * are split in order, and one comparison says which table a hash is in. */
#ifndef RIDDLE_MAP_TABLE_H
#define RIDDLE_MAP_TABLE_H

#include <assert.h>

#include "base/kernel.h"
#include "base/memory.h"
#include "map/heap.h"
#include "riddle/hash.h"

enum { MAP_SLOTS = 7, MAP_MAX_LOAD = 5, MAP_MIN_BITS = 1, MAP_MAX_BITS = 40 };

constexpr uint64_t SLOT_TOP_BITS = 0x0080808080808080;
constexpr uint64_t OVERFLOW_BITS = 0xff00000000000000;

typedef struct {
    uint64_t value;
    uint32_t size;
    uint8_t bytes[];
} map_record;

/* An integer key and its value, or a string key's hash and its record. */
typedef struct {
    uint64_t word;
    union {
        uint64_t value;
        map_record *record;
    };
} map_pair;

typedef struct map_node {
    map_pair pair;
    struct map_node *next;
} map_node;

typedef struct {
    alignas(2 * CACHE_LINE) map_pair pairs[MAP_SLOTS];
    map_node *nodes; /* valid only if an overflow bit is set, so new buckets need no clearing */
} map_bucket;

static_assert(sizeof(map_bucket) == 2 * CACHE_LINE, "a bucket is a pair of cache lines");

typedef struct {
    map_bucket *buckets;
    uint64_t *tags; /* in the same allocation as `buckets` */
    size_t shift;   /* hash >> shift is the bucket index */
} map_table;

struct riddle_map {
    riddle_map_view view;    /* mirrors `table` for riddle/map_inline.h; see publish_view */
    uint64_t split_boundary; /* smaller hashes are in `doubled` */
    map_table table, doubled;
    size_t count;
    size_t grow_threshold; /* the next insert at this count advances the doubling */
    riddle_key_type key_type;
    riddle_kernel kernel;
    map_heap heap;
    riddle_hash_key string_key[]; /* present only with byte-string keys */
};

typedef struct {
    uint64_t *tags;
    map_bucket *bucket;
} map_chain;

static inline size_t get_bucket_count(const map_table *table) {
    return (size_t)1 << (64 - table->shift);
}

static inline map_chain get_table_chain(const map_table *table, size_t index) {
    return (map_chain){&table->tags[index], &table->buckets[index]};
}

ALWAYS_INLINE map_chain find_chain(const riddle_map *map, uint64_t hash) {
    /* Keep this a branch: a conditional move would add its latency to every lookup. */
    if (__builtin_expect_with_probability(hash < map->split_boundary, 0, 1.0))
        return get_table_chain(&map->doubled, hash >> map->doubled.shift);
    return get_table_chain(&map->table, hash >> map->table.shift);
}

/* Counts the chains. get_nth_chain numbers them in hash order, starting in `doubled`. */
static inline size_t get_chain_count(const riddle_map *map) {
    return get_bucket_count(&map->table) + (map->split_boundary >> map->table.shift);
}

static inline map_chain get_nth_chain(const riddle_map *map, size_t index) {
    size_t split = map->split_boundary >> map->table.shift;
    return index < 2 * split ? get_table_chain(&map->doubled, index)
                             : get_table_chain(&map->table, index - split);
}

ALWAYS_INLINE map_node *get_first_node(map_chain chain) {
    return *chain.tags & OVERFLOW_BITS ? chain.bucket->nodes : nullptr;
}

ALWAYS_INLINE uint64_t compute_tag(uint64_t hash) {
    return riddle_map_compute_tag(hash);
}

ALWAYS_INLINE uint64_t find_empty_slots(uint64_t tags) {
    return ~tags & SLOT_TOP_BITS;
}

ALWAYS_INLINE size_t get_first_slot(uint64_t slots) {
    return count_trailing_zeros(slots) / 8;
}

ALWAYS_INLINE map_pair *fill_slot(map_chain chain, uint64_t hash, map_pair pair) {
    assert(find_empty_slots(*chain.tags));
    size_t slot = get_first_slot(find_empty_slots(*chain.tags));
    *chain.tags |= compute_tag(hash) << 8 * slot;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a map always has a table
    chain.bucket->pairs[slot] = pair;
    return &chain.bucket->pairs[slot];
}

ALWAYS_INLINE void link_node(map_chain chain, uint64_t hash, map_node *node) {
    assert(!find_empty_slots(*chain.tags));
    node->next = get_first_node(chain);
    chain.bucket->nodes = node;
    *chain.tags |= riddle_map_get_overflow_bit(hash);
}

ALWAYS_INLINE uint64_t hash_integer(const riddle_map *map, uint64_t key) {
    return riddle_map_hash_u64(&map->view, key);
}

ALWAYS_INLINE uint64_t hash_pair_key(const riddle_map *map, map_pair pair) {
    return map->key_type == RIDDLE_KEYS_U64 ? hash_integer(map, pair.word) : pair.word;
}

/* Gives `map` an empty table of 2^bits buckets. */
bool riddle_map_init_table(riddle_map *map, size_t bits);
void riddle_map_release_tables(riddle_map *map);

/* Splits the next few buckets. Returns false if the doubled table cannot be allocated. */
bool riddle_map_grow(riddle_map *map);
void riddle_map_finish_doubling(riddle_map *map);

/* Moves every pair at once into a larger table of 2^bits buckets. */
bool riddle_map_rehash(riddle_map *map, size_t bits);

#endif
