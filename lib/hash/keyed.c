#include "hash/keyed.h"

#include "base/bits.h"
#include "base/random.h"

/* Derives the fields that are not uniformly random: the polynomial's powers, and the kernel. */
static void finalize_key(riddle_hash_key *key) {
    riddle_rolling_key point;
    riddle_rolling_key_from_base(&point, key->points[0] & RIDDLE_ROLLING_PRIME);
    memcpy(key->points, &point.powers[1], sizeof key->points);
    key->kernel = riddle_kernel_select();
}

riddle_status riddle_hash_key_random(riddle_hash_key *key) {
    riddle_status status = riddle_random_bytes(key, sizeof *key);
    if (status == RIDDLE_OK)
        finalize_key(key);
    return status;
}

void riddle_hash_key_from_seed(riddle_hash_key *key, uint64_t seed) {
    uint64_t words[sizeof *key / 8];
    riddle_random_words(words, COUNT_OF(words), &seed);
    memcpy(key, words, sizeof *key);
    finalize_key(key);
}

uint64_t riddle_hash_long_bytes(const riddle_hash_key *key, const uint8_t *data, size_t size) {
    /* The key may have been made on another processor. */
    riddle_kernel kernel = (riddle_kernel)key->kernel;
    if (!riddle_kernel_is_supported(kernel))
        kernel = riddle_kernel_select();
    return DISPATCH_KERNEL(kernel, riddle_hash_blocks)(key, data, size);
}
