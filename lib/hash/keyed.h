#ifndef RIDDLE_HASH_KEYED_H
#define RIDDLE_HASH_KEYED_H

#include "base/bits.h"
#include "base/kernel.h"
#include "riddle/hash.h"

/* Saved files are checksummed with the keyed hash of this seed. */
constexpr uint64_t CHECKSUM_SEED = 1;

/* The hash of a string of over 128 bytes. */
typedef uint64_t hash_blocks_fn(const riddle_hash_key *key, const uint8_t *data, size_t size);
DECLARE_KERNELS(hash_blocks_fn, riddle_hash_blocks);

/* Equals riddle_hash_bytes, but has no branch on sizes from 8 to 32 bytes. Names and other short
 * keys fall on both sides of 16 bytes, and in a batch a misprediction costs more than the hash. */
ALWAYS_INLINE uint64_t hash_batched_bytes(const riddle_hash_key *key, riddle_bytes bytes) {
    const uint8_t *data = bytes.data;
    size_t size = bytes.size;
    if (__builtin_expect(size < 8 || size > 32, 0))
        return riddle_hash_bytes(key, bytes);
    uint64_t is_long = (uint64_t)((int64_t)(16 - size) >> 63);
    size_t inner = is_long & 8;
    uint64_t first = load_u64(data), last = load_u64(data + size - 8);
    riddle_wide tail =
        riddle_split(riddle_nh_term(key->nh, load_u64(data + size - 8 - inner), last));
    riddle_wide sum = riddle_split(riddle_nh_term(key->nh + 2, first, load_u64(data + inner)));
    sum = riddle_wide_sum(riddle_wide_sum(sum, tail.low, tail.high), size, 0);
    return riddle_hash_pair(key, first ^ ((first ^ sum.low) & is_long),
                            last ^ ((last ^ sum.high) & is_long),
                            min_size(size, RIDDLE_ADDEND_COMPRESSED));
}

#endif
