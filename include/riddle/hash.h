/* Keyed hashes and the Rabin-Karp rolling hash. docs/hashing.md proves the bounds.
 *
 * A bound holds for inputs chosen without knowledge of the key or of hashes made with it. These
 * are hashes for tables and filters, not for signatures or passwords.
 *
 * A value depends on the key and the input alone, never on the kernel or processor. Threads may
 * share a key. Hashing cannot fail and never allocates. */
#ifndef RIDDLE_HASH_H
#define RIDDLE_HASH_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Keyed hashes */

/* Plain data: copy it freely. The fields are private. */
typedef struct riddle_hash_key {
    uint64_t nh[136];
    uint64_t multipliers[3][2];
    uint64_t addends[20][2];
    uint64_t points[3];
    uint64_t kernel;
} riddle_hash_key;

/* Draws every bit of a key from the operating system. Fails with RIDDLE_ERROR_RANDOM. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_hash_key_random(riddle_hash_key *key);

/* Makes the key that `seed` stands for, for results that must repeat. */
RIDDLE_API void riddle_hash_key_from_seed(riddle_hash_key *key, uint64_t seed);

/* Two different integers agree on any chosen b bits of their hashes with probability 2^-b. */
static inline uint64_t riddle_hash_u64(const riddle_hash_key *key, uint64_t value);

/* Two different strings agree on any chosen b bits of their hashes with probability at most
 * 2^-b + e. Up to 16 bytes e is 0, up to 128 bytes 2^-63, and for n KiB (3n + 2) / 2^61. */
static inline uint64_t riddle_hash_bytes(const riddle_hash_key *key, riddle_bytes bytes);

/* The rolling hash: s[0] B^(n-1) + s[1] B^(n-2) + ... + s[n-1] modulo 2^61 - 1, for a random base
 * B. Two different strings of the same length n collide with probability under n / 2^61. */

#define RIDDLE_ROLLING_PRIME ((UINT64_C(1) << 61) - 1)

typedef struct riddle_rolling_key {
    uint64_t powers[9]; /* B^0 to B^8 */
} riddle_rolling_key;

/* Draws the base from the operating system. Fails with RIDDLE_ERROR_RANDOM. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_rolling_key_random(riddle_rolling_key *key);

/* Makes the key that `seed` stands for. */
RIDDLE_API void riddle_rolling_key_from_seed(riddle_rolling_key *key, uint64_t seed);

/* Makes the key with this very base, modulo the prime. No bound holds for a base that is known. */
RIDDLE_API void riddle_rolling_key_from_base(riddle_rolling_key *key, uint64_t base);

RIDDLE_API uint64_t riddle_rolling_hash(const riddle_rolling_key *key, riddle_bytes bytes);

/* B^width, which the calls below take for a window of `width` bytes. O(log width). */
RIDDLE_API uint64_t riddle_rolling_power(const riddle_rolling_key *key, uint64_t width);

/* Writes the hashes of the first 0, 1 ... bytes.size bytes to `prefixes`: bytes.size + 1 words. */
RIDDLE_API void riddle_rolling_prefixes(const riddle_rolling_key *key, riddle_bytes bytes,
                                        uint64_t *prefixes);

/* The hash of a string with `byte` appended. The empty string's hash is 0. */
static inline uint64_t riddle_rolling_append(const riddle_rolling_key *key, uint64_t hash,
                                             uint8_t byte);

/* The hash of a window moved on by one byte, in O(1). */
static inline uint64_t riddle_rolling_slide(const riddle_rolling_key *key, uint64_t hash,
                                            uint8_t leaving, uint8_t entering, uint64_t power);

/* The hash of bytes [i, j), in O(1), from prefixes[i], prefixes[j] and the power for j - i. */
static inline uint64_t riddle_rolling_substring(uint64_t prefix_before, uint64_t prefix_through,
                                                uint64_t power);

#ifdef __cplusplus
}
#endif

#include "riddle/hash_inline.h"

#endif
