/* The filter's layout. A key sets one bit in each lane of a block, in one block or a few.
 *
 *     block   | lane 0 | lane 1 | ... | lane 7 |     8 x 64 bits: one cache line
 *
 * A filter that grows is a sequence of stages, each larger and stricter than the last. Keys go into
 * the last, and are tested against all. Stage i has the rate p / ((i + 1)(i + 2)), which sums to p.
 */
#ifndef RIDDLE_BLOOM_BLOOM_H
#define RIDDLE_BLOOM_BLOOM_H

#include "base/bits.h"
#include "base/kernel.h"
#include "base/memory.h"
#include "riddle/bloom.h"
#include "riddle/hash.h"

enum { BLOOM_LANES = 8, BLOOM_MAX_BLOCKS_PER_KEY = 8, BLOOM_MAX_STAGES = 48 };
constexpr int BLOOM_BLOCK_BITS = 512;

typedef struct {
    alignas(CACHE_LINE) uint64_t lanes[BLOOM_LANES];
} bloom_block;

static_assert(sizeof(bloom_block) == CACHE_LINE, "a block is one read from memory");

/* The saved format contains this struct and bloom_parameters byte for byte. */
typedef struct {
    uint64_t block_count, blocks_per_key;
    uint64_t capacity, count; /* `count` excludes keys that already tested positive */
} stage_geometry;

typedef struct {
    uint64_t seed;
    double rate;
    uint32_t is_fixed, stage_count;
} bloom_parameters;

typedef struct {
    bloom_block *blocks;
    stage_geometry geometry;
    riddle_region owned; /* empty if `blocks` is borrowed */
} bloom_stage;

typedef bool bloom_has_fn(const riddle_bloom *bloom, uint64_t hash);
DECLARE_KERNELS(bloom_has_fn, riddle_bloom_has);

typedef riddle_status bloom_add_fn(riddle_bloom *bloom, uint64_t hash, bool *is_new);
DECLARE_KERNELS(bloom_add_fn, riddle_bloom_add);

struct riddle_bloom {
    bloom_has_fn *has; /* dispatched once: dispatching would add 20% to each call */
    bloom_add_fn *add;
    bloom_parameters parameters;
    riddle_kernel kernel;
    bloom_stage stages[BLOOM_MAX_STAGES];
    riddle_hash_key key;
};

/* The top bits of a hash select its block. Multiplications spread the low bits into the bit
 * selectors and the next block's hash. The saved format depends on these three functions. */
ALWAYS_INLINE bloom_block *get_bloom_block(const bloom_stage *stage, uint64_t hash) {
    return &stage->blocks[reduce_hash64(hash, stage->geometry.block_count)];
}

/* Bits 16 + 6i to 21 + 6i of the result select the bit of lane i. */
ALWAYS_INLINE uint64_t compute_bit_selectors(uint64_t hash) {
    return hash * UINT64_C(0xd6e8feb86659fd93);
}

ALWAYS_INLINE uint64_t next_block_hash(uint64_t hash) {
    return (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9) + 1;
}

/* Returns RIDDLE_ERROR_FULL if a stage exceeds its capacity. In a growing filter, only a union
 * can cause that. */
static inline riddle_status check_capacity(const riddle_bloom *bloom) {
    bool is_overfull = false;
    for (size_t i = 0; i < bloom->parameters.stage_count; i++)
        is_overfull |= bloom->stages[i].geometry.count > bloom->stages[i].geometry.capacity;
    return is_overfull ? RIDDLE_ERROR_FULL : RIDDLE_OK;
}

/* Returns a filter without stages, or nullptr. */
riddle_bloom *riddle_bloom_new_empty(bloom_parameters parameters);

/* Appends a stage that borrows `blocks`, or that allocates zeroed ones for nullptr. */
bool riddle_bloom_add_stage(riddle_bloom *bloom, stage_geometry geometry,
                            const bloom_block *blocks);

bool riddle_bloom_grow(riddle_bloom *bloom);

/* These validate values that were read from a file. */
bool riddle_bloom_parameters_are_valid(bloom_parameters parameters);
bool riddle_bloom_geometry_is_valid(stage_geometry geometry);

/* Returns the smallest geometry that achieves `rate`. Its block_count is 0 if that would exceed
 * RIDDLE_BLOOM_MAX_BYTES. */
stage_geometry riddle_bloom_compute_geometry(uint64_t capacity, double rate);

static inline double get_stage_rate(bloom_parameters parameters, size_t stage) {
    return parameters.is_fixed ? parameters.rate
                               : parameters.rate / (double)((stage + 1) * (stage + 2));
}

typedef enum { BLOOM_KEYS_U64, BLOOM_KEYS_BYTES, BLOOM_KEYS_HASHED } bloom_key_type;

typedef struct {
    bloom_key_type type;
    const void *keys;
    size_t count;
} bloom_keys;

typedef size_t bloom_has_many_fn(const riddle_bloom *bloom, const bloom_keys *keys, bool *found);
DECLARE_KERNELS(bloom_has_many_fn, riddle_bloom_has_many);

typedef riddle_status bloom_add_many_fn(riddle_bloom *bloom, const bloom_keys *keys, bool *is_new);
DECLARE_KERNELS(bloom_add_many_fn, riddle_bloom_add_many);

typedef struct {
    uint64_t set_bits;
    double pass_rate; /* the mean false-positive rate of one block */
} stage_occupancy;

typedef stage_occupancy bloom_occupancy_fn(const bloom_stage *stage);
DECLARE_KERNELS(bloom_occupancy_fn, riddle_bloom_measure_occupancy);

#endif
