/* The theory against every function there is, and against random ones; then the keyed hashes
 * against the theory. */
#include <math.h>
#include <stdio.h>

#include "numeric.h"
#include "riddle/hash.h"
#include "riddle/spread.h"

enum { MAX_COUNT = 4096 };

static uint32_t buckets[MAX_COUNT], lengths[MAX_COUNT];

static void check_mean(double sum, double count, double expected, double tolerance) {
    assert_near(sum / count, expected, tolerance * (expected + 1));
}

/* With `random`, so many random functions; without, all of them. */
static void check_theory(uint32_t n, uint32_t m, uint64_t functions, uint64_t *random,
                         double tolerance) {
    riddle_spread sum = {}, expected = riddle_spread_expected(n, m);
    double rare = 0, count = (double)functions;
    for (uint64_t function = 0; function < functions; function++) {
        for (uint64_t key = 0, rest = function; key < n; key++, rest /= m)
            buckets[key] = (uint32_t)((random ? next_random(random) : rest) % m);
        riddle_spread sample = riddle_spread_measure(buckets, n, m, lengths);
        sum.empty_buckets += sample.empty_buckets;
        sum.colliding_pairs += sample.colliding_pairs;
        sum.longest_chain += sample.longest_chain;
        sum.keys_to_fill += sample.keys_to_fill;
        sum.chi_squared += sample.chi_squared;
        rare += riddle_spread_p_value(n, m, sample.chi_squared) < 0.02;
    }
    check_mean(sum.empty_buckets, count, expected.empty_buckets, tolerance);
    check_mean(sum.colliding_pairs, count, expected.colliding_pairs, tolerance);
    check_mean(sum.longest_chain, count, expected.longest_chain, tolerance);
    check_mean(sum.chi_squared, count, m - 1, 2 * tolerance);
    if (n > 20 * m)
        check_mean(sum.keys_to_fill, count, expected.keys_to_fill, 3 * tolerance);
    assert_true(!random || (rare / count > 0.008 && rare / count < 0.035));
}

static void test_theory_matches_mean(void **) {
    check_theory(1, 5, 5, nullptr, 1e-6);
    check_theory(6, 6, 46656, nullptr, 1e-6);
    check_theory(15, 2, 32768, nullptr, 1e-6);
    check_theory(3, 40, 64000, nullptr, 1e-6);
    uint64_t random = 1;
    check_theory(1000, 1000, 3000, &random, 0.01);
    check_theory(300, 4096, 3000, &random, 0.02);
    check_theory(2000, 16, 3000, &random, 0.01);
    assert_near(riddle_spread_expected(1000000, 1000000).longest_chain, 8.8, 0.1);
}

static void test_measurement_matches_brute_force(void **) {
    uint64_t random = 2;
    for (uint32_t round = 0; round < 300; round++) {
        uint32_t n = 1 + round * 3, m = 1 + (uint32_t)(next_random(&random) % 150);
        uint32_t counts[150] = {}, pairs = 0, longest = 0, empty = m, to_fill = 0;
        for (uint32_t i = 0; i < n; i++) {
            uint32_t chain = 1;
            counts[buckets[i] = (uint32_t)(next_random(&random) % m)]++;
            for (uint32_t j = 0; j < i; j++)
                chain += buckets[j] == buckets[i];
            pairs += chain - 1;
            longest = chain > longest ? chain : longest;
            if (chain == 1 && --empty == 0)
                to_fill = i + 1;
        }
        riddle_spread actual = riddle_spread_measure(buckets, n, m, lengths);
        assert_near(actual.colliding_pairs, pairs, 0);
        assert_int_equal(actual.longest_chain, longest);
        assert_near(actual.empty_buckets, empty, 0);
        assert_int_equal(actual.keys_to_fill, to_fill);
        assert_memory_equal(lengths, counts, m * sizeof *counts);
    }
}

/* Each bit of the input flips each bit of the hash for half of the inputs. */
static void test_keyed_hash_avalanche(void **) {
    enum { TRIALS = 400 };
    static const size_t sizes[] = {0, 3, 8, 16, 40, 200};
    riddle_hash_key key;
    uint64_t random = 4;
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        riddle_hash_key_from_seed(&key, s);
        size_t size = sizes[s] ? sizes[s] : 8; /* 0 stands for an integer */
        for (size_t bit = 0; bit < 8 * size; bit += 1 + size / 20) {
            unsigned flip_counts[64] = {};
            for (size_t trial = 0; trial < TRIALS; trial++) {
                uint64_t words[25], changes = 0;
                for (size_t i = 0; i < div_round_up(size, 8); i++)
                    words[i] = next_random(&random);
                for (int twice = 0; twice < 2; twice++, words[bit / 64] ^= UINT64_C(1) << bit % 64)
                    changes ^= sizes[s] ? riddle_hash_bytes(&key, (riddle_bytes){words, size})
                                        : riddle_hash_u64(&key, words[0]);
                for (; changes; changes &= changes - 1)
                    flip_counts[count_trailing_zeros(changes)]++;
            }
            for (size_t out = 0; out < 64; out++) {
                assert_less_than(TRIALS / 4, flip_counts[out]);
                assert_less_than(flip_counts[out], 3 * TRIALS / 4);
            }
        }
    }
}

static void test_structured_keys_spread_uniformly(void **) {
    riddle_hash_key key;
    for (uint64_t seed = 0; seed < 400; seed++) {
        riddle_hash_key_from_seed(&key, seed);
        char text[200];
        for (uint64_t i = 0; i < MAX_COUNT; i++) {
            uint64_t number = i << seed % 50, hash = riddle_hash_u64(&key, number);
            if (seed % 4 == 3) {
                int size = snprintf(text, sizeof text, "user%0*llu", (int)seed % 170,
                                    (unsigned long long)i);
                hash = riddle_hash_bytes(&key, (riddle_bytes){text, (size_t)size});
            }
            buckets[i] = (uint32_t)(seed % 3 ? hash >> 54 : hash % 1024);
        }
        double chi_squared = riddle_spread_measure(buckets, MAX_COUNT, 1024, lengths).chi_squared;
        assert_less_than(1e-7, riddle_spread_p_value(MAX_COUNT, 1024, chi_squared));
    }
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_theory_matches_mean),
        cmocka_unit_test(test_measurement_matches_brute_force),
        cmocka_unit_test(test_keyed_hash_avalanche),
        cmocka_unit_test(test_structured_keys_spread_uniformly),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
