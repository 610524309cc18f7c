/* The hash table of entries, for kernels. A bucket is one cache line, and a full bucket
 * overflows into the next.
 *
 *      | tag tag tag tag tag tag tag tag | value value value value value value value value |
 *
 * A tag is the low 30 bits of a hash, whose high bits select the bucket, and a 2-bit slot_kind.
 * Slots fill from the left. */
#ifndef RIDDLE_MATCH_TABLE_H
#define RIDDLE_MATCH_TABLE_H

#include "base/simd.h"
#include "match/matcher.h"

constexpr uint32_t COLLISION_IN_TRIE = UINT32_C(1) << COLLISION_SIZES;

/* For a uint32_t or a vector of them. */
#define MAKE_TAG(hash, kind) ((hash) << 2 | (uint32_t)(kind))

ALWAYS_INLINE size_t get_home_bucket(const match_plan *plan, uint32_t hash) {
    return hash * get_bucket_count(plan) >> 32;
}

ALWAYS_INLINE bool is_full(const table_bucket *bucket) {
    return bucket->tags[BUCKET_SLOTS - 1] != SLOT_EMPTY;
}

/* Overflow wraps around within a shard. Building leaves each shard a bucket that is not full, so
 * every probe sequence ends. */
ALWAYS_INLINE size_t get_next_bucket(const match_plan *plan, size_t bucket) {
    return (uint32_t)(bucket + 1) % plan->buckets_in_shard ? bucket + 1
                                                           : bucket + 1 - plan->buckets_in_shard;
}

/* Iterates over the slots that have one tag. */
typedef struct {
    size_t bucket;
    uint32_t tag;
    unsigned unvisited;
    uint32_t *value; /* of the current slot */
} slot_iterator;

ALWAYS_INLINE slot_iterator find_slots_by_hash(const riddle_matcher *matcher, uint32_t hash,
                                               slot_kind kind) {
    size_t bucket = get_home_bucket(&matcher->plan, hash);
    uint32_t tag = MAKE_TAG(hash, kind);
    return (slot_iterator){bucket, tag, simd_equal_tags(matcher->buckets[bucket].tags, tag),
                           nullptr};
}

/* Returns false after the last slot, leaving `iterator` at the first bucket that is not full. */
ALWAYS_INLINE bool next_slot(const riddle_matcher *matcher, slot_iterator *iterator) {
    while (!iterator->unvisited) {
        if (!is_full(&matcher->buckets[iterator->bucket]))
            return false;
        iterator->bucket = get_next_bucket(&matcher->plan, iterator->bucket);
        iterator->unvisited =
            simd_equal_tags(matcher->buckets[iterator->bucket].tags, iterator->tag);
    }
    unsigned slot = count_trailing_zeros(iterator->unvisited);
    iterator->unvisited &= iterator->unvisited - 1;
    iterator->value = &matcher->buckets[iterator->bucket].values[slot];
    return true;
}

#endif
