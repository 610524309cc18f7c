/* The filter's false-positive rate, batches, unions and saved format. */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "numeric.h"
#include "riddle/bloom.h"

enum { BATCH = 1000 };

static constexpr uint64_t ABSENT = UINT64_C(1) << 50;

static riddle_bloom *new_filter(riddle_bloom_options options) {
    riddle_bloom *bloom;
    options.use_seed = true;
    assert_ok(riddle_bloom_new(&bloom, &options));
    return bloom;
}

static size_t fill_batch(uint64_t keys[BATCH], uint64_t first, uint64_t end) {
    for (size_t i = 0; i < BATCH; i++)
        keys[i] = first + i;
    return min_size(BATCH, end - first);
}

static riddle_status add_range(riddle_bloom *bloom, uint64_t first, uint64_t end) {
    riddle_status status = RIDDLE_OK;
    for (uint64_t keys[BATCH]; first < end; first += BATCH)
        status = riddle_bloom_add_many_u64(bloom, keys, fill_batch(keys, first, end), nullptr);
    return status;
}

static uint64_t count_range(const riddle_bloom *bloom, uint64_t first, uint64_t end) {
    uint64_t found = 0;
    for (uint64_t keys[BATCH]; first < end; first += BATCH)
        found += riddle_bloom_has_many_u64(bloom, keys, fill_batch(keys, first, end), nullptr);
    return found;
}

static void check_rate(riddle_bloom_options options, uint64_t times_capacity, uint64_t queries) {
    riddle_bloom *bloom = new_filter(options);
    riddle_bloom_statistics empty = riddle_bloom_measure(bloom);
    uint64_t keys = empty.capacity * times_capacity;
    assert_ok(add_range(bloom, 0, keys));
    assert_int_equal(count_range(bloom, 0, keys), keys);
    riddle_bloom_statistics full = riddle_bloom_measure(bloom);
    double false_positives = (double)count_range(bloom, ABSENT, ABSENT + queries);
    double expected = full.rate * (double)queries;
    assert_near(false_positives, expected, 5 * sqrt(expected) + 3 + expected / 50);
    assert_at_most(full.rate, full.promised_rate * 1.05);
    assert_near(full.estimated_count, (double)keys, 0.03 * (double)keys + 3 * sqrt((double)keys));
    riddle_bloom_free(bloom);
}

static void test_false_positive_rate(void **) {
    static const double rates[] = {0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6};
    static const uint64_t capacities[] = {1, 2, 10, 100, 4096, 50000};
    for (size_t r = 0; r < COUNT_OF(rates); r++) {
        for (size_t c = 0; c < COUNT_OF(capacities); c++) {
            riddle_bloom_options options = {
                .capacity = capacities[c], .rate = rates[r], .seed = 10 * r + c};
            check_rate(options, 10, 50000);
            options.fixed = true;
            check_rate(options, 1, c == 5 ? 3000000 : 50000);
        }
        for (uint64_t bytes = 256; bytes <= 1 << 16; bytes *= 16)
            check_rate((riddle_bloom_options){.bytes = bytes, .rate = rates[r], .fixed = true}, 1,
                       100000);
        check_rate((riddle_bloom_options){.bytes = 1 << 14, .capacity = 20000 >> r}, 4, 100000);
    }
}

static void test_batches_equal_single_calls(void **) {
    for (int kind = 0; kind < 4; kind++) {
        riddle_bloom_options options = {
            .capacity = 300, .rate = kind % 2 ? 0.05 : 1e-7, .fixed = kind / 2};
        riddle_bloom *single = new_filter(options), *batched = new_filter(options);
        uint64_t random = 1, numbers[BATCH];
        riddle_bytes keys[BATCH];
        bool results[BATCH], is_new;
        for (size_t i = 0; i < BATCH; i++) {
            numbers[i] = next_random(&random) % 900;
            keys[i] = (riddle_bytes){&numbers[i], 2 + numbers[i] % 7};
        }
        riddle_status status = RIDDLE_OK,
                      last = riddle_bloom_add_many_bytes(batched, keys, 700, results);
        for (size_t i = 0; i < 700; i++) {
            bool was_present = riddle_bloom_has_bytes(single, keys[i]);
            status = riddle_bloom_add_bytes(single, keys[i], &is_new);
            assert_int_equal(is_new, results[i]);
            assert_int_equal(is_new, !was_present);
            assert_true(riddle_bloom_has_bytes(single, keys[i]));
        }
        assert_int_equal(status, last);
        assert_int_equal(last, (options.fixed ? RIDDLE_ERROR_FULL : RIDDLE_OK));
        size_t found = riddle_bloom_has_many_bytes(batched, keys, BATCH, results);
        for (size_t i = 0; i < BATCH; found -= results[i++])
            assert_int_equal(results[i], riddle_bloom_has_bytes(single, keys[i]));
        assert_int_equal(found, 0);
        riddle_bloom_free(single);
        riddle_bloom_free(batched);
    }
}

static void test_union(void **) {
    riddle_bloom *a = new_filter((riddle_bloom_options){.capacity = 10000, .rate = 0.01}), *b,
                 *other;
    assert_ok(riddle_bloom_new_like(&b, a));
    assert_ok(add_range(a, 0, 7000));
    assert_ok(add_range(b, 3000, 10000));
    assert_ok(riddle_bloom_unite(a, b));
    assert_int_equal(count_range(a, 0, 10000), 10000);
    assert_less_than(riddle_bloom_measure(a).rate, 0.01);
    assert_ok(add_range(b, 10000, 50000));
    assert_int_equal(riddle_bloom_unite(a, b), RIDDLE_ERROR_FULL);
    assert_int_equal(count_range(a, 0, 50000), 50000);
    assert_int_equal(riddle_bloom_add_u64(a, ABSENT, nullptr), RIDDLE_ERROR_FULL);
    assert_ok(riddle_bloom_new(&other, &(riddle_bloom_options){.capacity = 10000, .rate = 0.01}));
    assert_int_equal(riddle_bloom_unite(other, a), RIDDLE_ERROR_UNLIKE);
    assert_int_equal(count_range(other, 0, 100), 0);
    riddle_bloom_free(other);
    other = new_filter((riddle_bloom_options){.capacity = 10001, .rate = 0.01});
    assert_int_equal(riddle_bloom_unite(other, a), RIDDLE_ERROR_UNLIKE);
    riddle_bloom_free(other);
    riddle_bloom_free(a);
    riddle_bloom_free(b);
}

static riddle_bloom *make_sample_filter(void) {
    riddle_bloom *bloom =
        new_filter((riddle_bloom_options){.capacity = 20, .rate = 1e-6, .seed = 7});
    assert_ok(add_range(bloom, 0, 100));
    assert_ok(riddle_bloom_add_bytes(
        bloom, bytes_from_string("a string that is over sixteen bytes"), nullptr));
    return bloom;
}

static void test_corruption_is_detected(void **) {
    riddle_bloom *bloom = make_sample_filter(), *loaded;
    size_t size = riddle_bloom_saved_size(bloom);
    uint8_t *saved = checked_calloc(size + 1, 1);
    riddle_bloom_save(bloom, saved);
    for (size_t at = 0; at < size; at++) {
        riddle_status expected = at < 8 ? RIDDLE_ERROR_FORMAT : RIDDLE_ERROR_DAMAGED;
        assert_int_equal(riddle_bloom_load(&loaded, (riddle_bytes){saved, at}), expected);
        assert_false(loaded);
        saved[at] ^= (uint8_t)(1U << at % 8);
        assert_int_equal(riddle_bloom_load(&loaded, (riddle_bytes){saved, size}), expected);
        saved[at] ^= (uint8_t)(1U << at % 8);
    }
    assert_int_equal(riddle_bloom_load(&loaded, (riddle_bytes){saved, size + 1}),
                     RIDDLE_ERROR_DAMAGED);
    assert_ok(riddle_bloom_load(&loaded, (riddle_bytes){saved, size}));
    assert_ok(add_range(loaded, 100, 5000));
    assert_int_equal(count_range(loaded, 0, 5000), 5000);
    riddle_bloom_free(loaded);
    riddle_bloom_free(bloom);
    free(saved);
}

static void check_sample(const char *path) {
    riddle_bloom *loaded;
    assert_ok(riddle_bloom_load_file(&loaded, path));
    assert_int_equal(count_range(loaded, 0, 1000), 100);
    assert_int_equal(count_range(loaded, 0, 100), 100);
    assert_true(
        riddle_bloom_has_bytes(loaded, bytes_from_string("a string that is over sixteen bytes")));
    riddle_bloom_free(loaded);
}

static void test_saved_files_load(void **) {
    char path[] = "/tmp/riddle-test-XXXXXX";
    close(mkstemp(path));
    riddle_bloom *bloom = make_sample_filter();
    assert_ok(riddle_bloom_save_file(bloom, path));
    check_sample(path);
    unlink(path);
    assert_int_equal(riddle_bloom_save_file(bloom, "/dev/full"), RIDDLE_ERROR_SYSTEM);
    assert_int_equal(errno, ENOSPC);
    riddle_bloom_free(bloom);
    assert_int_equal(riddle_bloom_load_file(&bloom, path), RIDDLE_ERROR_SYSTEM);
    assert_int_equal(errno, ENOENT);
    check_sample(SAMPLES "/version1.bloom");
}

static void test_formulas_and_sizing(void **) {
    assert_near(riddle_bloom_classic_rate(1, 10, 7), 0.00819, 1e-5);
    assert_int_equal(riddle_bloom_best_k(1, 10), 7);
    assert_int_equal(riddle_bloom_best_k(10, 1), 1);
    riddle_bloom_sizing sizing;
    assert_ok(riddle_bloom_plan(
        &(riddle_bloom_options){.capacity = 1000000, .rate = 0.01, .fixed = true}, &sizing));
    assert_at_most(8 * sizing.bytes, 10200000);
    assert_ok(riddle_bloom_plan(
        &(riddle_bloom_options){.capacity = 10000000000, .rate = 0.001, .fixed = true}, &sizing));
    assert_less_than(150000000000, 8 * sizing.bytes);
    assert_at_most(8 * sizing.bytes, 158000000000);
    static const riddle_bloom_options invalid_options[] = {
        {.capacity = 1},
        {.capacity = 1, .rate = 0.1, .bytes = 64},
        {.capacity = 1, .rate = 0.6},
        {.capacity = 1, .rate = NAN},
        {.capacity = 1, .rate = -1},
        {.rate = 0.1, .bytes = 63},
        {.capacity = UINT64_MAX, .rate = 0.1},
        {.capacity = 1000, .bytes = 64}};
    for (size_t i = 0; i < COUNT_OF(invalid_options); i++)
        assert_int_equal(riddle_bloom_plan(&invalid_options[i], &sizing), RIDDLE_ERROR_ARGUMENT);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_false_positive_rate),
        cmocka_unit_test(test_batches_equal_single_calls),
        cmocka_unit_test(test_union),
        cmocka_unit_test(test_corruption_is_detected),
        cmocka_unit_test(test_formulas_and_sizing),
        cmocka_unit_test(test_saved_files_load),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
