/* hash.h, families.h and spread.h. It prints the seeded hashes, which users may have stored. */
#include <inttypes.h>

#include <riddle/families.h>
#include <riddle/hash.h>
#include <riddle/spread.h>

#include "expect.h"

static void use_keyed_hash(void) {
    riddle_hash_key key;
    EXPECT_OK(riddle_hash_key_random(&key));
    riddle_hash_key_from_seed(&key, 1);
    static const uint8_t zeros[5000] = {0};
    printf("%016" PRIx64 "\n", riddle_hash_u64(&key, 42));
    printf("%016" PRIx64 "\n", riddle_hash_bytes(&key, make_string("ant")));
    printf("%016" PRIx64 "\n", riddle_hash_bytes(&key, make_bytes(zeros, sizeof zeros)));
}

static void use_rolling_hash(void) {
    riddle_rolling_key key;
    EXPECT_OK(riddle_rolling_key_random(&key));
    riddle_rolling_key_from_seed(&key, 1);
    uint64_t prefixes[4], power = riddle_rolling_power(&key, 2);
    uint64_t hash = riddle_rolling_hash(&key, make_string("nt"));
    riddle_rolling_prefixes(&key, make_string("ant"), prefixes);
    EXPECT(hash < RIDDLE_ROLLING_PRIME);
    EXPECT(riddle_rolling_append(&key, prefixes[2], 't') == prefixes[3]);
    EXPECT(riddle_rolling_slide(&key, prefixes[2], 'a', 't', power) == hash);
    EXPECT(riddle_rolling_substring(prefixes[1], prefixes[3], power) == hash);
    riddle_rolling_key_from_base(&key, 10);
    EXPECT(riddle_rolling_power(&key, 3) == 1000);
}

static void use_families(void) {
    EXPECT(riddle_hash_division(100, 12) == 4 && riddle_hash_multiplication(123456, 10000) == 41);
    EXPECT(riddle_hash_mid_square(15, 4, 4) == 8);
    EXPECT(riddle_hash_radix(make_string("pt"), 128, 100000) == 14452);

    static riddle_matrix matrix;
    const uint64_t seed = 1, rows[] = {3}, keys[] = {1, 3};
    uint64_t hashes[2];
    EXPECT_OK(riddle_matrix_draw(&matrix, 8, 64, &seed));
    EXPECT_OK(riddle_matrix_from_rows(&matrix, rows, 1));
    riddle_hash_matrix_many(&matrix, keys, 2, hashes);
    EXPECT(hashes[0] == 1 && hashes[1] == 0 && riddle_hash_matrix(&matrix, 2) == 1);

    uint32_t coefficients[16], prime = riddle_prime_from(256);
    size_t digit_count = riddle_dot_digits(prime, 3);
    EXPECT(prime == 257 && digit_count <= 16);
    EXPECT_OK(riddle_dot_draw(coefficients, digit_count, prime, &seed));
    EXPECT(riddle_hash_dot(coefficients, prime, make_string("ant")) < prime);
}

static void use_spread(void) {
    const uint32_t buckets[] = {0, 0, 1, 2};
    uint32_t lengths[4] = {0};
    riddle_spread actual = riddle_spread_measure(buckets, 4, 4, lengths);
    EXPECT(actual.empty_buckets == 1 && actual.colliding_pairs == 1 && actual.longest_chain == 2);
    EXPECT(riddle_spread_p_value(4, 4, actual.chi_squared) > 0);
    riddle_spread expected = riddle_spread_expected(4, 4);
    EXPECT(expected.keys_to_fill > 8 && expected.probes_per_hit > 1 &&
           expected.probes_per_miss > 0);
    EXPECT(riddle_spread_expected_chains(4, 4, 0) > 1);
}

int main(void) {
    use_keyed_hash();
    use_rolling_hash();
    use_families();
    use_spread();
    return EXIT_SUCCESS;
}
