/* The dot product family. */
#include "base/bits.h"
#include "base/random.h"
#include "riddle/families.h"
#include "riddle/hash.h"

/* One round of the Miller-Rabin test. */
static bool is_probable_prime(uint32_t n, uint64_t base) {
    unsigned halvings = count_trailing_zeros(n - 1);
    uint64_t power = 1;
    for (uint32_t bits = (n - 1) >> halvings; bits; bits >>= 1, base = base * base % n)
        if (bits & 1)
            power = power * base % n;
    bool passes = power == 1;
    for (; halvings && !passes; halvings--, power = power * power % n)
        passes = power == n - 1;
    return passes;
}

/* No composite number of 32 bits passes with all three of these bases (Jaeschke, 1993). */
static bool is_prime(uint32_t n) {
    for (uint32_t divisor = 2; divisor <= 61; divisor++) {
        if (divisor * divisor > n)
            return n >= 2;
        if (n % divisor == 0)
            return false;
    }
    return is_probable_prime(n, 2) && is_probable_prime(n, 7) && is_probable_prime(n, 61);
}

uint32_t riddle_prime_from(uint32_t n) {
    for (; !is_prime(n); n++)
        if (n == UINT32_MAX)
            return 0;
    return n;
}

size_t riddle_dot_digits(uint32_t prime, size_t key_size) {
    return prime < 2 ? 0 : 8 * key_size / floor_log2(prime) + 1;
}

riddle_status riddle_dot_draw(uint32_t *coefficients, size_t count, uint32_t prime,
                              const uint64_t *seed) {
    if (!is_prime(prime))
        return RIDDLE_ERROR_ARGUMENT;
    uint64_t words[64], state = seed ? *seed : 0;
    for (size_t drawn = 0; drawn < count;) {
        uint64_t next_seed = next_random(&state);
        if (riddle_random_words(words, COUNT_OF(words), seed ? &next_seed : nullptr) != RIDDLE_OK)
            return RIDDLE_ERROR_RANDOM;
        /* Rejection sampling: a remainder would be biased towards small values. */
        for (size_t i = 0; i < COUNT_OF(words) && drawn < count; i++) {
            coefficients[drawn] = (uint32_t)(words[i] & low_bit_mask(floor_log2(prime) + 1));
            drawn += coefficients[drawn] < prime;
        }
    }
    return RIDDLE_OK;
}

uint32_t riddle_hash_dot(const uint32_t *coefficients, uint32_t prime, riddle_bytes key) {
    if (prime < 2)
        return 0;
    const uint8_t *bytes = key.data;
    size_t digit_bits = floor_log2(prime), offset = 0;
    uint64_t mask = (UINT64_C(1) << digit_bits) - 1, rest = 1;
    riddle_wide sum = {};
    /* `rest` takes the final bits, below the 1 bit that marks the key's length. */
    if (key.size >= 8) {
        size_t last_seven = 8 * (key.size - 7);
        for (; offset < last_seven; offset += digit_bits)
            sum = riddle_wide_sum(
                sum, *coefficients++ * (load_u64(bytes + offset / 8) >> offset % 8 & mask), 0);
        rest = (load_u64(bytes + key.size - 8) >> 8 | UINT64_C(1) << 56) >> (offset - last_seven);
    } else {
        for (size_t i = key.size; i > 0; i--)
            rest = rest << 8 | bytes[i - 1];
    }
    for (; rest; rest >>= digit_bits)
        sum = riddle_wide_sum(sum, *coefficients++ * (rest & mask), 0);
    /* Reduce in 64-bit steps, since a 128-bit division is a library call. */
    if (sum.high)
        sum.low = sum.low % prime + sum.high % prime * (UINT64_MAX % prime + 1);
    return (uint32_t)(sum.low % prime);
}
