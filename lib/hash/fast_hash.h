/* A universal hash of strings for the key tables of lists, at half the cost of riddle_hash_bytes.
 *
 * 32-bit NH compresses up to 128 bytes to a word, on which two different strings agree with
 * probability at most 2^-31. Multiply-shift then makes them agree on the top b bits of the hash
 * with probability at most 2^(1-b) + 2^-31. The low bits have no proved bound. */
#ifndef RIDDLE_HASH_FAST_HASH_H
#define RIDDLE_HASH_FAST_HASH_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bits.h"
#include "riddle/hash.h"

typedef uint64_t u64x2 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));

ALWAYS_INLINE u64x2 load_u64x2(const void *bytes) {
    u64x2 words;
    memcpy(&words, bytes, sizeof words);
    return words;
}

/* The product of the halves of each word of `data` + `key`, where the halves are added apart. */
ALWAYS_INLINE u64x2 compute_nh_terms(u64x2 data, const uint64_t key[2]) {
    u64x2 halves = (u64x2)((u32x4)data + (u32x4)load_u64x2(key));
#ifdef __SSE2__
    return (u64x2)_mm_mul_epu32((__m128i)halves, _mm_shuffle_epi32((__m128i)halves, 0xf5));
#else
    return (halves & UINT32_MAX) * (halves >> 32);
#endif
}

ALWAYS_INLINE uint64_t compute_fast_hash(const riddle_hash_key *key, riddle_bytes bytes) {
    const uint8_t *data = bytes.data;
    size_t size = bytes.size;
    u64x2 sums;
    if (__builtin_expect(size >= 8 && size <= 32, 1)) {
        /* Names fall on both sides of 16 bytes, where a branch would cost as much as the hash. */
        size_t inner = (size - 1) / 2 & 8, last = size - 8;
        sums = compute_nh_terms((u64x2){load_u64(data), load_u64(data + last)}, key->nh) +
               compute_nh_terms((u64x2){load_u64(data + inner), load_u64(data + last - inner)},
                                key->nh + 2);
    } else if (size < 8) {
        uint64_t word =
            size >= 4 ? riddle_read_word(data, 4) | riddle_read_word(data + size - 4, 4) << 32
            : size    ? (uint64_t)data[0] << 16 | (uint64_t)data[size / 2] << 8 | data[size - 1]
                      : 0;
        sums = compute_nh_terms((u64x2){word, 0}, key->nh + 4);
    } else if (size <= 128) {
        sums = compute_nh_terms(load_u64x2(data + size - 16), key->nh + 6);
        for (size_t offset = 0; offset + 16 < size; offset += 16)
            sums += compute_nh_terms(load_u64x2(data + offset), key->nh + 8 + offset / 8);
    } else {
        return riddle_hash_long_bytes(key, data, size);
    }
    /* The xorshift is a bijection, which keeps the bound and breaks up arithmetic progressions. */
    uint64_t sum = sums[0] + sums[1] + size;
    return (sum ^ sum >> 32) * (key->multipliers[0][0] | 1);
}

#endif
