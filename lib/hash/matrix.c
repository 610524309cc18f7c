#include "hash/matrix.h"

#include "base/bits.h"
#include "base/random.h"

riddle_status riddle_matrix_from_rows(riddle_matrix *matrix, const uint64_t *rows, unsigned b) {
    if (b > 64)
        return RIDDLE_ERROR_ARGUMENT;
    uint64_t columns[64] = {};
    for (size_t row = 0; row < b; row++)
        for (uint64_t bits = rows[row]; bits; bits &= bits - 1)
            columns[count_trailing_zeros(bits)] |= UINT64_C(1) << row;
    for (size_t byte = 0; byte < 8; byte++) {
        uint64_t *sums = matrix->by_byte[byte];
        sums[0] = 0;
        for (size_t value = 1; value < 256; value++)
            sums[value] =
                sums[value & (value - 1)] ^ columns[8 * byte + count_trailing_zeros(value)];
        for (size_t hash_byte = 0; hash_byte < 8; hash_byte++)
            for (size_t half = 0; half < 2; half++)
                for (size_t nibble = 0; nibble < 16; nibble++)
                    matrix->by_nibble[hash_byte][byte][half][nibble] =
                        (uint8_t)(sums[nibble << 4 * half] >> 8 * hash_byte);
    }
    matrix->rows = b;
    matrix->kernel = riddle_kernel_select();
    return RIDDLE_OK;
}

riddle_status riddle_matrix_draw(riddle_matrix *matrix, unsigned b, unsigned u,
                                 const uint64_t *seed) {
    uint64_t rows[64];
    riddle_status status =
        b > 64 || u > 64 ? RIDDLE_ERROR_ARGUMENT : riddle_random_words(rows, b, seed);
    if (status != RIDDLE_OK)
        return status;
    for (size_t row = 0; row < b; row++)
        rows[row] &= low_bit_mask(u);
    return riddle_matrix_from_rows(matrix, rows, b);
}

uint64_t riddle_hash_matrix(const riddle_matrix *matrix, uint64_t x) {
    return multiply_by_bytes(matrix, x);
}

void riddle_hash_matrix_many(const riddle_matrix *matrix, const uint64_t *keys, size_t count,
                             uint64_t *hashes) {
    DISPATCH_KERNEL(matrix->kernel, riddle_matrix_batch)(matrix, keys, count, hashes);
}
