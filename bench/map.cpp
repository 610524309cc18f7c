// bench_map {riddle|boost|absl} {integer|string} COUNT [worst]: nanoseconds for each operation.
// With `worst`, it also times the slowest insert.
#include <absl/container/flat_hash_map.h>
#include <boost/unordered/unordered_flat_map.hpp>
#include <riddle/map.h>

#include <fstream>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include "timer.hpp"

using std::string_view;
using std::vector;

constexpr size_t BATCH_SIZE = 4096, QUERY_COUNT = 1 << 20, MAX_REPEATED_COUNT = 4'000'000;

static riddle_bytes bytes(string_view key) {
    return {key.data(), key.size()};
}

template <class Key> struct Riddle {
    static constexpr bool integers = std::is_same_v<Key, uint64_t>;
    riddle_map *map = nullptr;

    Riddle() {
        require(!riddle_map_new(&map, integers ? RIDDLE_KEYS_U64 : RIDDLE_KEYS_BYTES, nullptr),
                "new");
    }
    ~Riddle() {
        riddle_map_free(map);
    }
    void insert(Key key, uint64_t value) {
        if constexpr (integers)
            require(!riddle_map_insert_u64(map, key, value), "insert");
        else
            require(!riddle_map_insert_bytes(map, bytes(key), value), "insert");
    }
    const uint64_t *find(Key key) const {
        if constexpr (integers)
            return riddle_map_find_u64(map, key);
        else
            return riddle_map_find_bytes(map, bytes(key));
    }
    bool erase(Key key) {
        if constexpr (integers)
            return riddle_map_erase_u64(map, key);
        else
            return riddle_map_erase_bytes(map, bytes(key));
    }
};

// Lets boost look a string_view up without making a string of it.
struct StringHash : boost::hash<string_view> {
    using is_transparent = void;
};

template <class Map, class View> struct Peer {
    Map map;

    template <class Key> static View view(Key key) {
        if constexpr (std::is_same_v<Key, uint64_t>)
            return key;
        else
            return View(key.data(), key.size());
    }
    template <class Key> void insert(Key key, uint64_t value) {
        map.insert_or_assign(typename Map::key_type(key), value);
    }
    template <class Key> const uint64_t *find(Key key) const {
        auto found = map.find(view(key));
        return found == map.end() ? nullptr : &found->second;
    }
    template <class Key> bool erase(Key key) {
        return map.erase(view(key));
    }
};

// Queries are stored in the order of their use, as they would be in a file.
template <class Key> struct Keys {
    vector<Key> present, hits, misses;
    vector<uint64_t> values;
    uint64_t hit_sum = 0;
    std::string text;

    explicit Keys(size_t count) {
        size_t queries = QUERY_COUNT;
        if (!std::is_same_v<Key, uint64_t>)
            text.reserve((count + 2 * queries) * 32);
        present.reserve(count), values.reserve(count), hits.reserve(queries),
            misses.reserve(queries);
        for (size_t i = 0; i < count; i++) {
            present.push_back(key(i));
            values.push_back(i);
        }
        std::mt19937_64 random(1);
        for (size_t i = 0; i < queries; i++) {
            size_t number = random() % count;
            hits.push_back(key(number));
            hit_sum += number;
        }
        for (size_t i = 0; i < queries; i++)
            misses.push_back(key(count + i));
    }

    // Strings are 8 to 32 bytes.
    Key key(uint64_t number) {
        uint64_t mixed = (number + 1) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
        if constexpr (std::is_same_v<Key, uint64_t>) {
            return mixed;
        } else {
            char formatted[40];
            std::snprintf(formatted, sizeof formatted, "%08x%016lx.example",
                          uint32_t(number * 0x9e3779b1), mixed);
            size_t size = 8 + (mixed >> 40) % 25;
            text.append(formatted, size);
            return {text.data() + text.size() - size, size};
        }
    }
};

// getrusage would give the parent's peak where that is higher.
static double get_peak_memory() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kibibytes = 0;
    require(bool(status >> kibibytes), "reading the peak");
    return 1024 * kibibytes;
}

template <class Map, class Key>
void time_single(const Keys<Key> &keys, size_t round, Measurements &measurements) {
    size_t count = keys.present.size();
    double before = get_peak_memory();
    Map map;
    measurements.time("insert", count, [&] {
        for (size_t i = 0; i < count; i++)
            map.insert(keys.present[i], i);
    });
    if (round == 0)
        measurements.record_minimum("bytes",
                                    (get_peak_memory() - before) / static_cast<double>(count));
    uint64_t sum = 0, error_count = 0;
    measurements.time("hit", keys.hits.size(), [&] {
        for (Key key : keys.hits)
            sum += *map.find(key);
    });
    measurements.time("miss", keys.misses.size(), [&] {
        for (Key key : keys.misses)
            error_count += map.find(key) != nullptr;
    });
    size_t erased_count = std::min(count, QUERY_COUNT);
    measurements.time("erase", erased_count, [&] {
        for (size_t i = 0; i < erased_count; i++)
            error_count += !map.erase(keys.present[i]);
    });
    require(sum == keys.hit_sum && error_count == 0, "correct results");
}

template <class Map, class Key>
void time_worst_insert(const Keys<Key> &keys, Measurements &measurements) {
    Map map;
    double worst = 0, last = get_nanoseconds();
    for (Key key : keys.present) {
        map.insert(key, 1);
        double now = get_nanoseconds();
        worst = std::max(worst, now - last);
        last = now;
    }
    measurements.record_minimum("worst", worst);
}

template <class Key> void time_batches(const Keys<Key> &keys, Measurements &measurements) {
    using ApiKey = std::conditional_t<Riddle<Key>::integers, uint64_t, riddle_bytes>;
    auto convert_keys = [](const vector<Key> &all) {
        if constexpr (Riddle<Key>::integers) {
            return all;
        } else {
            vector<ApiKey> converted(all.size());
            std::transform(all.begin(), all.end(), converted.begin(), bytes);
            return converted;
        }
    };
    auto [insert_many, find_many] = [] {
        if constexpr (Riddle<Key>::integers)
            return std::pair(riddle_map_insert_many_u64, riddle_map_find_many_u64);
        else
            return std::pair(riddle_map_insert_many_bytes, riddle_map_find_many_bytes);
    }();
    vector<ApiKey> present = convert_keys(keys.present), hits = convert_keys(keys.hits);
    Riddle<Key> library;
    measurements.time("batched insert", present.size(), [&, insert = insert_many] {
        for (size_t offset = 0; offset < present.size(); offset += BATCH_SIZE)
            require(!insert(library.map, &present[offset],
                            std::min(BATCH_SIZE, present.size() - offset), &keys.values[offset]),
                    "insert");
    });
    uint64_t sum = 0, values[BATCH_SIZE];
    measurements.time("batched hit", hits.size(), [&, find = find_many] {
        for (size_t offset = 0; offset < hits.size(); offset += BATCH_SIZE) {
            size_t found = find(library.map, &hits[offset],
                                std::min(BATCH_SIZE, hits.size() - offset), values, nullptr);
            sum = std::accumulate(values, values + found, sum);
        }
    });
    require(sum == keys.hit_sum, "correct batched results");
}

template <class Map, class Key> void run(size_t count, bool times_worst_insert) {
    Keys<Key> keys(count);
    Measurements measurements;
    size_t rounds = count > MAX_REPEATED_COUNT ? 1 : count < QUERY_COUNT / 2 ? 7 : 3;
    for (size_t round = 0; round < rounds; round++)
        time_single<Map>(keys, round, measurements);
    for (size_t round = 0; round < rounds; round++) {
        if (times_worst_insert)
            time_worst_insert<Map>(keys, measurements);
        if (std::is_same_v<Map, Riddle<Key>>)
            time_batches(keys, measurements);
    }
    measurements.print();
}

int main(int argc, char **argv) {
    require(argc == 4 || (argc == 5 && argv[4] == string_view("worst")), "valid arguments");
    std::string variant = std::string(argv[1]) + " " + argv[2];
    using boost::unordered_flat_map, absl::flat_hash_map, std::string;
    const std::map<string, void (*)(size_t, bool)> runs = {
        {"riddle integer", run<Riddle<uint64_t>, uint64_t>},
        {"riddle string", run<Riddle<string_view>, string_view>},
        {"boost integer", run<Peer<unordered_flat_map<uint64_t, uint64_t>, uint64_t>, uint64_t>},
        {"boost string",
         run<Peer<unordered_flat_map<string, uint64_t, StringHash, std::equal_to<>>, string_view>,
             string_view>},
        {"absl integer", run<Peer<flat_hash_map<uint64_t, uint64_t>, uint64_t>, uint64_t>},
        {"absl string", run<Peer<flat_hash_map<string, uint64_t>, absl::string_view>, string_view>},
    };
    runs.at(variant)(std::stoul(argv[3]), argc == 5);
}
