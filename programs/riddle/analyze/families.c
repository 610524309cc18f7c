/* Adapts each hash family to the keys and the bucket count, and times it. */
#include "riddle/families.h"

#include <stdlib.h>

#include "analyze/analyze.h"
#include "common/clock.h"
#include "common/message.h"
#include "riddle/hash.h"

enum { MATRIX_BATCH = 1024 };

static const uint64_t *get_numbers(const hashing_job *job) {
    return BUFFER_ITEMS(&job->keys->numbers, uint64_t);
}

static riddle_bytes get_key_bytes(const hashing_job *job, size_t index) {
    return job->keys->are_integers ? (riddle_bytes){&get_numbers(job)[index], sizeof(uint64_t)}
                                   : BUFFER_ITEMS(&job->keys->strings, riddle_bytes)[index];
}

/* Returns how many hash bits to request. If `buckets` is no power of two, 16 extra bits make the
 * bias of the reduction negligible. */
static unsigned compute_hash_bits(uint64_t buckets) {
    return floor_log2(buckets) + (buckets & (buckets - 1) ? 16 : 0);
}

static uint32_t bucket_from_bits(const hashing_job *job, uint64_t bits, unsigned count) {
    return (uint32_t)reduce_hash64(bits << (64 - count), job->buckets);
}

static double hash_by_function(const hashing_job *job, uint32_t *buckets,
                               uint64_t hash(uint64_t, uint64_t)) {
    double start = get_monotonic_seconds();
    for (size_t i = 0; i < job->keys->count; i++)
        buckets[i] = (uint32_t)hash(get_numbers(job)[i], job->buckets);
    return get_monotonic_seconds() - start;
}

static double hash_by_division(const hashing_job *job, uint32_t *buckets) {
    return hash_by_function(job, buckets, riddle_hash_division);
}

static double hash_by_multiplication(const hashing_job *job, uint32_t *buckets) {
    return hash_by_function(job, buckets, riddle_hash_multiplication);
}

static double hash_by_mid_square(const hashing_job *job, uint32_t *buckets) {
    uint64_t all_bits = 1;
    for (size_t i = 0; i < job->keys->count; i++)
        all_bits |= get_numbers(job)[i];
    /* A square has few bits to spare, so 5 extra ones are reduced modulo the bucket count. */
    unsigned bits = floor_log2(job->buckets) + (job->buckets & (job->buckets - 1) ? 5 : 0);
    double start = get_monotonic_seconds();
    for (size_t i = 0; i < job->keys->count; i++)
        buckets[i] =
            (uint32_t)(riddle_hash_mid_square(get_numbers(job)[i], floor_log2(all_bits) + 1, bits) %
                       job->buckets);
    return get_monotonic_seconds() - start;
}

static double hash_by_radix(const hashing_job *job, uint32_t *buckets) {
    const riddle_bytes *strings = BUFFER_ITEMS(&job->keys->strings, riddle_bytes);
    uint64_t base = 128;
    for (size_t i = 0; i < job->keys->count; i++)
        for (size_t offset = 0; offset < strings[i].size; offset++)
            base = ((const uint8_t *)strings[i].data)[offset] < 128 ? base : 256;
    double start = get_monotonic_seconds();
    for (size_t i = 0; i < job->keys->count; i++)
        buckets[i] = (uint32_t)riddle_hash_radix(strings[i], base, job->buckets);
    return get_monotonic_seconds() - start;
}

static double hash_by_matrix(const hashing_job *job, uint32_t *buckets) {
    static riddle_matrix matrix;
    unsigned bits = compute_hash_bits(job->buckets);
    fail_unless_ok(riddle_matrix_draw(&matrix, bits, 64, job->seed));
    uint64_t hashes[MATRIX_BATCH];
    double start = get_monotonic_seconds();
    for (size_t first = 0; first < job->keys->count; first += MATRIX_BATCH) {
        size_t count = min_size(MATRIX_BATCH, job->keys->count - first);
        riddle_hash_matrix_many(&matrix, get_numbers(job) + first, count, hashes);
        for (size_t i = 0; i < count; i++)
            buckets[first + i] = bucket_from_bits(job, hashes[i], bits);
    }
    return get_monotonic_seconds() - start;
}

static double hash_by_dot_product(const hashing_job *job, uint32_t *buckets) {
    uint32_t count = (uint32_t)job->buckets, largest_prime = UINT32_MAX - 4;
    uint32_t prime = riddle_prime_from(count) == count ? count : largest_prime;
    size_t max_length = 0;
    for (size_t i = 0; i < job->keys->count; i++)
        max_length = max_size(max_length, get_key_bytes(job, i).size);
    size_t digits = riddle_dot_digits(prime, max_length);
    uint32_t *coefficients = check_allocation(calloc(digits, sizeof *coefficients));
    fail_unless_ok(riddle_dot_draw(coefficients, digits, prime, job->seed));
    double start = get_monotonic_seconds();
    for (size_t i = 0; i < job->keys->count; i++)
        buckets[i] = riddle_hash_dot(coefficients, prime, get_key_bytes(job, i)) % count;
    double elapsed = get_monotonic_seconds() - start;
    free(coefficients);
    return elapsed;
}

static double hash_by_keyed_hash(const hashing_job *job, uint32_t *buckets) {
    riddle_hash_key key;
    if (job->seed)
        riddle_hash_key_from_seed(&key, *job->seed);
    else
        fail_unless_ok(riddle_hash_key_random(&key));
    double start = get_monotonic_seconds();
    for (size_t i = 0; i < job->keys->count; i++) {
        uint64_t hash = job->keys->are_integers ? riddle_hash_u64(&key, get_numbers(job)[i])
                                                : riddle_hash_bytes(&key, get_key_bytes(job, i));
        buckets[i] = bucket_from_bits(job, hash, 64);
    }
    return get_monotonic_seconds() - start;
}

const hash_family families[FAMILY_COUNT] = {
    {"division", hash_by_division, false},     {"multiplication", hash_by_multiplication, false},
    {"mid-square", hash_by_mid_square, false}, {"radix", hash_by_radix, false},
    {"matrix", hash_by_matrix, true},          {"dot-product", hash_by_dot_product, true},
    {"keyed", hash_by_keyed_hash, true},
};
