#include "base/bits.h"
#include "base/random.h"
#include "riddle/hash.h"

enum { STEP = 8 };

static uint64_t multiply(uint64_t a, uint64_t b) {
    return riddle_rolling_reduce((riddle_u128)a * b);
}

void riddle_rolling_key_from_base(riddle_rolling_key *key, uint64_t base) {
    key->powers[0] = 1;
    for (size_t i = 1; i <= STEP; i++)
        key->powers[i] = multiply(key->powers[i - 1], base % RIDDLE_ROLLING_PRIME);
}

void riddle_rolling_key_from_seed(riddle_rolling_key *key, uint64_t seed) {
    riddle_rolling_key_from_base(key, next_random(&seed) & RIDDLE_ROLLING_PRIME);
}

riddle_status riddle_rolling_key_random(riddle_rolling_key *key) {
    uint64_t base = RIDDLE_ROLLING_PRIME;
    while (base == RIDDLE_ROLLING_PRIME) {
        riddle_status status = riddle_random_bytes(&base, sizeof base);
        if (status != RIDDLE_OK)
            return status;
        base &= RIDDLE_ROLLING_PRIME;
    }
    riddle_rolling_key_from_base(key, base);
    return RIDDLE_OK;
}

uint64_t riddle_rolling_hash(const riddle_rolling_key *key, riddle_bytes bytes) {
    const uint8_t *data = bytes.data;
    uint64_t hash = 0;
    size_t offset = 0;
    /* Only one multiplication of each step depends on the previous step. */
    for (; offset + STEP <= bytes.size; offset += STEP) {
        riddle_u128 sum = 0;
        for (size_t i = 0; i < STEP; i++)
            sum += (riddle_u128)data[offset + i] * key->powers[STEP - 1 - i];
        hash = riddle_rolling_reduce(sum + (riddle_u128)hash * key->powers[STEP]);
    }
    for (; offset < bytes.size; offset++)
        hash = riddle_rolling_append(key, hash, data[offset]);
    return hash;
}

uint64_t riddle_rolling_power(const riddle_rolling_key *key, uint64_t width) {
    uint64_t power = 1;
    for (uint64_t square = key->powers[1]; width; width >>= 1, square = multiply(square, square))
        if (width & 1)
            power = multiply(power, square);
    return power;
}

void riddle_rolling_prefixes(const riddle_rolling_key *key, riddle_bytes bytes,
                             uint64_t *prefixes) {
    const uint8_t *data = bytes.data;
    uint64_t hash = prefixes[0] = 0;
    for (size_t offset = 0; offset < bytes.size; offset++)
        prefixes[offset + 1] = hash = riddle_rolling_append(key, hash, data[offset]);
}
