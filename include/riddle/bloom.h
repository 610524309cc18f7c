/* A Bloom filter: a set in about a byte or two for each key. It has no false negatives,
 * and false positives at a rate that you choose. docs/containers.md has the layout.
 *
 *     riddle_bloom *seen;
 *     if (riddle_bloom_new(&seen, &(riddle_bloom_options){.capacity = 1000000, .rate = 0.01})) ...
 *     if (riddle_bloom_add_u64(seen, 42, NULL) != RIDDLE_OK) ...
 *     bool maybe = riddle_bloom_has_u64(seen, 42);
 *
 * Integers and byte strings may share a filter; an integer is not the string of its bytes. Threads
 * may share a filter that none changes. Its bits do not depend on the kernel. */
#ifndef RIDDLE_BLOOM_H
#define RIDDLE_BLOOM_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RIDDLE_BLOOM_MIN_RATE 1e-12
#define RIDDLE_BLOOM_MAX_RATE 0.5
#define RIDDLE_BLOOM_MAX_BYTES (UINT64_C(1) << 40)

typedef struct riddle_bloom riddle_bloom;

typedef struct riddle_bloom_options {
    /* Give two of these three, and leave the other 0. */
    uint64_t capacity; /* different keys */
    double rate;       /* of false positives, as a fraction */
    uint64_t bytes;    /* at least 64 */
    /* Beyond its capacity a filter grows, and keeps its rate. A fixed filter is smaller, but
     * reports RIDDLE_ERROR_FULL instead. */
    bool fixed;
    /* Hash with `seed`, for reproducible bits. Whoever knows it can craft false positives. */
    bool use_seed;
    uint64_t seed;
} riddle_bloom_options;

/* Fails with RIDDLE_ERROR_MEMORY, RIDDLE_ERROR_RANDOM, or RIDDLE_ERROR_ARGUMENT where a value,
 * given or implied, is past the limits above; and then sets `*bloom` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_new(riddle_bloom **bloom,
                                                          const riddle_bloom_options *options);

/* An empty filter with the options and seed of `model`, so that they can be united. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_new_like(riddle_bloom **bloom,
                                                               const riddle_bloom *model);

/* Accepts NULL. */
RIDDLE_API void riddle_bloom_free(riddle_bloom *bloom);

/* Adds a key, and sets `*is_new`, unless that is NULL, to whether it tested negative before.
 * RIDDLE_ERROR_FULL: the key was added, but a fixed filter, or a union, is past its capacity.
 * RIDDLE_ERROR_MEMORY: the filter could not grow, and the key was not added. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_add_u64(riddle_bloom *bloom, uint64_t key,
                                                              bool *is_new);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_add_bytes(riddle_bloom *bloom,
                                                                riddle_bytes key, bool *is_new);

/* False: the key was never added. True: it probably was. */
RIDDLE_API bool riddle_bloom_has_u64(const riddle_bloom *bloom, uint64_t key);
RIDDLE_API bool riddle_bloom_has_bytes(const riddle_bloom *bloom, riddle_bytes key);

/* Batches: the results equal those of one call for each key in order, but the cache misses
 * overlap. `is_new` and `found` have `count` elements, or are NULL. After RIDDLE_ERROR_FULL all
 * the keys were added; after RIDDLE_ERROR_MEMORY, those before the one that failed. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_add_many_u64(riddle_bloom *bloom,
                                                                   const uint64_t *keys,
                                                                   size_t count, bool *is_new);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_add_many_bytes(riddle_bloom *bloom,
                                                                     const riddle_bytes *keys,
                                                                     size_t count, bool *is_new);

/* Returns how many were found. */
RIDDLE_API size_t riddle_bloom_has_many_u64(const riddle_bloom *bloom, const uint64_t *keys,
                                            size_t count, bool *found);
RIDDLE_API size_t riddle_bloom_has_many_bytes(const riddle_bloom *bloom, const riddle_bytes *keys,
                                              size_t count, bool *found);

/* Adds every key of `other`. Bits cannot be spread again, so give the filters the capacity for the
 * keys of both: past it, the keys are added but the result is RIDDLE_ERROR_FULL, even for filters
 * that grow. RIDDLE_ERROR_UNLIKE and RIDDLE_ERROR_MEMORY change nothing. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_unite(riddle_bloom *bloom,
                                                            const riddle_bloom *other);

typedef struct riddle_bloom_statistics {
    uint64_t capacity, bytes; /* now, after any growth */
    double promised_rate;
    double estimated_count; /* of different keys */
    double fill;            /* the share of bits that are set */
    double rate;            /* of false positives, computed from the current bits */
} riddle_bloom_statistics;

/* Reads the whole filter. */
RIDDLE_API riddle_bloom_statistics riddle_bloom_measure(const riddle_bloom *bloom);

/* Serialization. The format is versioned, checksummed and the same on every processor. It
 * discloses the seed. */

RIDDLE_API size_t riddle_bloom_saved_size(const riddle_bloom *bloom);

/* Writes riddle_bloom_saved_size bytes. */
RIDDLE_API void riddle_bloom_save(const riddle_bloom *bloom, void *saved);

/* Replaces the file atomically, or fails with RIDDLE_ERROR_SYSTEM and leaves it unchanged. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_save_file(const riddle_bloom *bloom,
                                                                const char *path);

/* Makes a filter with its own memory. Fails with RIDDLE_ERROR_FORMAT, RIDDLE_ERROR_VERSION,
 * RIDDLE_ERROR_DAMAGED, RIDDLE_ERROR_MEMORY or RIDDLE_ERROR_SYSTEM, and then sets `*bloom` to NULL.
 */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_load(riddle_bloom **bloom,
                                                           riddle_bytes saved);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_load_file(riddle_bloom **bloom,
                                                                const char *path);

/* Formulas, for n keys in m bits */

/* (1 - e^(-kn/m))^k: the rate of a classic filter, which sets k bits anywhere. */
RIDDLE_API double riddle_bloom_classic_rate(double n, double m, unsigned k);

/* The integer k, near (m/n) ln 2, that minimizes the classic rate; at most about 1,000. */
RIDDLE_API unsigned riddle_bloom_best_k(double n, double m);

/* The rate of this library's layout, which sets 8 bits in each of `blocks_per_key` blocks of 512.
 */
RIDDLE_API double riddle_bloom_blocked_rate(double n, double m, unsigned blocks_per_key);

typedef struct riddle_bloom_sizing {
    uint64_t capacity, bytes;
    double rate;             /* the guaranteed false-positive rate */
    unsigned blocks_per_key; /* k is 8 times this */
} riddle_bloom_sizing;

/* The filter that these options would start as. Fails with RIDDLE_ERROR_ARGUMENT. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_plan(const riddle_bloom_options *options,
                                                           riddle_bloom_sizing *sizing);

#ifdef __cplusplus
}
#endif

#endif
