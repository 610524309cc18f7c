// bench_hash SIZE: nanoseconds for each string, of Riddle's keyed hash and of XXH3.
#define XXH_INLINE_ALL
#include <riddle/hash.h>
#include <xxhash.h>

#include <random>
#include <vector>

#include "timer.hpp"

// Flattened, since the compiler would otherwise leave XXH3 behind a call.
template <class Hash>
[[gnu::flatten, gnu::noinline]] uint64_t sum_hashes(const uint8_t *text, size_t count, Hash hash) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hash(&text[i * 64 % 4096]);
    return sum;
}

int main(int argc, char **argv) {
    require(argc == 2, "one argument");
    size_t size = std::stoul(argv[1]), count = 20'000'000 / (size + 32);
    std::vector<uint8_t> text(size + 4096);
    std::generate(text.begin(), text.end(), std::mt19937(1));
    riddle_hash_key key;
    require(!riddle_hash_key_random(&key), "a key");
    // The size is read again for each string, because a real key's size is not a constant.
    volatile size_t each_size = size;
    volatile uint64_t seed = key.nh[0], sink;
    Measurements measurements;
    auto time = [&](const char *name, auto hash) {
        measurements.time(name, count, [&] { sink = sum_hashes(text.data(), count, hash); });
    };
    for (int round = 0; round < 30; round++) {
        time("riddle",
             [&](const uint8_t *data) { return riddle_hash_bytes(&key, {data, each_size}); });
        time("xxh3",
             [&](const uint8_t *data) { return XXH3_64bits_withSeed(data, each_size, seed); });
    }
    measurements.print();
}
