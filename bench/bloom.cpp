// bench_bloom {riddle|libbloom|boost} COUNT RATE: nanoseconds for each key, in a full filter.
// bench_bloom rate COUNT RATE: only the size and the false-positive rate of Riddle's filter.
#include <bloom.h>
#include <boost/bloom.hpp>
#include <riddle/bloom.h>

#include <cstring>
#include <memory>
#include <numeric>
#include <optional>

#include "timer.hpp"

constexpr size_t BATCH_SIZE = 4096, MAX_QUERIES = 5'000'000;
constexpr uint64_t ABSENT = uint64_t(1) << 50;

struct Riddle {
    riddle_bloom *filter = nullptr;

    Riddle(size_t count, double rate) {
        riddle_bloom_options options{};
        options.capacity = count, options.rate = rate, options.fixed = true;
        require(!riddle_bloom_new(&filter, &options), "new");
    }
    ~Riddle() {
        riddle_bloom_free(filter);
    }
    double bits() const {
        return 8 * double(riddle_bloom_measure(filter).bytes);
    }
    void add(uint64_t key) {
        require(!riddle_bloom_add_u64(filter, key, nullptr), "add");
    }
    bool has(uint64_t key) {
        return riddle_bloom_has_u64(filter, key);
    }
    void add_many(const uint64_t *keys, size_t count) {
        require(!riddle_bloom_add_many_u64(filter, keys, count, nullptr), "add");
    }
    void has_many(const uint64_t *keys, size_t count, bool *found) {
        riddle_bloom_has_many_u64(filter, keys, count, found);
    }
};

struct Libbloom {
    bloom filter;

    Libbloom(size_t count, double rate) {
        require(!bloom_init(&filter, int(count), rate), "new");
    }
    ~Libbloom() {
        bloom_free(&filter);
    }
    double bits() const {
        return filter.bits;
    }
    void add(uint64_t key) {
        bloom_add(&filter, &key, sizeof key);
    }
    bool has(uint64_t key) {
        return bloom_check(&filter, &key, sizeof key);
    }
};

// Its fastest layout, with as many bits for each key as Riddle's.
struct Boost {
    boost::bloom::filter<uint64_t, 1, boost::bloom::fast_multiblock64<8>> filter;

    Boost(size_t count, double rate) : filter(count, rate) {}
    double bits() const {
        return double(filter.capacity());
    }
    void add(uint64_t key) {
        filter.insert(key);
    }
    bool has(uint64_t key) {
        return filter.may_contain(key);
    }
    void add_many(const uint64_t *keys, size_t count) {
        filter.insert(keys, keys + count);
    }
    void has_many(const uint64_t *keys, size_t count, bool *found) {
        filter.may_contain(keys, keys + count, [&](uint64_t, bool has) { *found++ = has; });
    }
};

template <class Work> void for_each_batch(uint64_t first, size_t count, Work work) {
    uint64_t keys[BATCH_SIZE];
    for (size_t offset = 0; offset < count; offset += BATCH_SIZE) {
        std::iota(keys, keys + BATCH_SIZE, first + offset);
        work(keys, std::min(BATCH_SIZE, count - offset));
    }
}

// A query's time is the mean of a hit's and a miss's. Adding includes making the filter, as some
// clear their memory then and others at first use.
template <class Filter> void time_single(size_t count, double rate, Measurements &measurements) {
    std::optional<Filter> filter;
    size_t queries = std::min(count, MAX_QUERIES), hits = 0, error_count = 0, added_count = count;
    if constexpr (std::is_same_v<Filter, Libbloom>) {
        // Filling a large one takes half a minute. So set half of its bits, as in a full one, and
        // add only the keys that are queried.
        if (count > queries) {
            filter.emplace(count, rate);
            std::memset(filter->filter.bf, 0x55, size_t(filter->filter.bytes));
            added_count = queries;
        }
    }
    measurements.time("add", added_count, [&] {
        if (!filter)
            filter.emplace(count, rate);
        for (uint64_t key = 0; key < added_count; key++)
            filter->add(key);
    });
    measurements.time("query", 2 * queries, [&] {
        for (uint64_t key = 0; key < queries; key++)
            hits += filter->has(key);
        for (uint64_t key = 0; key < queries; key++)
            error_count += filter->has(ABSENT + key);
    });
    require(hits == queries, "no false negative");
    measurements.record_minimum("bits", filter->bits() / double(count));
    static size_t total_false_positives, total_queries;
    measurements.set("rate", double(total_false_positives += error_count) /
                                 double(total_queries += queries));
}

template <class Filter> void time_batches(size_t count, double rate, Measurements &measurements) {
    std::optional<Filter> filter;
    measurements.time("batched add", count, [&] {
        filter.emplace(count, rate);
        for_each_batch(0, count,
                       [&](const uint64_t *keys, size_t size) { filter->add_many(keys, size); });
    });
    size_t queries = std::min(count, MAX_QUERIES), found_count = 0;
    measurements.time("batched query", 2 * queries, [&] {
        for (uint64_t first : {uint64_t(0), ABSENT})
            for_each_batch(first, queries, [&](const uint64_t *keys, size_t size) {
                bool found[BATCH_SIZE];
                filter->has_many(keys, size, found);
                found_count += size_t(std::count(found, found + size, true));
            });
    });
    require(found_count >= queries, "no false negative");
}

template <class Filter> void run(size_t count, double rate) {
    Measurements measurements;
    for (size_t round = 0; round < (count > MAX_QUERIES ? 1 : 9); round++) {
        time_single<Filter>(count, rate, measurements);
        if constexpr (!std::is_same_v<Filter, Libbloom>)
            time_batches<Filter>(count, rate, measurements);
    }
    measurements.print();
}

static void measure_rate(size_t count, double rate) {
    Riddle filter(count, rate);
    for_each_batch(0, count,
                   [&](const uint64_t *keys, size_t size) { filter.add_many(keys, size); });
    size_t error_count = 0;
    for_each_batch(ABSENT, MAX_QUERIES, [&](const uint64_t *keys, size_t size) {
        error_count += riddle_bloom_has_many_u64(filter.filter, keys, size, nullptr);
    });
    Measurements measurements;
    measurements.set("bits", filter.bits() / double(count));
    measurements.set("rate", double(error_count) / MAX_QUERIES);
    measurements.print();
}

int main(int argc, char **argv) {
    require(argc == 4, "three arguments");
    const std::map<std::string, void (*)(size_t, double)> runs = {{"riddle", run<Riddle>},
                                                                  {"libbloom", run<Libbloom>},
                                                                  {"boost", run<Boost>},
                                                                  {"rate", measure_rate}};
    runs.at(argv[1])(std::stoul(argv[2]), std::stod(argv[3]));
}
