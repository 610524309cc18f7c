/* The map against an array, with keys of both types, and with each allocation failing in turn. */
#include "numeric.h"
#include "riddle/map.h"

enum { MAX_KEY_SIZE = 1100, BATCH = 300 };

typedef struct {
    size_t bytes, calls, failing_call;
} counted_heap;

static void *allocate_counted(void *context, size_t size, size_t alignment) {
    counted_heap *heap = context;
    if (++heap->calls == heap->failing_call)
        return nullptr;
    heap->bytes += size;
    void *memory = aligned_alloc(alignment, size);
    assert_true(memory);
    return memset(memory, 0xa5, size);
}

static void release_counted(void *context, void *memory, size_t size) {
    ((counted_heap *)context)->bytes -= size;
    free(memory);
}

/* Key number i is in the map if its value here is not 0. */
typedef struct {
    riddle_map *map;
    riddle_key_type type;
    uint64_t *values;
    size_t key_count, count;
    counted_heap heap;
    uint64_t random;
} trial;

static uint64_t make_integer_key(size_t number) {
    return (uint64_t)number << 40;
}

/* Number 0 is empty. The others start with their number, and a few are too long for a slab. */
static riddle_bytes make_string_key(size_t number, uint8_t buffer[MAX_KEY_SIZE]) {
    size_t size = number == 0 ? 0 : 4 + (number % 50 ? number % 37 : MAX_KEY_SIZE - 4);
    memset(buffer, (int)number, size);
    memcpy(buffer, &number, 4);
    return (riddle_bytes){number ? buffer : nullptr, size};
}

#define WITH_KEY(t, call, number, ...)                                                             \
    ((t)->type == RIDDLE_KEYS_U64                                                                  \
         ? call##_u64((t)->map, make_integer_key(number), __VA_ARGS__)                             \
         : call##_bytes((t)->map, make_string_key(number, (uint8_t[MAX_KEY_SIZE]){}),              \
                        __VA_ARGS__))

static uint64_t *find_key(const trial *t, size_t number) {
    uint8_t buffer[MAX_KEY_SIZE];
    return t->type == RIDDLE_KEYS_U64
               ? riddle_map_find_u64(t->map, make_integer_key(number))
               : riddle_map_find_bytes(t->map, make_string_key(number, buffer));
}

static void record_value(trial *t, size_t number, uint64_t value) {
    t->count += (size_t)((value != 0) - (t->values[number] != 0));
    t->values[number] = value;
}

static void erase_key(trial *t, size_t number) {
    uint8_t buffer[MAX_KEY_SIZE];
    bool erased = t->type == RIDDLE_KEYS_U64
                      ? riddle_map_erase_u64(t->map, make_integer_key(number))
                      : riddle_map_erase_bytes(t->map, make_string_key(number, buffer));
    assert_int_equal(erased, (t->values[number] != 0));
    record_value(t, number, 0);
}

static void check_failure_was_forced(const trial *t, riddle_status status) {
    assert_true(status == RIDDLE_OK ||
                (status == RIDDLE_ERROR_MEMORY && t->heap.calls == t->heap.failing_call));
}

static void insert_key(trial *t, size_t number) {
    uint64_t value = next_random(&t->random) | 1;
    if (value & 2) {
        riddle_status status = WITH_KEY(t, riddle_map_insert, number, value);
        check_failure_was_forced(t, status);
        record_value(t, number, status == RIDDLE_OK ? value : t->values[number]);
        return;
    }
    bool is_new;
    uint64_t *stored = WITH_KEY(t, riddle_map_find_or_insert, number, &is_new);
    check_failure_was_forced(t, stored ? RIDDLE_OK : RIDDLE_ERROR_MEMORY);
    if (!stored)
        return;
    assert_int_equal(is_new, !t->values[number]);
    assert_int_equal(*stored, t->values[number]);
    record_value(t, number, *stored = value);
}

typedef struct {
    trial *t;
    size_t count, numbers[BATCH];
    uint64_t integers[BATCH], values[BATCH];
    riddle_bytes strings[BATCH];
    uint8_t buffers[BATCH][MAX_KEY_SIZE];
} batch;

#define WITH_KEYS(b, call, ...)                                                                    \
    ((b)->t->type == RIDDLE_KEYS_U64                                                               \
         ? call##_u64((b)->t->map, (b)->integers, (b)->count, __VA_ARGS__)                         \
         : call##_bytes((b)->t->map, (b)->strings, (b)->count, __VA_ARGS__))

static void check_and_update(void *context, size_t index, uint64_t *value, bool is_new) {
    batch *keys = context;
    size_t number = keys->numbers[index];
    assert_int_equal(is_new, !keys->t->values[number]);
    assert_int_equal(*value, keys->t->values[number]);
    record_value(keys->t, number, *value = keys->values[index]);
}

static void use_batch(trial *t) {
    batch keys;
    keys.t = t;
    keys.count = random_between(&t->random, 0, BATCH);
    for (size_t i = 0; i < keys.count; i++) {
        keys.numbers[i] = random_between(&t->random, 0, t->key_count - 1);
        keys.integers[i] = make_integer_key(keys.numbers[i]);
        keys.strings[i] = make_string_key(keys.numbers[i], keys.buffers[i]);
        keys.values[i] = next_random(&t->random) | 1;
    }
    uint64_t values[BATCH];
    bool found[BATCH];
    size_t found_count = WITH_KEYS(&keys, riddle_map_find_many, values, found);
    for (size_t i = 0; i < keys.count; found_count -= found[i++]) {
        assert_int_equal(values[i], t->values[keys.numbers[i]]);
        assert_int_equal(found[i], (values[i] != 0));
    }
    assert_int_equal(found_count, 0);

    if (t->heap.failing_call || next_random(&t->random) % 2) {
        check_failure_was_forced(t,
                                 WITH_KEYS(&keys, riddle_map_update_many, check_and_update, &keys));
        return;
    }
    assert_ok(WITH_KEYS(&keys, riddle_map_insert_many, keys.values));
    for (size_t i = 0; i < keys.count; i++)
        record_value(t, keys.numbers[i], keys.values[i]);
}

/* Sees every key once, while erasing one in `erases_one_in` of them. */
static void check_iteration(trial *t, size_t erases_one_in) {
    bool *seen = checked_calloc(t->key_count, sizeof *seen);
    size_t remaining = t->count;
    for (riddle_map_item item = {}; riddle_map_next(t->map, &item); remaining--) {
        size_t number = item.key_u64 >> 40;
        if (item.key_bytes.size)
            memcpy(&number, item.key_bytes.data, 4);
        assert_false(seen[number]);
        assert_int_equal(*item.value, t->values[number]);
        assert_ptr_equal(item.value, find_key(t, number));
        seen[number] = true;
        if (next_random(&t->random) % erases_one_in == 0)
            erase_key(t, number);
    }
    assert_int_equal(remaining, 0);
    free(seen);

    riddle_map_statistics measured = riddle_map_measure(t->map);
    size_t keys = 0, chains = 0;
    for (size_t length = 0; length < RIDDLE_MAP_CHAIN_LENGTHS; length++) {
        keys += length * measured.chains_of_length[length];
        chains += measured.chains_of_length[length];
    }
    assert_int_equal(keys, t->count);
    assert_int_equal(measured.count, t->count);
    assert_int_equal(chains, measured.buckets);
    assert_at_most(measured.load_factor, 5);
    assert_int_equal(measured.bytes, t->heap.bytes);
}

static void use_whole_map(trial *t) {
    switch (next_random(&t->random) % 12) {
    case 0:
        check_failure_was_forced(t, riddle_map_shrink(t->map));
        break;
    case 1:
        check_failure_was_forced(
            t, riddle_map_reserve(t->map, random_between(&t->random, 0, 3 * t->count)));
        break;
    case 2:
        riddle_map_clear(t->map);
        memset(t->values, 0, t->key_count * sizeof *t->values);
        t->count = 0;
        break;
    default:
        check_iteration(t, random_between(&t->random, 1, 12));
    }
}

/* Returns how many allocations it asked for. */
static size_t run_trial(riddle_key_type type, size_t key_count, uint64_t seed,
                        size_t failing_call) {
    trial t = {
        .type = type, .key_count = key_count, .heap.failing_call = failing_call, .random = seed};
    riddle_map_options options = {{allocate_counted, release_counted, &t.heap}, true, seed};
    check_failure_was_forced(&t, riddle_map_new(&t.map, type, &options));
    t.values = checked_calloc(key_count, sizeof *t.values);
    for (size_t step = 0; t.map && step < 2 * key_count; step++) {
        size_t number = random_between(&t.random, 0, key_count - 1),
               choice = next_random(&t.random) % 400;
        if (next_random(&t.random) % (key_count / 8 + 1) == 0)
            use_whole_map(&t);
        if (choice == 0)
            use_batch(&t);
        else if (choice < 80)
            erase_key(&t, number);
        else
            insert_key(&t, number);
        number = random_between(&t.random, 0, key_count - 1);
        assert_true(find_key(&t, number) ? *find_key(&t, number) == t.values[number]
                                         : !t.values[number]);
        assert_int_equal(riddle_map_count(t.map), t.count);
    }
    if (t.map)
        check_iteration(&t, SIZE_MAX);
    riddle_map_free(t.map);
    assert_int_equal(t.heap.bytes, 0);
    free(t.values);
    return t.heap.calls;
}

static void test_map_matches_array(void **) {
    for (riddle_key_type type = RIDDLE_KEYS_U64; type <= RIDDLE_KEYS_BYTES; type++)
        for (size_t key_count = 2; key_count < 100000; key_count += key_count / 2)
            run_trial(type, key_count, key_count, 0);
}

static void test_every_allocation_failure(void **) {
    for (riddle_key_type type = RIDDLE_KEYS_U64; type <= RIDDLE_KEYS_BYTES; type++) {
        size_t call = 1;
        while (run_trial(type, 1500, 7, call) >= call)
            call++;
        assert_less_than(15, call);
    }
}

/* Large enough that the old table is given back to the system while it is being split. */
static void test_lookups_during_doubling(void **) {
    riddle_map *map;
    assert_ok(riddle_map_new(&map, RIDDLE_KEYS_U64, nullptr));
    for (uint64_t key = 0; key < 400000; key++) {
        assert_ok(riddle_map_insert_u64(map, key * 4096, key));
        assert_int_equal(*riddle_map_find_u64(map, key / 3 * 4096), key / 3);
        if (key != 5 * 65536 + 10000)
            continue;
        riddle_map_statistics measured = riddle_map_measure(map);
        assert_less_than(65536, measured.buckets);
        assert_less_than(measured.buckets, 2 * 65536);
        assert_less_than(measured.longest_chain, 28);
        uint64_t sum = 0;
        for (riddle_map_item item = {}; riddle_map_next(map, &item);)
            sum += *item.value;
        assert_int_equal(sum, key * (key + 1) / 2);
    }
    riddle_map_clear(map);
    assert_ok(riddle_map_shrink(map));
    assert_less_than(riddle_map_measure(map).bytes, 4096);
    riddle_map_free(map);
}

/* Evenly spaced keys expose a weak hash as long chains. */
static void test_structured_integers_spread_uniformly(void **) {
    for (uint64_t seed = 0; seed < 300; seed++) {
        riddle_map *map;
        assert_ok(riddle_map_new(&map, RIDDLE_KEYS_U64,
                                 &(riddle_map_options){.use_seed = true, .seed = seed}));
        for (uint64_t i = 0; i < 5000; i++)
            assert_ok(riddle_map_insert_u64(map, i << seed % 50, i));
        assert_less_than(riddle_map_measure(map).longest_chain, 24);
        for (uint64_t key = 0; key < 100; key++)
            assert_ptr_equal(riddle_map_find_u64(map, key), (riddle_map_find_u64)(map, key));
        riddle_map_free(map);
    }
}

/* The counts put the table in the cache, beyond it, and in the middle of a doubling. */
static void test_long_batch_of_hits_and_misses_in_place(void **) {
    static const size_t key_counts[] = {5000, 20000, 20600};
    for (const size_t *count = key_counts; count < key_counts + COUNT_OF(key_counts); count++) {
        riddle_map *map;
        assert_ok(riddle_map_new(&map, RIDDLE_KEYS_U64, nullptr));
        uint64_t *words = checked_calloc(2 * *count, sizeof *words);
        bool *found = checked_calloc(2 * *count, sizeof *found);
        for (uint64_t key = 0; key < 2 * *count; key++) {
            words[key] = key;
            if (key % 2)
                assert_ok(riddle_map_insert_u64(map, key, 3 * key));
        }
        assert_int_equal(riddle_map_find_many_u64(map, words, 2 * *count, words, found), *count);
        for (uint64_t key = 0; key < 2 * *count; key++) {
            assert_int_equal(found[key], key & 1);
            assert_int_equal(words[key], (key & 1) * 3 * key);
        }
        free(words);
        free(found);
        riddle_map_free(map);
    }
}

static void test_invalid_arguments(void **) {
    riddle_map *map;
    assert_ok(riddle_map_new(&map, RIDDLE_KEYS_U64, nullptr));
    assert_int_equal(riddle_map_insert_bytes(map, bytes_from_string("a"), 1),
                     RIDDLE_ERROR_ARGUMENT);
    assert_false(riddle_map_find_bytes(map, bytes_from_string("a")));
    assert_false(riddle_map_erase_bytes(map, bytes_from_string("a")));
    assert_int_equal(riddle_map_reserve(map, SIZE_MAX), RIDDLE_ERROR_MEMORY);
    riddle_map_free(map);
    assert_ok(riddle_map_new(&map, RIDDLE_KEYS_BYTES, nullptr));
    assert_ok(riddle_map_insert_bytes(map, bytes_from_string("a"), 1));
    assert_null(riddle_map_find_u64(map, 0));
    riddle_map_free(map);
    riddle_map_options half = {.allocator.allocate = allocate_counted};
    assert_int_equal(riddle_map_new(&map, RIDDLE_KEYS_U64, &half), RIDDLE_ERROR_ARGUMENT);
    assert_false(map);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_map_matches_array),
        cmocka_unit_test(test_every_allocation_failure),
        cmocka_unit_test(test_lookups_during_doubling),
        cmocka_unit_test(test_structured_integers_spread_uniformly),
        cmocka_unit_test(test_long_batch_of_hits_and_misses_in_place),
        cmocka_unit_test(test_invalid_arguments),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
