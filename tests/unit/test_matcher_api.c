/* The guarantees of riddle/matcher.h that random lists do not reach. */
#include <stdio.h>

#include "base/parallel.h"
#include "match/matcher.h"
#include "match/nul_tracking.h"
#include "oracle.h"
#include "support.h"

typedef struct {
    riddle_entries *entries;
    riddle_matcher *matcher;
    riddle_scratch *scratch;
} fixture;

static fixture create_fixture(riddle_bytes lines, const riddle_matcher_options *options) {
    fixture test = {.entries = riddle_entries_new()};
    assert_non_null(test.entries);
    assert_ok(riddle_entries_add_lines(test.entries, lines, RIDDLE_LINES_VERBATIM));
    assert_ok(riddle_matcher_new(&test.matcher, test.entries, options));
    test.scratch = riddle_scratch_new(test.matcher);
    assert_non_null(test.scratch);
    return test;
}

static void free_fixture(fixture test) {
    riddle_scratch_free(test.scratch);
    riddle_matcher_free(test.matcher);
    riddle_entries_free(test.entries);
}

static void check_against_oracle(fixture test, riddle_bytes text) {
    match_list expected = find_by_brute_force(test.entries, &(riddle_matcher_options){}, text);
    match_list actual = {};
    assert_true(
        riddle_matcher_scan(test.matcher, test.scratch, nullptr, text, collect_match, &actual));
    assert_true(compare_and_free_matches(&expected, actual));
    free(expected.items);
}

static void empty_lists_and_texts_match_nothing(void **) {
    static const char *const lists[] = {"", "\n\n", "ant"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        fixture test = create_fixture(bytes_from_string(lists[i]), nullptr);
        check_against_oracle(test, (riddle_bytes){nullptr, 0});
        check_against_oracle(test, bytes_from_string("bee\n\n"));
        free_fixture(test);
    }
}

static void later_equal_entries_are_duplicates(void **) {
    fixture test = create_fixture(bytes_from_string("ant\nbee\nANT\nant"),
                                  &(riddle_matcher_options){.ignore_case = true});
    for (size_t entry = 0; entry < 4; entry++)
        assert_int_equal(riddle_matcher_is_duplicate(test.matcher, entry), (entry >= 2));
    assert_memory_equal(riddle_entries_get(test.entries, 2).data, "ANT", 3);
    free_fixture(test);
}

static void nul_free_size_ends_at_first_nul(void **) {
    static char text[40000];
    fixture test = create_fixture(bytes_from_string("ant\nbee"), nullptr);
    riddle_track_nuls(test.scratch);
    for (size_t offset = 0; offset < sizeof text; offset += 1 + offset / 16) {
        memset(text, '.', sizeof text);
        text[offset] = text[sizeof text - 1] = '\0';
        check_against_oracle(test, (riddle_bytes){text, sizeof text});
        assert_int_equal(riddle_get_nul_free_size(test.scratch), offset);
        check_against_oracle(test, (riddle_bytes){text, offset});
        assert_int_equal(riddle_get_nul_free_size(test.scratch), (offset < 3 ? 0 : offset));
    }
    free_fixture(test);
}

static bool count_and_stop(void *calls, riddle_match) {
    ++*(size_t *)calls;
    return false;
}

static void callback_can_stop_a_scan(void **) {
    fixture test = create_fixture(bytes_from_string("a\naa"), nullptr);
    riddle_bytes text = bytes_from_string("aaaa\naaaa\naaaa\naaaa\naaaa\naaaa");
    for (riddle_report report = RIDDLE_EVERY_MATCH; report <= RIDDLE_FIRST_IN_LINE; report++) {
        riddle_scan_options options = {.report = report};
        size_t calls = 0;
        assert_false(riddle_matcher_scan(test.matcher, test.scratch, &options, text, count_and_stop,
                                         &calls));
        riddle_stream *stream = riddle_stream_new(test.matcher, &options);
        assert_false(riddle_stream_scan(stream, test.scratch, text, count_and_stop, &calls));
        assert_false(riddle_stream_scan(stream, test.scratch, text, count_and_stop, &calls));
        assert_false(riddle_stream_finish(stream, test.scratch, count_and_stop, &calls));
        assert_int_equal(calls, 2);
        riddle_stream_free(stream);
    }
    free_fixture(test);
}

static void stream_reports_match_with_its_last_byte(void **) {
    fixture test = create_fixture(bytes_from_string("sunset"), nullptr);
    riddle_stream *stream = riddle_stream_new(test.matcher, nullptr);
    match_list found = {};
    assert_true(riddle_stream_scan(stream, test.scratch, bytes_from_string("at sun"), collect_match,
                                   &found));
    assert_true(
        riddle_stream_scan(stream, test.scratch, bytes_from_string("set"), collect_match, &found));
    assert_true(compare_and_free_matches(&(match_list){&(riddle_match){3, 6, 0}, 1, 1}, found));
    riddle_stream_free(stream);
    free_fixture(test);
}

/* Bases 0 and 1 make nearly every rolling hash collide. */
static void rolling_hash_collisions_do_not_affect_results(void **) {
    enum { LINE = 41, LINES = 60, TEXT = 3000 };
    char list[LINE * LINES], text[TEXT];
    uint64_t state = 1;
    for (size_t at = 0; at < sizeof list; at++)
        list[at] = "\naaaaab"[at % LINE == LINE - 1 || at % LINE == at / LINE % 20 ? 0
                              : at % LINE > 20 ? 1
                                               : random_between(&state, 1, 6)];
    for (size_t at = 0; at < sizeof text; at++)
        text[at] = (char)(list[at % sizeof list] == 'b' ? 'b' : 'a');
    for (uint64_t base = 0; base < 2; base++) {
        fixture test = create_fixture((riddle_bytes){list, sizeof list}, nullptr);
        assert_true(test.matcher->trie.node_count > 20);
        riddle_trie_free(&test.matcher->trie);
        assert_ok(riddle_trie_build(&test.matcher->trie, test.entries, test.matcher->locations,
                                    nullptr, base));
        check_against_oracle(test, (riddle_bytes){text, sizeof text});
        free_fixture(test);
    }
}

/* Length classes with the same window width have the same hashes, so the candidate of each class
 * finds the other's entries too. */
static void classes_of_equal_width_report_each_match_once(void **) {
    enum { COUNT = 200, MIN_SIZE = 24, MAX_SIZE = 123 };
    static char lines[COUNT * (MAX_SIZE + 1)];
    uint64_t state = 1;
    size_t size = 0;
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t end = size + MIN_SIZE + i % (MAX_SIZE + 1 - MIN_SIZE); size < end; size++)
            lines[size] = (char)('a' + next_random(&state) % 26);
        lines[size++] = '\n';
    }
    /* The first entry, which is the shortest, becomes a suffix of the last and longest. */
    memcpy(lines, lines + size - 1 - MIN_SIZE, MIN_SIZE);
    fixture test = create_fixture((riddle_bytes){lines, size}, nullptr);
    const match_plan *plan = &test.matcher->plan;
    assert_true(plan->class_count > 1);
    assert_int_equal(plan->classes[0].filter.width,
                     plan->classes[plan->class_count - 1].filter.width);
    check_against_oracle(test, (riddle_bytes){lines, size});
    free_fixture(test);
}

/* Only a long list gets minimizers. Each k-mer size gives another span. */
static void minimizers_find_every_kmer(void **) {
    enum { COUNT = 270000, GENOME_SIZE = COUNT + 100, TEXT_SIZE = 40000 };
    static char genome[GENOME_SIZE], text[TEXT_SIZE];
    uint64_t state = 1;
    for (size_t i = 0; i < GENOME_SIZE; i++)
        genome[i] = i % 5000 < 40 ? 'A' : "ACGT"[next_random(&state) % 4];
    for (size_t size = 22; size <= 31; size += 9) {
        riddle_entries *entries = riddle_entries_new();
        for (size_t i = 0; i < COUNT; i++)
            assert_ok(riddle_entries_add(entries, (riddle_bytes){genome + i, size}));
        riddle_matcher *matcher;
        assert_ok(riddle_matcher_new(&matcher, entries, nullptr));
        assert_true(matcher->plan.uses_minimizers);
        /* Exactly one k-mer is between each pair of Ns. */
        for (size_t i = 0; i < TEXT_SIZE; i++)
            text[i] = i % (size + 1) == size ? 'N' : genome[i];
        riddle_scratch *scratch = riddle_scratch_new(matcher);
        match_list actual = {};
        assert_true(riddle_matcher_scan(matcher, scratch, nullptr, (riddle_bytes){text, TEXT_SIZE},
                                        collect_match, &actual));
        assert_int_equal(actual.count, (TEXT_SIZE + 1) / (size + 1));
        for (size_t i = 0; i < actual.count; i++) {
            assert_int_equal(actual.items[i].offset, i * (size + 1));
            assert_memory_equal(genome + actual.items[i].entry, text + i * (size + 1), size);
        }
        free(actual.items);
        free_fixture((fixture){entries, matcher, scratch});
    }
}

typedef struct {
    fixture shared;
    riddle_bytes text;
} shared_scan;

static void scan_on_thread(void *context, size_t) {
    const shared_scan *scan = context;
    fixture local = scan->shared;
    local.scratch = riddle_scratch_new(local.matcher);
    check_against_oracle(local, scan->text);
    riddle_scratch_free(local.scratch);
}

static void index_is_independent_of_thread_count(void **) {
    enum { COUNT = 120000 };
    char *list = checked_calloc(COUNT, 32);
    size_t size = 0;
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++)
        size += (size_t)sprintf(list + size, "%zu%s\n", random_between(&state, 0, 1U << i % 24),
                                i % 3 ? "" : "@example.test");
    riddle_matcher_options options = {.use_seed = true, .seed = 5};
    fixture serial = create_fixture((riddle_bytes){list, size}, &options);
    for (options.threads = 2; options.threads <= 6; options.threads += 2) {
        fixture parallel = create_fixture((riddle_bytes){list, size}, &options);
        assert_memory_equal(serial.matcher->arrays.data, parallel.matcher->arrays.data,
                            serial.matcher->arrays.size);
        free_fixture(parallel);
    }
    riddle_run_tasks(3, 3, scan_on_thread, &(shared_scan){serial, {list, 5000}});
    free_fixture(serial);
    free(list);
}

static bool assert_match_is_real(void *context, riddle_match match) {
    const shared_scan *scan = context;
    riddle_bytes entry = riddle_entries_get(scan->shared.entries, match.entry);
    assert_int_equal(entry.size, match.size);
    assert_memory_equal(entry.data, (const char *)scan->text.data + match.offset, entry.size);
    return true;
}

/* A corrupt index may miss matches, but must report no false one, and is never written to. */
static void corrupt_stored_index_reports_no_false_match(void **) {
    riddle_bytes lines =
        bytes_from_string("ant\n\nant\nbaaaaaaaaaaaaaaaaaaaa\nbee\na giant\nant\n");
    riddle_matcher_options options = {.use_seed = true};
    uint64_t random = 3;
    for (int round = 0; round < 200; round++) {
        fixture test = create_fixture(lines, &options);
        test.matcher->has_trie = true;
        prefilter *filter = &test.matcher->prefilters[PREFILTER_ALL];
        filter->min_length = (uint32_t)random_between(&random, 1, 1000);
        filter->teddy.count = (uint32_t)random_between(&random, 0, MAX_TEDDY_PROBES + 1);
        filter->teddy.initial_count = filter->teddy.count;
        filter->teddy.offsets[0] = (uint32_t)random_between(&random, 0, MAX_TEDDY_OFFSET + 9);
        filter->anchor_count = (uint32_t)random_between(&random, 0, MAX_ANCHORS + 1);
        filter->anchors[0].occurrences =
            (uint32_t)random_between(&random, 0, MAX_ANCHOR_OCCURRENCES);
        bool is_valid = filter->teddy.count <= MAX_TEDDY_PROBES &&
                        filter->teddy.offsets[0] <= MAX_TEDDY_OFFSET &&
                        filter->anchor_count <= MAX_ANCHORS;
        uint8_t locations[7];
        for (size_t i = 0; i < sizeof locations; i++)
            test.matcher->locations[i] = locations[i] = (uint8_t)random_between(&random, 0, 4);

        riddle_matcher *restored;
        assert_ok(riddle_matcher_restore(&restored, test.entries, &options,
                                         riddle_matcher_export_index(test.matcher)));
        assert_int_equal((restored->buckets == test.matcher->buckets), is_valid);
        assert_memory_equal(test.matcher->locations, locations, sizeof locations);
        riddle_scratch *scratch = riddle_scratch_new(restored);
        assert_non_null(scratch);
        assert_true(riddle_matcher_scan(restored, scratch, nullptr, lines, assert_match_is_real,
                                        &(shared_scan){test, lines}));
        riddle_scratch_free(scratch);
        riddle_matcher_free(restored);
        free_fixture(test);
    }
}

/* Checks whether `stored` is imported or rebuilt, and whether the last entry is a duplicate. */
static void check_restored(const fixture *test, stored_index stored, bool is_imported,
                           bool has_duplicate) {
    riddle_matcher *restored;
    assert_ok(riddle_matcher_restore(&restored, test->entries,
                                     &(riddle_matcher_options){.use_seed = true}, stored));
    assert_int_equal((restored->buckets == test->matcher->buckets), is_imported);
    assert_int_equal(riddle_matcher_is_duplicate(restored, test->entries->count - 1),
                     has_duplicate);
    riddle_matcher_free(restored);
}

static void locations_are_stored_only_if_needed(void **) {
    enum { COUNT = 700, LINE = 7 };
    static char lines[COUNT * LINE + 1];
    for (unsigned has_duplicate = 0; has_duplicate < 2; has_duplicate++) {
        for (size_t i = 0; i < COUNT; i++)
            snprintf(lines + LINE * i, LINE + 1, "%06zu\n", i % (COUNT - has_duplicate));
        fixture test =
            create_fixture(bytes_from_string(lines), &(riddle_matcher_options){.use_seed = true});
        stored_index stored = riddle_matcher_export_index(test.matcher), whole = stored;
        whole.arrays.size = riddle_matcher_arrays_size(test.matcher);
        assert_int_equal(whole.arrays.size - stored.arrays.size, (has_duplicate ? 0 : COUNT));
        check_restored(&test, stored, true, has_duplicate);
        check_restored(&test, whole, true, has_duplicate);
        test.matcher->has_trie = true;
        check_restored(&test, stored, has_duplicate, has_duplicate);
        free_fixture(test);
    }
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_lists_and_texts_match_nothing),
        cmocka_unit_test(later_equal_entries_are_duplicates),
        cmocka_unit_test(nul_free_size_ends_at_first_nul),
        cmocka_unit_test(callback_can_stop_a_scan),
        cmocka_unit_test(stream_reports_match_with_its_last_byte),
        cmocka_unit_test(rolling_hash_collisions_do_not_affect_results),
        cmocka_unit_test(classes_of_equal_width_report_each_match_once),
        cmocka_unit_test(minimizers_find_every_kmer),
        cmocka_unit_test(locations_are_stored_only_if_needed),
        cmocka_unit_test(corrupt_stored_index_reports_no_false_match),
        cmocka_unit_test(index_is_independent_of_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
