#include "guard.h"
#include "hash/fast_hash.h"
#include "hash/keyed.h"
#include "numeric.h"
#include "riddle/hash.h"

enum { MAX_SIZE = 3300 };

static const riddle_u128 prime = RIDDLE_ROLLING_PRIME;

static void fill_randomly(uint8_t *bytes, size_t size, uint64_t state) {
    for (size_t at = 0; at < size; at++)
        bytes[at] = (uint8_t)next_random(&state);
}

static uint64_t load_little_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

/* The string hash as docs/hashing.md defines it, without optimization. */

static riddle_u128 join_words(const uint64_t words[2]) {
    return (riddle_u128)words[1] << 64 | words[0];
}

static uint64_t reference_pair(const riddle_hash_key *key, uint64_t x, uint64_t y, size_t addend) {
    riddle_u128 sum =
        (join_words(key->multipliers[1]) + x) * (join_words(key->multipliers[2]) + y) +
        join_words(key->addends[addend]);
    uint64_t top = (uint64_t)(sum >> 64);
    top ^= top >> 32;
    top *= 0x9e3779b97f4a7c15;
    return top ^ top >> 32;
}

static uint64_t reference_long(const riddle_hash_key *key, const uint8_t *text, size_t size) {
    const uint8_t *nh = (const uint8_t *)key->nh;
    riddle_u128 polynomial = 0;
    for (size_t block = 0; block < size; block += 1024) {
        uint64_t sums[2] = {};
        for (size_t stripe = block; stripe < min_size(block + 1024, size); stripe += 64) {
            const uint8_t *data = text + min_size(stripe, size - 64);
            for (size_t i = 0; i < 16; i++) {
                const uint8_t *word = data + i / 2 * 8;
                const uint8_t *secret = nh + stripe - block + i / 2 * 8 + i % 2 * 64;
                sums[i % 2] +=
                    (uint32_t)(load_little_endian(word, 4) + load_little_endian(secret, 4)) *
                    (uint64_t)(uint32_t)(load_little_endian(word + 4, 4) +
                                         load_little_endian(secret + 4, 4));
            }
        }
        uint64_t coefficients[] = {sums[0] / 16, sums[1] / 16, sums[0] % 16 * 16 + sums[1] % 16};
        for (size_t i = 0; i < 3; i++)
            polynomial = (polynomial * key->points[0] + coefficients[i]) % prime;
    }
    return reference_pair(key, (uint64_t)polynomial, size, 18);
}

static uint64_t reference_hash(const riddle_hash_key *key, const uint8_t *text, size_t size) {
    if (size > 128)
        return reference_long(key, text, size);
    if (size > 16) {
        riddle_u128 sum = size;
        for (size_t step = 0; 16 * step < size; step++) {
            const uint8_t *data = step ? text + 16 * (step - 1) : text + size - 16;
            sum += (riddle_u128)(load_little_endian(data, 8) + key->nh[2 * step]) *
                   (load_little_endian(data + 8, 8) + key->nh[2 * step + 1]);
        }
        return reference_pair(key, (uint64_t)sum, (uint64_t)(sum >> 64), 17);
    }
    size_t width = size >= 8 ? 8 : 4;
    if (size >= 4)
        return reference_pair(key, load_little_endian(text, width),
                              load_little_endian(text + size - width, width), size);
    return size ? reference_pair(key, 256U * text[0] + text[size / 2], text[size - 1], size)
                : reference_pair(key, 0, 0, 0);
}

static uint64_t reference_nh_term(uint64_t word, uint64_t key) {
    return (uint64_t)(uint32_t)(word + key) * (uint32_t)((word >> 32) + (key >> 32));
}

/* Compiled lists store tables of this hash, so it must be the same on every processor. */
static uint64_t reference_fast_hash(const riddle_hash_key *key, const uint8_t *text, size_t size) {
    if (size > 128)
        return reference_long(key, text, size);
    uint64_t sum = size;
    if (size > 32) {
        for (size_t i = 0; i < 2 * div_round_up(size, 16); i++)
            sum += reference_nh_term(
                load_little_endian(i < 2 ? text + size - 16 + 8 * i : text + 8 * (i - 2), 8),
                key->nh[6 + i]);
    } else if (size >= 8) {
        size_t inner = size > 16 ? 8 : 0, offsets[] = {0, size - 8, inner, size - 8 - inner};
        for (size_t i = 0; i < 4; i++)
            sum += reference_nh_term(load_little_endian(text + offsets[i], 8), key->nh[i]);
    } else {
        uint64_t word = size ? 65536U * text[0] + 256U * text[size / 2] + text[size - 1] : 0;
        if (size >= 4)
            word = load_little_endian(text, 4) | load_little_endian(text + size - 4, 4) << 32;
        sum += reference_nh_term(word, key->nh[4]) + reference_nh_term(0, key->nh[5]);
    }
    return (sum ^ sum >> 32) * (key->multipliers[0][0] | 1);
}

static void test_string_hash_matches_reference(void **) {
    uint8_t text[MAX_SIZE];
    fill_randomly(text, sizeof text, 1);
    for (size_t size = 0; size <= MAX_SIZE; size++) {
        riddle_hash_key key;
        riddle_hash_key_from_seed(&key, size);
        guarded copy = copy_with_guard_page((riddle_bytes){text, size}, size % 3);
        assert_int_equal(riddle_hash_bytes(&key, copy.bytes), reference_hash(&key, text, size));
        assert_int_equal(hash_batched_bytes(&key, copy.bytes), reference_hash(&key, text, size));
        assert_int_equal(compute_fast_hash(&key, copy.bytes),
                         reference_fast_hash(&key, text, size));
        free_guarded_copy(copy);
    }
}

static void check_every_byte_and_size(uint64_t hash_bytes(const riddle_hash_key *, riddle_bytes)) {
    riddle_hash_key key;
    riddle_hash_key_from_seed(&key, 1);
    uint8_t text[MAX_SIZE] = {};
    for (size_t size = 1; size <= MAX_SIZE; size += 1 + size / 100 * 7) {
        uint64_t hash = hash_bytes(&key, (riddle_bytes){text, size});
        assert_int_not_equal(hash, hash_bytes(&key, (riddle_bytes){text, size - 1}));
        for (size_t at = 0; at < size; at++) {
            text[at] = (uint8_t)(1U << at % 8);
            assert_int_not_equal(hash, hash_bytes(&key, (riddle_bytes){text, size}));
            text[at] = 0;
        }
    }
}

static uint64_t call_fast_hash(const riddle_hash_key *key, riddle_bytes bytes) {
    return compute_fast_hash(key, bytes);
}

static void test_every_byte_and_the_size_affect_the_hash(void **) {
    check_every_byte_and_size(riddle_hash_bytes);
    check_every_byte_and_size(call_fast_hash);
}

/* Over 40,000 keys, 4 bits should agree 2,500 times, with a deviation of 48. */
static void test_collision_rate_of_similar_inputs(void **) {
    static const size_t sizes[] = {3, 16, 40, 1100};
    size_t collisions[1 + COUNT_OF(sizes)][2] = {};
    uint8_t zeros[1100] = {}, other[1100] = {128};
    for (uint64_t seed = 0; seed < 40000; seed++) {
        riddle_hash_key key;
        riddle_hash_key_from_seed(&key, seed);
        for (size_t i = 0; i <= COUNT_OF(sizes); i++) {
            uint64_t difference =
                i == COUNT_OF(sizes) ? riddle_hash_u64(&key, 0) ^ riddle_hash_u64(&key, 1ULL << 63)
                                     : riddle_hash_bytes(&key, (riddle_bytes){zeros, sizes[i]}) ^
                                           riddle_hash_bytes(&key, (riddle_bytes){other, sizes[i]});
            collisions[i][0] += difference % 16 == 0;
            collisions[i][1] += difference >> 60 == 0;
        }
    }
    for (size_t i = 0; i < 2 * COUNT_OF(collisions); i++) {
        assert_less_than(2300, collisions[i / 2][i % 2]);
        assert_less_than(collisions[i / 2][i % 2], 2700);
    }
}

static void test_random_keys_differ(void **) {
    riddle_hash_key first, second;
    assert_ok(riddle_hash_key_random(&first));
    assert_ok(riddle_hash_key_random(&second));
    assert_int_not_equal(riddle_hash_u64(&first, 1), riddle_hash_u64(&second, 1));
    riddle_rolling_key sample, other;
    assert_ok(riddle_rolling_key_random(&sample));
    assert_ok(riddle_rolling_key_random(&other));
    assert_int_not_equal(riddle_rolling_hash(&sample, bytes_from_string("ab")),
                         riddle_rolling_hash(&other, bytes_from_string("ab")));
}

static void check_rolling(const riddle_rolling_key *key, const uint8_t text[200]) {
    uint64_t prefixes[201];
    riddle_rolling_prefixes(key, (riddle_bytes){text, 200}, prefixes);
    for (size_t width = 1; width < 40; width++) {
        uint64_t power = riddle_rolling_power(key, width);
        uint64_t sliding = riddle_rolling_hash(key, (riddle_bytes){text, width});
        for (size_t start = 0; start + width < 200; start++) {
            riddle_u128 expected = 0;
            for (size_t at = start; at < start + width; at++)
                expected = (expected * key->powers[1] + text[at]) % prime;
            assert_int_equal(sliding, expected);
            assert_int_equal(
                riddle_rolling_substring(prefixes[start], prefixes[start + width], power),
                expected);
            sliding = riddle_rolling_slide(key, sliding, text[start], text[start + width], power);
        }
    }
}

static void test_rolling_hash_matches_polynomial(void **) {
    uint8_t text[200];
    fill_randomly(text, sizeof text, 2);
    memset(text, 255, 50);
    riddle_rolling_key key;
    riddle_rolling_key_from_base(&key, 10);
    assert_int_equal(riddle_rolling_hash(&key, bytes_from_string("\1\2\3")), 123);
    riddle_rolling_key_from_base(&key, RIDDLE_ROLLING_PRIME - 1);
    check_rolling(&key, text);
    for (uint64_t seed = 0; seed < 5; seed++) {
        riddle_rolling_key_from_seed(&key, seed);
        check_rolling(&key, text);
    }
}

/* These collide for every odd base modulo 2^64. */
static void test_thue_morse_strings_do_not_collide(void **) {
    uint8_t text[2048];
    for (size_t at = 0; at < sizeof text; at++)
        text[at] = (uint8_t)('a' + popcount(at) % 2);
    for (uint64_t seed = 0; seed < 100; seed++) {
        riddle_rolling_key key;
        riddle_rolling_key_from_seed(&key, seed);
        assert_int_not_equal(riddle_rolling_hash(&key, (riddle_bytes){text, 1024}),
                             riddle_rolling_hash(&key, (riddle_bytes){text + 1024, 1024}));
    }
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_string_hash_matches_reference),
        cmocka_unit_test(test_every_byte_and_the_size_affect_the_hash),
        cmocka_unit_test(test_collision_rate_of_similar_inputs),
        cmocka_unit_test(test_random_keys_differ),
        cmocka_unit_test(test_rolling_hash_matches_polynomial),
        cmocka_unit_test(test_thue_morse_strings_do_not_collide),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
