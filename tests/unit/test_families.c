/* The worked examples of docs/hashing.md, and small universal families enumerated whole. */
#include "numeric.h"
#include "riddle/families.h"

static void test_documented_examples(void **) {
    assert_int_equal(riddle_hash_division(100, 12), 4);
    assert_int_equal(riddle_hash_multiplication(123456, 16384), 67);
    assert_int_equal(riddle_hash_mid_square(181, 8, 6), 63);
    assert_int_equal(riddle_hash_mid_square(77, 7, 4), 9);
    assert_int_equal(riddle_hash_radix(bytes_from_string("ABC"), 128, 0), 1073475);
    assert_int_equal(riddle_hash_radix(bytes_from_string("ABC"), 128, 101), 47);
    riddle_matrix matrix;
    assert_ok(riddle_matrix_from_rows(&matrix, (uint64_t[]){0x9, 0x7, 0xe}, 3));
    assert_int_equal(riddle_hash_matrix(&matrix, 0x5), 5);
    assert_int_equal(riddle_hash_dot((uint32_t[]){3, 10, 5}, 17, bytes_from_string("a")), 0);
}

/* The values are those of integer arithmetic on the square root of 5, to 200 digits. */
static void test_multiplication_of_large_keys(void **) {
    assert_int_equal(riddle_hash_multiplication(UINT64_MAX, 1000000007), 333576601);
    assert_int_equal(riddle_hash_multiplication(UINT64_C(12345678901234567), UINT64_C(1) << 60),
                     UINT64_C(659571476284048092));
}

/* Through its address, a function is the library's copy. The oracle multiplies in 32-bit digits. */
static void test_multiplication_carries(void **) {
    static const uint32_t golden[4] = {0x5cedc834, 0xf39cc060, 0x7f4a7c15, 0x9e3779b9};
    uint64_t (*volatile exported)(uint64_t, uint64_t) = riddle_hash_multiplication;
    uint64_t random = 5;
    for (int round = 0; round < 10000; round++) {
        uint64_t k = next_random(&random) >> round % 61, m = next_random(&random) >> round % 64;
        __extension__ unsigned __int128 by_k = 0, by_m = 0, range = m - 1;
        for (size_t i = 0; i < COUNT_OF(golden); i++) {
            by_k = (by_k >> 32) + (__extension__(unsigned __int128) k * golden[i]);
            by_m = (by_m + (range + 1) * (uint32_t)by_k) >> 32;
        }
        assert_int_equal(riddle_hash_multiplication(k, m), by_m);
        assert_int_equal(exported(k, m), by_m);
    }
}

static void test_radix_matches_horner(void **) {
    uint64_t random = 1;
    for (int round = 0; round < 1000; round++) {
        uint8_t digits[40];
        uint64_t base = next_random(&random) >> round % 64,
                 m = next_random(&random) >> round / 16 | 1;
        uint64_t expected = 0;
        for (size_t i = 0; i < sizeof digits; i++) {
            digits[i] = (uint8_t)next_random(&random);
            expected =
                (uint64_t)((__extension__(unsigned __int128) expected * base + digits[i]) % m);
            assert_int_equal(riddle_hash_radix((riddle_bytes){digits, i + 1}, base, m), expected);
        }
    }
}

static void test_matrix_family_is_universal(void **) {
    enum { B = 3, U = 4 };
    static unsigned collisions[1 << U][1 << U];
    static riddle_matrix matrix;
    for (uint64_t bits = 0; bits < 1 << B * U; bits++) {
        assert_ok(riddle_matrix_from_rows(&matrix,
                                          (uint64_t[]){bits & 15, bits >> 4 & 15, bits >> 8}, B));
        for (uint64_t x = 0; x < 1 << U; x++)
            for (uint64_t y = 0; y < x; y++)
                collisions[x][y] +=
                    riddle_hash_matrix(&matrix, x) == riddle_hash_matrix(&matrix, y);
    }
    for (size_t x = 0; x < 1 << U; x++)
        for (size_t y = 0; y < x; y++)
            assert_int_equal(collisions[x][y], 1 << (B * U - B));
}

static void test_matrix_batch_matches_row_parity(void **) {
    static riddle_matrix matrix;
    uint64_t random = 2, rows[64], keys[200], hashes[200];
    for (unsigned b = 0; b <= 64; b++) {
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            hashes[i] = keys[i] = next_random(&random);
        for (size_t row = 0; row < b; row++)
            rows[row] = next_random(&random);
        assert_ok(riddle_matrix_from_rows(&matrix, rows, b));
        size_t count = COUNT_OF(keys) - b;
        riddle_hash_matrix_many(&matrix, hashes, count, hashes);
        for (size_t i = 0; i < count; i++) {
            uint64_t expected = 0;
            for (size_t row = 0; row < b; row++)
                expected |= (uint64_t)(popcount(rows[row] & keys[i]) % 2) << row;
            assert_int_equal(hashes[i], expected);
            assert_int_equal(riddle_hash_matrix(&matrix, keys[i]), expected);
        }
    }
    assert_ok(riddle_matrix_draw(&matrix, 10, 20, nullptr));
    assert_less_than(riddle_hash_matrix(&matrix, 12345), 1024);
    assert_int_equal(riddle_hash_matrix(&matrix, 1 << 20), 0);
    assert_int_equal(riddle_matrix_draw(&matrix, 65, 8, nullptr), RIDDLE_ERROR_ARGUMENT);
}

static void test_dot_product_family_is_universal(void **) {
    enum { PRIME = 11, DIGITS = 6, FAMILY = 11 * 11 * 11 * 11 * 11 * 11 };
    static const riddle_bytes keys[] = {{"", 0},    {"\0", 1},  {"a", 1},
                                        {"a\0", 2}, {"\0a", 2}, {"a\1", 2}};
    unsigned collisions[COUNT_OF(keys)][COUNT_OF(keys)] = {};
    assert_int_equal(riddle_dot_digits(PRIME, 2), DIGITS);
    for (uint32_t member = 0; member < FAMILY; member++) {
        uint32_t coefficients[DIGITS], hashes[COUNT_OF(keys)];
        for (uint32_t i = 0, rest = member; i < DIGITS; i++, rest /= PRIME)
            coefficients[i] = rest % PRIME;
        for (size_t x = 0; x < COUNT_OF(keys); x++) {
            hashes[x] = riddle_hash_dot(coefficients, PRIME, keys[x]);
            for (size_t y = 0; y < x; y++)
                collisions[x][y] += hashes[x] == hashes[y];
        }
    }
    for (size_t x = 0; x < COUNT_OF(keys); x++)
        for (size_t y = 0; y < x; y++)
            assert_int_equal(collisions[x][y], FAMILY / PRIME);
}

static void test_dot_product_matches_bitwise_sum(void **) {
    uint64_t random = 3;
    for (size_t round = 0; round < 600; round++) {
        uint32_t prime = riddle_prime_from((uint32_t)(next_random(&random) >> (32 + round % 31)));
        uint8_t key[41] = {};
        size_t size = round % 41, count = riddle_dot_digits(prime, size), width = floor_log2(prime);
        for (size_t i = 0; i <= size; i++)
            key[i] = i < size ? (uint8_t)next_random(&random) : 1;
        uint32_t *coefficients = checked_calloc(count, sizeof *coefficients);
        assert_ok(riddle_dot_draw(coefficients, count, prime, &random));
        uint64_t expected = 0;
        for (size_t bit = 0; bit <= 8 * size; bit++) {
            assert_less_than(coefficients[bit / width], prime);
            if (key[bit / 8] >> bit % 8 & 1)
                expected =
                    (expected + ((uint64_t)coefficients[bit / width] << bit % width)) % prime;
        }
        assert_int_equal(riddle_hash_dot(coefficients, prime, (riddle_bytes){key, size}), expected);
        free(coefficients);
    }
    assert_int_equal(riddle_dot_draw(nullptr, 0, 91, nullptr), RIDDLE_ERROR_ARGUMENT);
    assert_int_equal(riddle_prime_from(1024), 1031);
    assert_int_equal(riddle_prime_from(UINT32_MAX - 3), 0);
}

static uint64_t find_smallest_divisor(uint64_t n) {
    for (uint64_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return divisor;
    return n;
}

static void check_prime_from(uint32_t n) {
    uint64_t expected = max_size(n, 2);
    while (find_smallest_divisor(expected) != expected)
        expected++;
    assert_int_equal(riddle_prime_from(n), (expected > UINT32_MAX ? 0 : expected));
}

static void test_primes_match_trial_division(void **) {
    uint64_t random = 4;
    for (uint32_t n = 0; n < 20000; n++)
        check_prime_from(n);
    for (size_t round = 0; round < 300; round++)
        check_prime_from((uint32_t)next_random(&random));
    /* Composite, though it passes for a prime with the bases 2, 3, 5 and 7. */
    check_prime_from(3215031751);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_documented_examples),
        cmocka_unit_test(test_multiplication_of_large_keys),
        cmocka_unit_test(test_multiplication_carries),
        cmocka_unit_test(test_radix_matches_horner),
        cmocka_unit_test(test_matrix_family_is_universal),
        cmocka_unit_test(test_matrix_batch_matches_row_parity),
        cmocka_unit_test(test_dot_product_family_is_universal),
        cmocka_unit_test(test_dot_product_matches_bitwise_sum),
        cmocka_unit_test(test_primes_match_trial_division),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
