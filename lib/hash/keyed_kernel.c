/* Long strings: two passes of 32-bit NH compress each block to 128 bits, and a polynomial modulo
 * 2^61 - 1 joins the blocks. The proof is in docs/hashing.md. */
#include "base/simd.h"
#include "hash/keyed.h"

enum { STRIPE = 64, STRIPES_IN_BLOCK = 16, BLOCK = STRIPE * STRIPES_IN_BLOCK };

static_assert(sizeof((riddle_hash_key *)0)->nh == BLOCK + STRIPE,
              "the second pass takes each stripe's key from the stripe after it");

typedef struct {
    simd_words first, second;
} pass_sums;

ALWAYS_INLINE void add_stripe(pass_sums *sums, const uint64_t *key, const uint8_t *stripe) {
    for (size_t word = 0; word < STRIPE / 8; word += SIMD_WORDS) {
        simd_words data = simd_load_words(stripe + 8 * word);
        sums->first = simd_add_nh(sums->first, data, simd_load_words(key + word));
        sums->second = simd_add_nh(sums->second, data, simd_load_words(key + word + STRIPE / 8));
    }
}

/* The block's last stripe ends where the block does, and so may overlap the bytes before it. */
ALWAYS_INLINE riddle_u128 compress_block(const riddle_hash_key *key, const uint8_t *block,
                                         size_t size) {
    pass_sums sums = {simd_zero_words(), simd_zero_words()};
    size_t offset = 0;
    for (; offset + STRIPE < size; offset += STRIPE)
        add_stripe(&sums, key->nh + offset / 8, block + offset);
    add_stripe(&sums, key->nh + offset / 8, block + size - STRIPE);
    return (riddle_u128)simd_sum_words(sums.second) << 64 | simd_sum_words(sums.first);
}

/* Appends a compressed block as three coefficients that are each below the prime. */
ALWAYS_INLINE uint64_t append_block(const riddle_hash_key *key, uint64_t hash, riddle_u128 block) {
    uint64_t low = (uint64_t)block, high = (uint64_t)(block >> 64);
    return riddle_rolling_reduce(
        (riddle_u128)hash * key->points[2] + (riddle_u128)(low >> 4) * key->points[1] +
        (riddle_u128)(high >> 4) * key->points[0] + ((low & 15) << 4 | (high & 15)));
}

uint64_t KERNEL(riddle_hash_blocks)(const riddle_hash_key *key, const uint8_t *data, size_t size) {
    uint64_t hash = 0;
    size_t offset = 0;
    for (; offset + BLOCK < size; offset += BLOCK)
        hash = append_block(key, hash, compress_block(key, data + offset, BLOCK));
    hash = append_block(key, hash, compress_block(key, data + offset, size - offset));
    return riddle_hash_pair(key, hash, size, RIDDLE_ADDEND_LONG);
}
