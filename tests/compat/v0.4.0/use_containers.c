/* map.h and bloom.h. */
#include <riddle/bloom.h>
#include <riddle/map.h>

#include "expect.h"

static const uint64_t integers[] = {2, 3};
static const riddle_bytes strings[] = {{"bee", 3}, {"cat", 3}};

static void *allocate_counted(void *context, size_t size, size_t alignment) {
    *(size_t *)context += size;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void release_counted(void *context, void *memory, size_t size) {
    *(size_t *)context -= size;
    free(memory);
}

static void add_index(void *context, size_t index, uint64_t *value, bool is_new) {
    EXPECT(context == NULL && !is_new);
    *value += index;
}

static void use_integer_map(void) {
    size_t allocated_size = 0;
    DECLARE_ZEROED(riddle_allocator, allocator);
    allocator.allocate = allocate_counted, allocator.release = release_counted;
    allocator.context = &allocated_size;
    DECLARE_ZEROED(riddle_map_options, options);
    options.allocator = allocator, options.use_seed = true, options.seed = 1;
    riddle_map *map;
    riddle_key_type key_type = RIDDLE_KEYS_U64;
    EXPECT_OK(riddle_map_new(&map, key_type, &options));
    EXPECT_OK(riddle_map_reserve(map, 100));
    EXPECT_OK(riddle_map_insert_u64(map, 1, 10));
    EXPECT_OK(riddle_map_insert_many_u64(map, integers, 2, integers));
    riddle_map_update_fn *update = add_index;
    EXPECT_OK(riddle_map_update_many_u64(map, integers, 2, update, NULL));
    bool is_new, found[2];
    uint64_t values[2];
    EXPECT(*riddle_map_find_or_insert_u64(map, 1, &is_new) == 10 && !is_new);
    EXPECT(riddle_map_find_many_u64(map, integers, 2, values, found) == 2 && values[1] == 4);
    EXPECT(riddle_map_erase_u64(map, 2) && !riddle_map_find_u64(map, 2));
    EXPECT_OK(riddle_map_shrink(map));

    uint64_t sum = 0;
    DECLARE_ZEROED(riddle_map_item, item);
    while (riddle_map_next(map, &item))
        sum += item.key_u64 * *item.value;
    EXPECT(sum == 1 * 10 + 3 * 4);
    riddle_map_statistics statistics = riddle_map_measure(map);
    EXPECT(statistics.count == 2 && statistics.buckets > 0 && statistics.load_factor > 0);
    EXPECT(statistics.longest_chain > 0 && statistics.bytes > 0 && allocated_size > 0);
    EXPECT(statistics.chains_of_length[RIDDLE_MAP_CHAIN_LENGTHS - 1] == 0);
    riddle_map_clear(map);
    EXPECT(riddle_map_count(map) == 0);
    riddle_map_free(map);
    EXPECT(allocated_size == 0);
}

static void use_string_map(void) {
    riddle_map *map;
    EXPECT_OK(riddle_map_new(&map, RIDDLE_KEYS_BYTES, NULL));
    EXPECT_OK(riddle_map_insert_bytes(map, make_string("ant"), 1));
    DECLARE_ZEROED(riddle_map_item, item);
    EXPECT(riddle_map_next(map, &item) && equals_string(item.key_bytes, "ant"));
    EXPECT_OK(riddle_map_insert_many_bytes(map, strings, 2, integers));
    EXPECT_OK(riddle_map_update_many_bytes(map, strings, 2, add_index, NULL));
    bool is_new, found[2];
    uint64_t values[2];
    EXPECT(riddle_map_find_many_bytes(map, strings, 2, values, found) == 2 && values[1] == 4);
    EXPECT(*riddle_map_find_or_insert_bytes(map, make_string("dog"), &is_new) == 0 && is_new);
    EXPECT(equals_string(riddle_map_key_of(riddle_map_find_bytes(map, strings[0])), "bee"));
    EXPECT(riddle_map_erase_bytes(map, strings[0]) && riddle_map_count(map) == 3);
    riddle_map_free(map);
}

static void use_saved_filter(const riddle_bloom *bloom) {
    size_t size = riddle_bloom_saved_size(bloom);
    void *saved = malloc(size);
    riddle_bloom_save(bloom, saved);
    EXPECT_OK(riddle_bloom_save_file(bloom, "saved.bloom"));
    riddle_bloom *copies[2];
    EXPECT_OK(riddle_bloom_load(&copies[0], make_bytes(saved, size)));
    EXPECT_OK(riddle_bloom_load_file(&copies[1], "saved.bloom"));
    for (size_t i = 0; i < 2; i++) {
        bool found[2];
        EXPECT(riddle_bloom_has_u64(copies[i], 1));
        EXPECT(riddle_bloom_has_bytes(copies[i], make_string("ant")));
        EXPECT(riddle_bloom_has_many_u64(copies[i], integers, 2, found) == 2);
        EXPECT(riddle_bloom_has_many_bytes(copies[i], strings, 2, found) == 2);
        riddle_bloom_free(copies[i]);
    }
    free(saved);
}

static void use_filter(void) {
    DECLARE_ZEROED(riddle_bloom_options, options);
    options.capacity = 1000, options.rate = 0.01, options.bytes = 0;
    options.fixed = options.use_seed = true, options.seed = 1;
    riddle_bloom_sizing sizing;
    EXPECT_OK(riddle_bloom_plan(&options, &sizing));
    EXPECT(sizing.capacity >= 1000 && sizing.bytes < RIDDLE_BLOOM_MAX_BYTES);
    EXPECT(sizing.rate > RIDDLE_BLOOM_MIN_RATE && sizing.rate < RIDDLE_BLOOM_MAX_RATE);
    EXPECT(riddle_bloom_blocked_rate(1000, 8.0 * (double)sizing.bytes, sizing.blocks_per_key) <
           0.011);
    EXPECT(riddle_bloom_best_k(1000, 10000) == 7 &&
           riddle_bloom_classic_rate(1000, 10000, 7) < 0.01);

    riddle_bloom *bloom, *other;
    EXPECT_OK(riddle_bloom_new(&bloom, &options));
    EXPECT_OK(riddle_bloom_new_like(&other, bloom));
    bool is_new[2];
    EXPECT_OK(riddle_bloom_add_u64(bloom, 1, is_new));
    EXPECT_OK(riddle_bloom_add_bytes(bloom, make_string("ant"), NULL));
    EXPECT_OK(riddle_bloom_add_many_u64(other, integers, 2, NULL));
    EXPECT_OK(riddle_bloom_add_many_bytes(other, strings, 2, is_new));
    EXPECT(is_new[0] && is_new[1]);
    EXPECT_OK(riddle_bloom_unite(bloom, other));
    riddle_bloom_statistics statistics = riddle_bloom_measure(bloom);
    EXPECT(statistics.capacity == sizing.capacity && statistics.bytes == sizing.bytes);
    EXPECT(statistics.estimated_count > 4 && statistics.estimated_count < 8);
    EXPECT(statistics.fill > 0 && statistics.rate < statistics.promised_rate);
    use_saved_filter(bloom);
    riddle_bloom_free(other);
    riddle_bloom_free(bloom);
}

int main(void) {
    use_integer_map();
    use_string_map();
    use_filter();
    return EXIT_SUCCESS;
}
