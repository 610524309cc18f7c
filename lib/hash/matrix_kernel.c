/* The matrix method on SIMD_WIDTH keys at once. The keys are transposed so that each vector
 * holds the same byte of every key; one shuffle then adds a nibble's contribution to one byte of
 * the hashes. */
#include "base/simd.h"
#include "hash/matrix.h"

#ifndef RIDDLE_SIMD_PORTABLE
/* Each round rotates a byte's index, in eight vectors of 16, left by one bit. */
ALWAYS_INLINE void interleave(simd_bytes vectors[8], size_t rounds) {
#pragma GCC unroll 4
    for (size_t round = 0; round < rounds; round++) {
        simd_bytes mixed[8];
        for (size_t i = 0; i < 4; i++) {
            mixed[2 * i] = simd_interleave_low(vectors[i], vectors[i + 4]);
            mixed[2 * i + 1] = simd_interleave_high(vectors[i], vectors[i + 4]);
        }
        for (size_t i = 0; i < 8; i++)
            vectors[i] = mixed[i];
    }
}

ALWAYS_INLINE void multiply_vectors(const riddle_matrix *matrix, const uint64_t *keys,
                                    uint64_t *hashes, size_t hash_bytes) {
    simd_bytes key_vectors[8], hash_vectors[8];
    for (size_t i = 0; i < 8; i++) {
        key_vectors[i] = simd_load((const uint8_t *)keys + i * SIMD_WIDTH);
        hash_vectors[i] = simd_splat(0);
    }
    interleave(key_vectors, 4);
    for (size_t byte = 0; byte < 8; byte++) {
        simd_bytes nibbles[2] = {simd_and(key_vectors[byte], simd_splat(15)),
                                 simd_high_nibbles(key_vectors[byte])};
        for (size_t i = 0; i < hash_bytes; i++)
            for (size_t half = 0; half < 2; half++)
                hash_vectors[i] ^=
                    simd_shuffle(simd_rows_load(matrix->by_nibble[i][byte][half]), nibbles[half]);
    }
    interleave(hash_vectors, 3);
    for (size_t i = 0; i < 8; i++)
        simd_store((uint8_t *)hashes + i * SIMD_WIDTH, hash_vectors[i]);
}
#endif

void KERNEL(riddle_matrix_batch)(const riddle_matrix *matrix, const uint64_t *keys, size_t count,
                                 uint64_t *hashes) {
    size_t done = 0;
#ifndef RIDDLE_SIMD_PORTABLE
    for (; done + SIMD_WIDTH <= count; done += SIMD_WIDTH) {
        if (matrix->rows <= 32)
            multiply_vectors(matrix, keys + done, hashes + done, 4);
        else
            multiply_vectors(matrix, keys + done, hashes + done, 8);
    }
#endif
    for (; done < count; done++)
        hashes[done] = multiply_by_bytes(matrix, keys[done]);
}
