/* A hash table from integers or byte strings to 64-bit values, with separate chaining.
 *
 *     riddle_map *map;
 *     if (riddle_map_new(&map, RIDDLE_KEYS_U64, NULL) != RIDDLE_OK) ...
 *     uint64_t *count = riddle_map_find_or_insert_u64(map, 42, NULL);
 *     if (count) ++*count;
 *
 * Each map draws its own universal hash, so every operation takes constant expected time on any
 * keys. The table doubles a little with each insert, never all at once.
 *
 * A call that fails leaves the map as it was. A pointer to a value lasts until the next call that
 * changes the map; with byte-string keys, until that key is erased or the map is cleared or shrunk.
 * Threads may share a map that none changes. A key of the wrong type is never found, and inserting
 * it fails with RIDDLE_ERROR_ARGUMENT, as does a key of 4 GiB or more. */
#ifndef RIDDLE_MAP_H
#define RIDDLE_MAP_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_map riddle_map;

typedef enum riddle_key_type {
    RIDDLE_KEYS_U64,
    RIDDLE_KEYS_BYTES, /* the map keeps its own copies */
} riddle_key_type;

typedef struct riddle_allocator {
    /* Returns NULL on failure. `alignment` is a power of two up to 128, and divides `size`. */
    void *(*allocate)(void *context, size_t size, size_t alignment);
    void (*release)(void *context, void *memory, size_t size);
    void *context;
} riddle_allocator;

/* Zeroed or NULL options are the defaults. */
typedef struct riddle_map_options {
    riddle_allocator allocator; /* for all of the map's memory */
    /* Hash with `seed`, for a reproducible order. Whoever knows it can choose colliding keys. */
    bool use_seed;
    uint64_t seed;
} riddle_map_options;

/* Fails with RIDDLE_ERROR_MEMORY, RIDDLE_ERROR_RANDOM or RIDDLE_ERROR_ARGUMENT, and then sets
 * `*map` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_new(riddle_map **map, riddle_key_type key_type,
                                                        const riddle_map_options *options);

/* Accepts NULL. */
RIDDLE_API void riddle_map_free(riddle_map *map);

RIDDLE_API size_t riddle_map_count(const riddle_map *map);

/* One key */

/* The key's value, or NULL. */
RIDDLE_API uint64_t *riddle_map_find_u64(const riddle_map *map, uint64_t key) __attribute__((pure));
RIDDLE_API uint64_t *riddle_map_find_bytes(const riddle_map *map, riddle_bytes key);

/* Adds the key, or replaces its value. Fails with RIDDLE_ERROR_MEMORY. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_insert_u64(riddle_map *map, uint64_t key,
                                                               uint64_t value);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_insert_bytes(riddle_map *map, riddle_bytes key,
                                                                 uint64_t value);

/* The key's value, which is 0 if the key is new; or NULL on failure. `is_new` may be NULL, and
 * means nothing after a failure. */
RIDDLE_API RIDDLE_MUST_USE uint64_t *riddle_map_find_or_insert_u64(riddle_map *map, uint64_t key,
                                                                   bool *is_new);
RIDDLE_API RIDDLE_MUST_USE uint64_t *
riddle_map_find_or_insert_bytes(riddle_map *map, riddle_bytes key, bool *is_new);

/* Returns whether the key was there. Never allocates. */
RIDDLE_API bool riddle_map_erase_u64(riddle_map *map, uint64_t key);
RIDDLE_API bool riddle_map_erase_bytes(riddle_map *map, riddle_bytes key);

/* Returns the key of a value in a map with byte-string keys. It is valid as long as the value. */
RIDDLE_API riddle_bytes riddle_map_key_of(const uint64_t *value);

/* Batches. The results equal those of one call for each key in order, but the cache misses
 * overlap. Pass a few hundred keys or more at a time. */

/* Sets values[i] to the value of keys[i], or to 0, and found[i] to whether it has one. Either array
 * may be NULL. Returns how many were found. */
RIDDLE_API size_t riddle_map_find_many_u64(const riddle_map *map, const uint64_t *keys,
                                           size_t count, uint64_t *values, bool *found);
RIDDLE_API size_t riddle_map_find_many_bytes(const riddle_map *map, const riddle_bytes *keys,
                                             size_t count, uint64_t *values, bool *found);

/* On failure, the keys before the one that failed are in the map. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_insert_many_u64(riddle_map *map,
                                                                    const uint64_t *keys,
                                                                    size_t count,
                                                                    const uint64_t *values);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_insert_many_bytes(riddle_map *map,
                                                                      const riddle_bytes *keys,
                                                                      size_t count,
                                                                      const uint64_t *values);

/* May change `*value`, but nothing else of the map. */
typedef void riddle_map_update_fn(void *context, size_t index, uint64_t *value, bool is_new);

/* Finds or inserts each key, and calls `update` with its index. Fails as above. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_update_many_u64(riddle_map *map,
                                                                    const uint64_t *keys,
                                                                    size_t count,
                                                                    riddle_map_update_fn *update,
                                                                    void *context);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_update_many_bytes(riddle_map *map,
                                                                      const riddle_bytes *keys,
                                                                      size_t count,
                                                                      riddle_map_update_fn *update,
                                                                      void *context);

/* The whole map */

/* An iterator; zero-initialize it. */
typedef struct riddle_map_item {
    uint64_t key_u64;
    riddle_bytes key_bytes;
    uint64_t *value;
    size_t private_position[2];
} riddle_map_item;

/* Moves `item` to the next key, in no useful order; returns false after the last. On the way you
 * may change values and erase the item's own key. After any other change, start again.
 *
 *     for (riddle_map_item item = {0}; riddle_map_next(map, &item);)
 *         if (*item.value == 0)
 *             riddle_map_erase_u64(map, item.key_u64); */
RIDDLE_API bool riddle_map_next(const riddle_map *map, riddle_map_item *item);

/* Makes the table large enough for `count` keys. Inserts may still allocate, for a key's copy or a
 * long chain. Fails with RIDDLE_ERROR_MEMORY. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_reserve(riddle_map *map, size_t count);

/* Erases every key, and keeps the table. */
RIDDLE_API void riddle_map_clear(riddle_map *map);

/* Moves the keys into the smallest sufficient table, and frees the memory of erased keys. Fails
 * with RIDDLE_ERROR_MEMORY. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_map_shrink(riddle_map *map);

#define RIDDLE_MAP_CHAIN_LENGTHS 32

typedef struct riddle_map_statistics {
    size_t count, buckets;
    double load_factor; /* keys for each bucket; at 5 the table doubles */
    size_t longest_chain;
    size_t chains_of_length[RIDDLE_MAP_CHAIN_LENGTHS]; /* the last counts longer ones too */
    size_t bytes;                                      /* allocated; fewer may be resident */
} riddle_map_statistics;

/* Takes time in proportion to the buckets. */
RIDDLE_API riddle_map_statistics riddle_map_measure(const riddle_map *map);

#ifdef __cplusplus
}
#endif

#include "riddle/map_inline.h"

#endif
