/* Builds the index in two phases, each of which divides among any number of threads:
 *
 *   hash_entries_kernel.c  for each chunk of the list, hashes the entries, checks them against the
 *                          prefilter, and partitions the hashes by shard
 *   fill_table_kernel.c    for each shard, inserts its hashes from all chunks in list order, so
 *                          that its part of the filters and the table stays in the cache
 *
 * Entries of collision groups then take a second pass through both. The result does not depend on
 * the number of threads. */
#ifndef RIDDLE_MATCH_BUILD_H
#define RIDDLE_MATCH_BUILD_H

#include <pthread.h>

#include "match/matcher.h"

enum {
    MIN_CHUNK_ENTRIES = 1 << 13,
    MAX_CHUNK_ENTRIES = 1 << 16,
    /* The phases alternate after this many chunks, which bounds the temporary memory. */
    MAX_ROUND_CHUNKS = 16,
    BLOCK_ENTRIES = 128,
    MAX_CHUNK_BLOCKS = MAX_CHUNK_ENTRIES / BLOCK_ENTRIES + MAX_SHARDS,
};

/* A nonempty entry's hash << 32 | its class index << 16 | its index in the chunk. */
typedef uint64_t hashed_entry;

/* The hashed entries of a chunk. Each shard has a linked list of blocks of BLOCK_ENTRIES, of which
 * the first has the shard's index and the last is not full. */
typedef struct {
    uint32_t shard_ends[MAX_SHARDS]; /* the index in `entries` for the shard's next entry */
    uint32_t block_count;
    uint16_t next_blocks[MAX_CHUNK_BLOCKS];
    alignas(CACHE_LINE) hashed_entry entries[];
} partitioned_chunk;

typedef struct {
    alignas(CACHE_LINE) size_t used_slots;
    bool has_collision_groups, has_trie_entries;
    bool overflowed; /* the shard is full, which requires entries crafted for a known seed */
} shard_state;

typedef struct {
    shard_state shards[MAX_SHARDS];
    riddle_matcher *matcher;
    /* The first pass keys all entries by window; the second, those marked LOCATION_BY_WHOLE. */
    entry_location key_kind;
    size_t thread_count;
    size_t chunk_entries;
    size_t first_entry, chunk_count; /* of the current round */
    size_t chunk_stride;             /* the bytes between two chunks in `chunks` */
    riddle_region chunks;            /* also owns `bucket_sizes` */
    uint8_t *bucket_sizes;           /* the number of used slots in each bucket */

    pthread_mutex_t lock; /* guards the rest */
    entry_summary main_summary, outlier_summary;
    size_t outlier_count; /* may exceed MAX_OUTLIERS */
    uint32_t outliers[MAX_OUTLIERS];
} index_builder;

static inline partitioned_chunk *get_partitioned_chunk(const index_builder *builder, size_t chunk) {
    return (partitioned_chunk *)((uint8_t *)builder->chunks.data + chunk * builder->chunk_stride);
}

/* Runs a phase on chunk or shard `index` of the current round. */
typedef void build_task_fn(index_builder *builder, size_t index);
DECLARE_KERNELS(build_task_fn, riddle_hash_chunk);
DECLARE_KERNELS(build_task_fn, riddle_fill_shard);

typedef void fill_stride_filter_fn(riddle_matcher *matcher);
DECLARE_KERNELS(fill_stride_filter_fn, riddle_fill_stride_filter);

/* Fills the matcher's zeroed arrays, and completes its prefilters from the parameters in
 * prefilters[PREFILTER_MAIN]. */
riddle_status riddle_build_index(riddle_matcher *matcher, size_t thread_count);

#endif
