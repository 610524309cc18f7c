#ifndef RIDDLE_HASH_MATRIX_H
#define RIDDLE_HASH_MATRIX_H

#include "base/kernel.h"
#include "riddle/families.h"

/* H is linear, so a key's hash is the sum of its bytes' hashes. */
static inline uint64_t multiply_by_bytes(const riddle_matrix *matrix, uint64_t x) {
    uint64_t hash = 0;
    for (size_t byte = 0; byte < 8; byte++)
        hash ^= matrix->by_byte[byte][x >> 8 * byte & 255];
    return hash;
}

typedef void matrix_batch_fn(const riddle_matrix *matrix, const uint64_t *keys, size_t count,
                             uint64_t *hashes);
DECLARE_KERNELS(matrix_batch_fn, riddle_matrix_batch);

#endif
