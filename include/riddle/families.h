/* The textbook hash functions, to study and compare; docs/hashing.md works through each. For a
 * table, use riddle/hash.h: it is faster than the universal families here, and as safe. */
#ifndef RIDDLE_FAMILIES_H
#define RIDDLE_FAMILIES_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fixed functions onto [0, m). An m of 0 stands for 2^64. */

/* k mod m. */
RIDDLE_API uint64_t riddle_hash_division(uint64_t k, uint64_t m);

/* floor(m (kA mod 1)), with A = (sqrt 5 - 1) / 2 to 128 fractional bits. */
RIDDLE_API uint64_t riddle_hash_multiplication(uint64_t k, uint64_t m);

/* The middle `r` bits of k squared, taken as a number of 2 `key_bits` bits. Both are at most 64; an
 * odd bit over is left at the top. */
RIDDLE_API uint64_t riddle_hash_mid_square(uint64_t k, unsigned key_bits, unsigned r);

/* The string as a number, first byte highest, mod m. Base 128 suits ASCII; other bytes need 256. */
RIDDLE_API uint64_t riddle_hash_radix(riddle_bytes key, uint64_t base, uint64_t m);

/* The matrix method: h(x) = Hx over GF(2), for a matrix of b rows and u columns, each at most 64.
 * Over a random H, two different keys below 2^u collide with probability exactly 2^-b. */

/* The fields are private. It is valid on the machine that made it. */
typedef struct riddle_matrix {
    uint64_t by_byte[8][256];
    uint8_t by_nibble[8][8][2][16];
    unsigned rows, kernel;
} riddle_matrix;

/* Draws from `*seed`, or from the operating system for NULL.
 * Fails with RIDDLE_ERROR_ARGUMENT or RIDDLE_ERROR_RANDOM. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_matrix_draw(riddle_matrix *matrix, unsigned b,
                                                            unsigned u, const uint64_t *seed);

/* Bit i of a hash is then the parity of rows[i] & x. Fails with RIDDLE_ERROR_ARGUMENT. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_matrix_from_rows(riddle_matrix *matrix,
                                                                 const uint64_t *rows, unsigned b);

RIDDLE_API uint64_t riddle_hash_matrix(const riddle_matrix *matrix, uint64_t x);

/* The same for `count` keys, on vectors. `hashes` may be `keys`. */
RIDDLE_API void riddle_hash_matrix_many(const riddle_matrix *matrix, const uint64_t *keys,
                                        size_t count, uint64_t *hashes);

/* The dot product: h(x) = the sum of a_i x_i mod p, for a prime p. The digits x_i are the key's
 * bits, lowest first, and then a 1 that marks its length, in groups of floor(log2 p). Over random
 * a_i below p, two different keys of any lengths collide with probability exactly 1/p. */

/* The least prime from `n` up, or 0 if that is over 32 bits. */
RIDDLE_API uint32_t riddle_prime_from(uint32_t n);

/* How many coefficients keys of up to `key_size` bytes need; 0 for a `prime` below 2. */
RIDDLE_API size_t riddle_dot_digits(uint32_t prime, size_t key_size);

/* Draws `count` coefficients from `*seed`, or from the operating system for NULL.
 * Fails with RIDDLE_ERROR_RANDOM, or RIDDLE_ERROR_ARGUMENT if `prime` is not one. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_dot_draw(uint32_t *coefficients, size_t count,
                                                         uint32_t prime, const uint64_t *seed);

/* Reads riddle_dot_digits(prime, key.size) coefficients. Hash an integer as its bytes. */
RIDDLE_API uint32_t riddle_hash_dot(const uint32_t *coefficients, uint32_t prime, riddle_bytes key);

/* The bodies of those for which a call would cost more than the hash. They serve only for inlining:
 * any other call, and a function's address, go to the library. */
#ifndef RIDDLE_FAMILIES_INLINE
#define RIDDLE_FAMILIES_INLINE extern inline __attribute__((gnu_inline))
#endif

RIDDLE_FAMILIES_INLINE uint64_t riddle_hash_division(uint64_t k, uint64_t m) {
    return m ? k % m : k;
}

RIDDLE_FAMILIES_INLINE uint64_t riddle_hash_multiplication(uint64_t k, uint64_t m) {
    __extension__ typedef unsigned __int128 wide;
    const uint64_t a_high = UINT64_C(0x9e3779b97f4a7c15), a_low = UINT64_C(0xf39cc0605cedc834);
    uint64_t fraction = k * a_high + (uint64_t)((wide)k * a_low >> 64);
    wide scaled = (wide)fraction * m;
    /* The fraction's next 64 bits add less than m, so they seldom carry. */
    if (__builtin_expect((uint64_t)scaled < 0 - m, 1))
        return (uint64_t)(scaled >> 64);
    return m ? (uint64_t)((scaled + ((wide)(k * a_low) * m >> 64)) >> 64) : fraction;
}

RIDDLE_FAMILIES_INLINE uint64_t riddle_hash_mid_square(uint64_t k, unsigned key_bits, unsigned r) {
    __extension__ typedef unsigned __int128 wide;
    unsigned square_bits = key_bits < 64 ? 2 * key_bits : 128;
    unsigned below = square_bits > r ? (square_bits - r) / 2 : 0;
    return (uint64_t)((wide)k * k >> below) & (r < 64 ? (UINT64_C(1) << r) - 1 : UINT64_MAX);
}

#ifdef __cplusplus
}
#endif

#endif
