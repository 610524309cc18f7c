/* The bodies of riddle/hash.h's inline functions, where a call would cost as much as the hash.
 * Include that header instead: the other names here are private. */
#ifndef RIDDLE_HASH_INLINE_H
#define RIDDLE_HASH_INLINE_H

#include <string.h>

#include "riddle/hash.h"

#ifdef __cplusplus
extern "C" {
#endif

__extension__ typedef unsigned __int128 riddle_u128;

enum {
    /* Addends 0 to 16 serve the strings of that length, which are hashed without compression. */
    RIDDLE_ADDEND_COMPRESSED = 17,
    RIDDLE_ADDEND_LONG = 18,
    RIDDLE_ADDEND_INTEGER = 19,
};

RIDDLE_API uint64_t riddle_hash_long_bytes(const riddle_hash_key *key, const uint8_t *data,
                                           size_t size);

static inline uint64_t riddle_read_word(const uint8_t *data, size_t size) {
    uint64_t word = 0;
    memcpy(&word, data, size);
    return word;
}

static inline riddle_u128 riddle_join_words(const uint64_t words[2]) {
    return (riddle_u128)words[1] << 64 | words[0];
}

/* A number modulo 2^128, for longer sums, in which gcc passes a riddle_u128 through the stack. */
typedef struct riddle_wide {
    uint64_t low, high;
} riddle_wide;

static inline riddle_wide riddle_wide_sum(riddle_wide a, uint64_t low, uint64_t high) {
    a.high += high + __builtin_add_overflow(a.low, low, &a.low);
    return a;
}

static inline riddle_wide riddle_split(riddle_u128 whole) {
    riddle_wide halves = {(uint64_t)whole, (uint64_t)(whole >> 64)};
    return halves;
}

/* One term of the NH hash. */
static inline riddle_u128 riddle_nh_term(const uint64_t key[2], uint64_t first, uint64_t second) {
    return (riddle_u128)(first + key[0]) * (second + key[1]);
}

/* NH of 16 bytes or more, in steps of 16; the last step overlaps the one before it. */
static inline riddle_u128 riddle_nh(const uint64_t *key, const uint8_t *data, size_t size) {
    const uint8_t *last = data + size - 16;
    riddle_u128 sum = riddle_nh_term(key, riddle_read_word(last, 8), riddle_read_word(last + 8, 8));
    /* Counted, so that a compiler that knows the size's range can unroll it. */
    for (size_t steps = (size - 1) / 16; steps > 0; steps--, data += 16) {
        key += 2;
        sum += riddle_nh_term(key, riddle_read_word(data, 8), riddle_read_word(data + 8, 8));
    }
    return sum;
}

/* Mixes the top half of a sum with a bijection, which preserves the collision bound. Without it,
 * some keys would map evenly spaced inputs to only a few buckets. */
static inline uint64_t riddle_hash_finish(uint64_t top) {
    top = (top ^ top >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return top ^ top >> 32;
}

/* Pair-multiply-shift: strongly universal on two words. */
static inline uint64_t riddle_hash_pair(const riddle_hash_key *key, uint64_t first, uint64_t second,
                                        size_t addend) {
    riddle_wide a = {first, 0}, b = {second, 0};
    a = riddle_wide_sum(a, key->multipliers[1][0], key->multipliers[1][1]);
    b = riddle_wide_sum(b, key->multipliers[2][0], key->multipliers[2][1]);
    uint64_t across = a.low * b.high + a.high * b.low;
    riddle_wide product = riddle_split((riddle_u128)a.low * b.low);
    product.high += across;
    return riddle_hash_finish(
        riddle_wide_sum(product, key->addends[addend][0], key->addends[addend][1]).high);
}

/* Multiply-add-shift: strongly universal on one word. */
static inline uint64_t riddle_hash_word(const uint64_t multiplier[2], const uint64_t addend[2],
                                        uint64_t value) {
    riddle_u128 sum = riddle_join_words(multiplier) * value + riddle_join_words(addend);
    return riddle_hash_finish((uint64_t)(sum >> 64));
}

static inline uint64_t riddle_hash_u64(const riddle_hash_key *key, uint64_t value) {
    return riddle_hash_word(key->multipliers[0], key->addends[RIDDLE_ADDEND_INTEGER], value);
}

static inline uint64_t riddle_hash_bytes(const riddle_hash_key *key, riddle_bytes bytes) {
    const uint8_t *data = (const uint8_t *)bytes.data;
    size_t size = bytes.size;
    if (size > 16) {
        if (size > 128)
            return riddle_hash_long_bytes(key, data, size);
        riddle_wide sum = riddle_wide_sum(riddle_split(riddle_nh(key->nh, data, size)), size, 0);
        return riddle_hash_pair(key, sum.low, sum.high, RIDDLE_ADDEND_COMPRESSED);
    }
    uint64_t first = 0, second = 0;
    if (__builtin_expect(size >= 8, 1)) {
        first = riddle_read_word(data, 8);
        second = riddle_read_word(data + size - 8, 8);
    } else if (size >= 4) {
        first = riddle_read_word(data, 4);
        second = riddle_read_word(data + size - 4, 4);
    } else if (size > 0) {
        first = (uint64_t)data[0] << 8 | data[size / 2];
        second = data[size - 1];
    }
    return riddle_hash_pair(key, first, second, size);
}

/* `value` modulo 2^61 - 1, for a value under 2^124. */
static inline uint64_t riddle_rolling_reduce(riddle_u128 value) {
    uint64_t sum = ((uint64_t)value & RIDDLE_ROLLING_PRIME) + (uint64_t)(value >> 61);
    sum = (sum & RIDDLE_ROLLING_PRIME) + (sum >> 61);
    return sum >= RIDDLE_ROLLING_PRIME ? sum - RIDDLE_ROLLING_PRIME : sum;
}

static inline uint64_t riddle_rolling_append(const riddle_rolling_key *key, uint64_t hash,
                                             uint8_t byte) {
    return riddle_rolling_reduce((riddle_u128)hash * key->powers[1] + byte);
}

static inline uint64_t riddle_rolling_slide(const riddle_rolling_key *key, uint64_t hash,
                                            uint8_t leaving, uint8_t entering, uint64_t power) {
    return riddle_rolling_reduce((riddle_u128)hash * key->powers[1] + entering +
                                 (riddle_u128)(RIDDLE_ROLLING_PRIME - power) * leaving);
}

static inline uint64_t riddle_rolling_substring(uint64_t prefix_before, uint64_t prefix_through,
                                                uint64_t power) {
    return riddle_rolling_reduce((riddle_u128)(RIDDLE_ROLLING_PRIME - power) * prefix_before +
                                 prefix_through);
}

#ifdef __cplusplus
}
#endif

#endif
