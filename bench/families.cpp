// bench_families: nanoseconds for a call of families.h, spread.h and the rolling hash, on a small
// and a large input, and for the loop that a textbook would give instead.
#include <riddle/families.h>
#include <riddle/hash.h>
#include <riddle/spread.h>

#include <numeric>
#include <random>
#include <vector>

#include "timer.hpp"

constexpr size_t SMALL_SIZE = 8, LARGE_SIZE = 65536;
constexpr unsigned ROWS = 32;

static Measurements measurements;
static std::vector<uint64_t> words(LARGE_SIZE), output(LARGE_SIZE + 1);

// Hides a value from the compiler, which would otherwise divide by a constant or hoist a call.
template <class Value> static Value hide_from_optimizer(Value value) {
    asm volatile("" : "+r"(value) : : "memory");
    return value;
}

// Calls for about a millisecond at a time. `call` takes a random word.
template <class Call> static void time_call(const std::string &name, Call call) {
    for (size_t count = 1, rounds = 0; rounds < 7;) {
        double start = get_nanoseconds();
        for (size_t i = 0; i < count; i++)
            hide_from_optimizer(uint64_t(call(words[i % 1024])));
        double elapsed = get_nanoseconds() - start;
        if (elapsed < 1e6) {
            count *= 2;
            continue;
        }
        measurements.record_minimum(name, elapsed / double(count));
        rounds++;
    }
}

template <class Library, class Plain>
static void compare(const std::string &name, Library library, Plain plain) {
    require(library(words[0]) == plain(words[0]), name.c_str());
    time_call(name, library);
    time_call(name + " plain", plain);
}

static void time_one_word() {
    uint64_t m = hide_from_optimizer(uint64_t(1'000'003));
    unsigned bits = hide_from_optimizer(20U);
    compare(
        "division small", [=](uint64_t k) { return riddle_hash_division(k, m); },
        [=](uint64_t k) { return k % m; });
    compare(
        "multiplication small", [=](uint64_t k) { return riddle_hash_multiplication(k >> 32, m); },
        [=](uint64_t k) {
            return uint64_t(riddle_u128((k >> 32) * 0x9e3779b97f4a7c15) * m >> 64);
        });
    compare(
        "mid_square small", [=](uint64_t k) { return riddle_hash_mid_square(k, 64, bits); },
        [=](uint64_t k) {
            return uint64_t(riddle_u128(k) * k >> (64 - bits / 2)) & ((1U << bits) - 1);
        });
}

static void time_matrix(const std::string &size, size_t count) {
    static riddle_matrix matrix;
    require(!riddle_matrix_from_rows(&matrix, words.data(), ROWS), "a matrix");
    auto by_rows = [](uint64_t x) {
        uint64_t hash = 0;
        for (unsigned row = 0; row < ROWS; row++)
            hash |= uint64_t(__builtin_parityll(words[row] & x)) << row;
        return hash;
    };
    if (count == SMALL_SIZE)
        compare("matrix small", [](uint64_t x) { return riddle_hash_matrix(&matrix, x); }, by_rows);
    compare(
        "matrix_many " + size,
        [=](uint64_t) {
            riddle_hash_matrix_many(&matrix, words.data(), count, output.data());
            return output[count - 1];
        },
        [=](uint64_t) {
            return std::transform(&words[0], &words[0] + count, &output[0], by_rows)[-1];
        });
    uint64_t seed = 1;
    time_call("matrix_draw " + size, [&](uint64_t) {
        return riddle_matrix_draw(&matrix, count == SMALL_SIZE ? 8 : 64, 64, &seed);
    });
}

static void time_strings(const std::string &size, size_t count) {
    const uint8_t *text = reinterpret_cast<const uint8_t *>(words.data());
    riddle_bytes bytes = {text, count};
    uint64_t m = hide_from_optimizer(uint64_t(1'000'003)), seed = 1;
    compare(
        "radix " + size, [=](uint64_t) { return riddle_hash_radix(bytes, 256, m); },
        [=](uint64_t) {
            return std::accumulate(
                text, text + count, uint64_t(0),
                [=](uint64_t hash, uint8_t byte) { return (hash * 256 + byte) % m; });
        });
    // With this prime a digit is two bytes, which is the plain loop's best case.
    uint32_t prime = hide_from_optimizer(65537U);
    std::vector<uint32_t> a(riddle_dot_digits(prime, count));
    time_call("dot_draw " + size,
              [&](uint64_t) { return riddle_dot_draw(a.data(), a.size(), prime, &seed); });
    compare(
        "dot " + size, [&](uint64_t) { return riddle_hash_dot(a.data(), prime, bytes); },
        [&](uint64_t) {
            uint64_t sum = a.back();
            for (size_t i = 0; i < count / 2; i++)
                sum = (sum + a[i] * riddle_read_word(text + 2 * i, 2)) % prime;
            return sum;
        });
}

static void time_rolling(const std::string &size, size_t count) {
    const uint8_t *text = reinterpret_cast<const uint8_t *>(words.data());
    riddle_bytes bytes = {text, count};
    uint64_t base = words[1] % RIDDLE_ROLLING_PRIME;
    riddle_rolling_key key;
    riddle_rolling_key_from_base(&key, base);
    auto append = [=](uint64_t hash, uint64_t next) {
        return uint64_t((riddle_u128(hash) * base + next) % RIDDLE_ROLLING_PRIME);
    };
    compare(
        "rolling_hash " + size, [&](uint64_t) { return riddle_rolling_hash(&key, bytes); },
        [&](uint64_t) { return std::accumulate(text, text + count, uint64_t(0), append); });
    compare(
        "rolling_prefixes " + size,
        [&](uint64_t) {
            riddle_rolling_prefixes(&key, bytes, output.data());
            return output[count];
        },
        [&](uint64_t) {
            return std::inclusive_scan(text, text + count, &output[1], append, uint64_t(0))[-1];
        });
    uint64_t power = riddle_rolling_power(&key, SMALL_SIZE);
    auto slide_along = [&](auto slide) {
        return [=](uint64_t) {
            uint64_t hash = 0;
            for (size_t i = 0; i < count; i++)
                hash = slide(hash, text[i], text[i + SMALL_SIZE]);
            return hash;
        };
    };
    compare("rolling_slide " + size, slide_along([&](uint64_t hash, uint8_t out, uint8_t in) {
                return riddle_rolling_slide(&key, hash, out, in, power);
            }),
            slide_along([&](uint64_t hash, uint8_t out, uint8_t in) {
                riddle_u128 change = riddle_u128(RIDDLE_ROLLING_PRIME - power) * out + in;
                return uint64_t((riddle_u128(hash) * base + change) % RIDDLE_ROLLING_PRIME);
            }));
    time_call("rolling_power " + size, [&](uint64_t) { return riddle_rolling_power(&key, count); });
}

static void time_spread(const std::string &size, size_t count) {
    std::vector<uint32_t> buckets(count), lengths(count);
    std::transform(&words[0], &words[0] + count, &buckets[0],
                   [=](uint64_t x) { return x % count; });
    compare(
        "spread_measure " + size,
        [&](uint64_t) {
            return riddle_spread_measure(&buckets[0], count, count, &lengths[0]).colliding_pairs;
        },
        [&](uint64_t) {
            std::fill(lengths.begin(), lengths.end(), 0);
            for (uint32_t bucket : buckets)
                lengths[bucket]++;
            uint64_t pairs = 0, empty = 0, longest = 0;
            for (uint64_t length : lengths) {
                pairs += length * (length - 1) / 2;
                empty += length == 0;
                longest = std::max(longest, length);
            }
            hide_from_optimizer(empty + longest);
            return double(pairs);
        });
    // Its cost grows with the keys in a bucket.
    time_call("spread_expected " + size, [=](uint64_t) {
        return riddle_spread_expected(count * SMALL_SIZE, SMALL_SIZE).longest_chain;
    });
    time_call("prime_from " + size,
              [=](uint64_t) { return riddle_prime_from(uint32_t(count * count - 16)); });
}

int main() {
    std::generate(words.begin(), words.end(), std::mt19937_64(1));
    time_one_word();
    for (auto time : {time_matrix, time_strings, time_rolling, time_spread}) {
        time("small", SMALL_SIZE);
        time("large", LARGE_SIZE);
    }
    measurements.print();
}
