/* The inline fast path of riddle_map_find_u64, where a call would cost as much as the lookup.
 * Include riddle/map.h instead: the names here are private, although their layout is part of the
 * ABI. lib/map/table.h describes the table. */
#ifndef RIDDLE_MAP_INLINE_H
#define RIDDLE_MAP_INLINE_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "riddle/hash.h"
#include "riddle/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The first member of a riddle_map. */
typedef struct riddle_map_view {
    uint64_t hash_key[4];    /* a 128-bit multiplier and addend */
    uint64_t max_slow_hash;  /* a hash up to this needs the library: it may be in another table */
    const uint64_t *tags;    /* a word for each bucket */
    uint64_t (*buckets)[16]; /* seven pairs of key and value, and a link */
    size_t shift;            /* hash >> shift is the bucket index */
} riddle_map_view;

/* riddle_hash_word without its last xorshift, which only improves bits that the map does not use to
 * select a bucket. It is still strongly universal. */
static inline uint64_t riddle_map_hash_u64(const riddle_map_view *view, uint64_t key) {
    riddle_wide sum =
        riddle_wide_sum(riddle_split((riddle_u128)view->hash_key[0] * key), view->hash_key[2],
                        view->hash_key[1] * key + view->hash_key[3]);
    return (sum.high ^ sum.high >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint8_t riddle_map_compute_tag(uint64_t hash) {
    return (uint8_t)(hash | 128);
}

static inline uint64_t riddle_map_get_overflow_bit(uint64_t hash) {
    return UINT64_C(1) << (56 | (hash >> 8 & 7));
}

/* Bit i of the result is set if slot i has the tag of `hash`. */
static inline unsigned riddle_map_match_tag(uint64_t tags, uint64_t hash) {
#ifdef __SSE2__
    __m128i tag = _mm_set1_epi8((char)riddle_map_compute_tag(hash));
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_cvtsi64_si128((long long)tags), tag)) &
           127;
#else
    const uint64_t ones = UINT64_C(0x0001010101010101);
    uint64_t differences = tags ^ riddle_map_compute_tag(hash) * ones;
    uint64_t zero_bytes = ~(((differences & 127 * ones) + 127 * ones) | differences) & 128 * ones;
    return (unsigned)(zero_bytes * UINT64_C(0x0002040810204081) >> 56);
#endif
}

static inline uint64_t *riddle_map_find_u64_inline(const riddle_map *map, uint64_t key) {
    const riddle_map_view *view = (const riddle_map_view *)map;
    uint64_t hash = riddle_map_hash_u64(view, key);
    if (__builtin_expect(hash > view->max_slow_hash, 1)) {
        uint64_t tags = view->tags[hash >> view->shift];
        unsigned slots = riddle_map_match_tag(tags, hash);
        if (slots) {
            uint64_t *bucket = view->buckets[hash >> view->shift];
            /* If most lookups hit, speculation reaches this before the tags are loaded. */
            __builtin_prefetch(bucket);
            __builtin_prefetch(bucket + 8);
            do {
                uint64_t *pair = bucket + 2 * (size_t)__builtin_ctz(slots);
                if (__builtin_expect(pair[0] == key, 1))
                    return pair + 1;
            } while (slots &= slots - 1);
        }
        if (__builtin_expect(!(tags & riddle_map_get_overflow_bit(hash)), 1))
            return NULL;
    }
    return riddle_map_find_u64(map, key);
}

/* As with getc, the function's address, and a call in parentheses, refer to the library. */
#define riddle_map_find_u64(...) riddle_map_find_u64_inline(__VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
