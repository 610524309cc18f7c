/* Sets and tests the bits of keys, one at a time or in prefetched batches. */
#include "base/simd.h"
#include "bloom/bloom.h"
#include "hash/keyed.h"

enum {
    /* A batch prefetches the block of the key this many positions ahead. */
    PREFETCH_DEPTH = 48,
    VECTORS_PER_BLOCK = BLOOM_LANES / SIMD_WORDS,
};

typedef uint64_t lanes __attribute__((vector_size(8 * SIMD_WORDS), may_alias));

/* Returns the bits that the block lacked. */
ALWAYS_INLINE lanes probe_block(bloom_block *block, uint64_t selectors, bool sets_bits) {
    static const bloom_block shifts = {{16, 22, 28, 34, 40, 46, 52, 58}};
    lanes missing = {};
    for (size_t part = 0; part < VECTORS_PER_BLOCK; part++) {
        lanes *current = (lanes *)block->lanes + part;
        lanes positions = ((lanes){} + selectors) >> ((const lanes *)shifts.lanes)[part];
        lanes bits = ((lanes){} + 1) << (positions & 63);
        missing |= bits & ~*current;
        if (sets_bits)
            *current |= bits;
    }
    return missing;
}

/* Returns whether the stage had all the key's bits. */
ALWAYS_INLINE bool probe_stage(const bloom_stage *stage, uint64_t hash, size_t blocks,
                               bool sets_bits) {
    lanes missing = {};
    for (size_t probed = 0; probed < blocks; probed++, hash = next_block_hash(hash))
        missing |=
            probe_block(get_bloom_block(stage, hash), compute_bit_selectors(hash), sets_bits);
    return simd_words_are_zero((simd_words)missing);
}

/* The common geometry, which has specialized loops: one stage, and one block for each key. */
ALWAYS_INLINE bool is_single_block(const riddle_bloom *bloom) {
    return bloom->parameters.stage_count == 1 && bloom->stages[0].geometry.blocks_per_key == 1;
}

static bool probe_stages(const riddle_bloom *bloom, size_t count, uint64_t hash) {
    bool found = false;
    for (const bloom_stage *stage = bloom->stages; stage < bloom->stages + count; stage++)
        found |= probe_stage(stage, hash, stage->geometry.blocks_per_key, false);
    return found;
}

bool KERNEL(riddle_bloom_has)(const riddle_bloom *bloom, uint64_t hash) {
    return __builtin_expect(is_single_block(bloom), 1)
               ? probe_stage(bloom->stages, hash, 1, false)
               : probe_stages(bloom, bloom->parameters.stage_count, hash);
}

[[gnu::noinline]] static riddle_status add_with_growth(riddle_bloom *bloom, uint64_t hash,
                                                       bool *is_new) {
    bloom_stage *last = &bloom->stages[bloom->parameters.stage_count - 1];
    bool must_grow = !bloom->parameters.is_fixed && last->geometry.count >= last->geometry.capacity;
    if (is_new)
        *is_new = false;
    if (probe_stages(bloom, bloom->parameters.stage_count - !must_grow, hash))
        return check_capacity(bloom);
    if (must_grow && !riddle_bloom_grow(bloom))
        return RIDDLE_ERROR_MEMORY;
    last += must_grow;
    bool added = !probe_stage(last, hash, last->geometry.blocks_per_key, true);
    last->geometry.count += added;
    if (is_new)
        *is_new = added;
    return check_capacity(bloom);
}

riddle_status KERNEL(riddle_bloom_add)(riddle_bloom *bloom, uint64_t hash, bool *is_new) {
    stage_geometry *geometry = &bloom->stages[0].geometry;
    if (__builtin_expect(!is_single_block(bloom) || geometry->count >= geometry->capacity, 0))
        return add_with_growth(bloom, hash, is_new);
    bool added = !probe_stage(bloom->stages, hash, 1, true);
    geometry->count += added;
    if (is_new)
        *is_new = added;
    return RIDDLE_OK;
}

ALWAYS_INLINE uint64_t hash_batch_key(const riddle_bloom *bloom, bloom_keys keys, size_t index) {
    if (keys.type == BLOOM_KEYS_BYTES)
        return hash_batched_bytes(&bloom->key, ((const riddle_bytes *)keys.keys)[index]);
    uint64_t word = ((const uint64_t *)keys.keys)[index];
    return keys.type == BLOOM_KEYS_U64 ? riddle_hash_u64(&bloom->key, word) : word;
}

typedef struct {
    bloom_block *block;
    uint64_t selectors;
} block_probe;

ALWAYS_INLINE block_probe prefetch_probe(const bloom_stage *stage, uint64_t hash) {
    __builtin_prefetch(get_bloom_block(stage, hash));
    return (block_probe){get_bloom_block(stage, hash), compute_bit_selectors(hash)};
}

ALWAYS_INLINE bool execute_probe(block_probe probe, bool *result, bool sets_bits) {
    bool found =
        simd_words_are_zero((simd_words)probe_block(probe.block, probe.selectors, sets_bits));
    *result = found != sets_bits;
    return found;
}

/* Probes a single-block filter, and returns how many keys were present. One loop hashes a key
 * and probes an earlier one, since the two use different execution units. */
ALWAYS_INLINE size_t probe_single_block_batch(const riddle_bloom *restrict bloom, bloom_keys keys,
                                              bool *restrict results, bool sets_bits) {
    bloom_stage stage = bloom->stages[0];
    block_probe ring[PREFETCH_DEPTH];
    bool discarded[PREFETCH_DEPTH];
    size_t previous_count = 0, pending_count = min_size(PREFETCH_DEPTH, keys.count);
    for (size_t i = 0; i < pending_count; i++)
        ring[i] = prefetch_probe(&stage, hash_batch_key(bloom, keys, i));
    for (size_t first = 0; first < keys.count; first += PREFETCH_DEPTH) {
        bool *outputs = results ? results + first : discarded;
        size_t next_count = min_size(PREFETCH_DEPTH, keys.count - first - pending_count), i = 0;
        for (; i < next_count; i++) {
            previous_count += execute_probe(ring[i], &outputs[i], sets_bits);
            ring[i] =
                prefetch_probe(&stage, hash_batch_key(bloom, keys, first + PREFETCH_DEPTH + i));
        }
        for (; i < pending_count; i++)
            previous_count += execute_probe(ring[i], &outputs[i], sets_bits);
        pending_count = next_count;
    }
    return previous_count;
}

ALWAYS_INLINE size_t dispatch_single_block_batch(const riddle_bloom *bloom, const bloom_keys *keys,
                                                 size_t end, bool *results, bool sets_bits) {
    switch (keys->type) {
    case BLOOM_KEYS_U64:
        return probe_single_block_batch(bloom, (bloom_keys){BLOOM_KEYS_U64, keys->keys, end},
                                        results, sets_bits);
    case BLOOM_KEYS_BYTES:
        return probe_single_block_batch(bloom, (bloom_keys){BLOOM_KEYS_BYTES, keys->keys, end},
                                        results, sets_bits);
    default:
        return probe_single_block_batch(bloom, (bloom_keys){BLOOM_KEYS_HASHED, keys->keys, end},
                                        results, sets_bits);
    }
}

/* A ring of the upcoming keys' hashes, whose blocks have been prefetched in every stage. */
typedef struct {
    uint64_t hashes[PREFETCH_DEPTH];
    size_t hashed_count;
} hash_ring;

ALWAYS_INLINE uint64_t next_prefetched_hash(const riddle_bloom *bloom, const bloom_keys *keys,
                                            hash_ring *ring, size_t index) {
    for (; ring->hashed_count < min_size(index + PREFETCH_DEPTH, keys->count);
         ring->hashed_count++) {
        uint64_t first = ring->hashes[ring->hashed_count % PREFETCH_DEPTH] =
            hash_batch_key(bloom, *keys, ring->hashed_count);
        for (size_t stage = 0; stage < bloom->parameters.stage_count; stage++) {
            uint64_t hash = first;
            for (size_t i = 0; i < bloom->stages[stage].geometry.blocks_per_key; i++) {
                __builtin_prefetch(get_bloom_block(&bloom->stages[stage], hash));
                hash = next_block_hash(hash);
            }
        }
    }
    return ring->hashes[index % PREFETCH_DEPTH];
}

size_t KERNEL(riddle_bloom_has_many)(const riddle_bloom *bloom, const bloom_keys *keys,
                                     bool *found) {
    if (is_single_block(bloom))
        return dispatch_single_block_batch(bloom, keys, keys->count, found, false);
    hash_ring ring = {};
    size_t total = 0;
    for (size_t index = 0; index < keys->count; index++) {
        bool has = probe_stages(bloom, bloom->parameters.stage_count,
                                next_prefetched_hash(bloom, keys, &ring, index));
        total += has;
        if (found)
            found[index] = has;
    }
    return total;
}

riddle_status KERNEL(riddle_bloom_add_many)(riddle_bloom *bloom, const bloom_keys *keys,
                                            bool *is_new) {
    size_t index = 0;
    if (is_single_block(bloom)) {
        stage_geometry *geometry = &bloom->stages[0].geometry;
        index = min_size(keys->count, saturating_sub(geometry->capacity, geometry->count));
        geometry->count += index - dispatch_single_block_batch(bloom, keys, index, is_new, true);
    }
    hash_ring ring = {.hashed_count = index};
    riddle_status status = RIDDLE_OK;
    for (; index < keys->count && status != RIDDLE_ERROR_MEMORY; index++) {
        riddle_status added =
            add_with_growth(bloom, next_prefetched_hash(bloom, keys, &ring, index),
                            is_new ? is_new + index : nullptr);
        status = added == RIDDLE_OK ? status : added;
    }
    return status;
}

stage_occupancy KERNEL(riddle_bloom_measure_occupancy)(const bloom_stage *stage) {
    stage_occupancy occupancy = {};
    for (size_t index = 0; index < stage->geometry.block_count; index++) {
        uint64_t passing_selectors = 1; /* of the 64^8 possible selectors */
        for (size_t lane = 0; lane < BLOOM_LANES; lane++) {
            unsigned set = popcount(stage->blocks[index].lanes[lane]);
            occupancy.set_bits += set;
            passing_selectors *= set;
        }
        occupancy.pass_rate += (double)passing_selectors;
    }
    occupancy.pass_rate /= 0x1p48 * (double)stage->geometry.block_count;
    return occupancy;
}
