/* List sets, variants and the sources' own exceptions, under each kernel. */
#include <stdio.h>

#include "riddle/list_set.h"
#include "support.h"
#include "text/span.h"

/* Each line is an entry; "=NAME" starts a source, "~TEXT" is a variant of the entry before it, and
 * "!KEY" and "?KEY" are exceptions with RIDDLE_EXCEPTION_WINS and RIDDLE_NARROWEST_WINS. */
static riddle_list *make_list(riddle_kind kind, const char *lines) {
    riddle_list *list;
    assert_ok(riddle_list_new(&list, &(riddle_list_options){.kind = kind}));
    for (span rest = span_from_string(lines); !is_empty(rest);) {
        span line = consume_line(&rest);
        riddle_bytes operand = span_to_bytes((span){line.start + 1, line.end});
        if (*line.start == '=')
            assert_ok(riddle_list_begin_source(list, operand));
        else if (*line.start == '~')
            assert_ok(riddle_list_add_variant(list, riddle_list_describe(list).count - 1, operand));
        else if (*line.start == '!' || *line.start == '?')
            assert_ok(riddle_list_add_exception(
                list, operand, *line.start == '!' ? RIDDLE_EXCEPTION_WINS : RIDDLE_NARROWEST_WINS));
        else
            assert_ok(riddle_list_add(list, span_to_bytes(line), (riddle_bytes){}));
    }
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true, .scans = true}));
    return list;
}

/* `second` and `exceptions` may be nullptr. */
static riddle_list_set *make_set(const char *first, const char *second, const char *exceptions) {
    riddle_list_set *set;
    assert_ok(riddle_list_set_new(&set));
    assert_ok(riddle_list_set_add(set, make_list(RIDDLE_KIND_MIXED, first), "first"));
    if (second)
        assert_ok(riddle_list_set_add(set, make_list(RIDDLE_KIND_MIXED, second), "second"));
    if (exceptions)
        assert_ok(
            riddle_list_set_add_exceptions(set, make_list(RIDDLE_KIND_MIXED, exceptions), nullptr));
    return set;
}

static uint32_t find_key(const riddle_list_set *set, const char *key) {
    uint32_t entry_id;
    assert_ok(riddle_list_set_find_many(set, (riddle_bytes[]){bytes_from_string(key)}, 1, &entry_id,
                                        nullptr, nullptr));
    return entry_id;
}

/* Matches as "OFFSET:ENTRY ", and suppressed ones as "-OFFSET:ENTRY ". */
typedef struct {
    char text[256];
} match_log;

static bool append_to_log(match_log *log, const char *prefix, riddle_match match) {
    size_t size = strlen(log->text);
    snprintf(log->text + size, sizeof log->text - size, "%s%u:%u ", prefix, (unsigned)match.offset,
             match.entry);
    return true;
}

static bool log_match(void *log, riddle_match match) {
    return append_to_log(log, "", match);
}

static bool log_suppressed(void *log, riddle_match match) {
    return append_to_log(log, "-", match);
}

static void assert_scan(const riddle_list_set *set, riddle_set_scan scan, const char *text,
                        const char *expected) {
    match_log log = {};
    scan.on_match = log_match;
    scan.context = &log;
    riddle_set_scanner *scanner;
    assert_ok(riddle_set_scanner_new(&scanner, set, nullptr));
    assert_ok(riddle_set_scanner_scan(scanner, &scan, bytes_from_string(text)));
    riddle_set_scanner_free(scanner);
    assert_string_equal(log.text, expected);
}

static void test_narrowest_entry_of_any_list_wins(void **) {
    riddle_list_set *set = make_set("bad.test\n10.0.0.0/8", "c2.bad.test\n10.1.0.0/16", nullptr);
    assert_int_equal(find_key(set, "x.c2.bad.test"), 2);
    assert_int_equal(find_key(set, "10.1.2.3"), 3);
    assert_int_equal(find_key(set, "10.0.0.0/15"), 1);
    assert_int_equal(find_key(set, "not a key"), RIDDLE_NOT_OF_KIND);
    assert_scan(set, (riddle_set_scan){.report = RIDDLE_LEFTMOST_LONGEST}, "c2.bad.test 10.1.0.1",
                "0:2 12:3 ");
    riddle_set_entry entry;
    assert_ok(riddle_list_set_get_entry(set, 3, &entry, nullptr));
    assert_string_equal(entry.list_name, "second");
    assert_bytes_equal(entry.entry.text, bytes_from_string("10.1.0.0/16"));
    riddle_list_set_free(set);
}

static void test_scan_reports_covering_entries_on_request(void **) {
    riddle_list_set *set =
        make_set("bad.test\nc2.bad.test\n10.0.0.0/8\n10.1.0.0/16", nullptr, nullptr);
    const char *text = "c2.bad.test 10.1.0.1";
    assert_scan(set, (riddle_set_scan){}, text, "0:1 12:3 ");
    assert_scan(set, (riddle_set_scan){.reports_covering_entries = true}, text,
                "0:1 0:0 12:3 12:2 ");
    riddle_list_set_free(set);
}

static void test_suppressed_matches_are_reported_and_counted_once(void **) {
    riddle_list_set *set = make_set("sun\n10.0.0.0/8", nullptr, "sunset\n10.1.0.0/16");
    const char *text = "sunset sun 10.1.0.1";
    assert_scan(set, (riddle_set_scan){.on_suppressed = log_suppressed}, text, "-0:0 -11:1 7:0 ");
    assert_scan(set, (riddle_set_scan){.is_rescan = true}, text, "7:0 ");
    assert_int_equal(riddle_list_set_count_suppressed(set), 2);
    uint32_t entry_id;
    bool is_excepted;
    assert_ok(riddle_list_set_find_binary(set, RIDDLE_IPV4, "\x0a\x01\x00\x01", &entry_id,
                                          &is_excepted, nullptr));
    assert_int_equal(entry_id, RIDDLE_NOT_LISTED);
    assert_true(is_excepted);
    assert_int_equal(riddle_list_set_count_suppressed(set), 3);
    riddle_list_set_free(set);
}

static void test_own_exceptions_hide_only_their_source(void **) {
    riddle_list_set *set = make_set("=a\n10.1.0.0/16\n10.1.1.1\n!10.1.1.0/24\n"
                                    "=b\n10.0.0.0/8\n"
                                    "=c\n11.0.0.0/8\n11.1.1.1\n?11.1.1.0/24",
                                    nullptr, nullptr);
    assert_int_equal(find_key(set, "10.1.2.1"), 0);
    assert_int_equal(find_key(set, "10.1.1.1"), 2);
    assert_int_equal(find_key(set, "11.1.1.1"), 4);
    assert_int_equal(find_key(set, "11.1.1.2"), RIDDLE_NOT_LISTED);
    assert_scan(set, (riddle_set_scan){}, "10.1.1.1 11.1.1.2 11.1.1.1", "0:2 18:4 ");
    riddle_list_set_free(set);
}

static void test_variant_is_reported_as_its_entry(void **) {
    riddle_list_set *set = make_set("grey\ncolour\n~color\ngrey\n~gray", nullptr, nullptr);
    assert_int_equal(riddle_list_set_describe(set).entry_count, 3);
    assert_int_equal(find_key(set, "color"), 1);
    assert_scan(set, (riddle_set_scan){}, "gray color", "0:0 5:1 ");
    riddle_list_set_free(set);
}

static void test_stream_results_do_not_depend_on_chunk_size(void **) {
    riddle_list_set *set = make_set("sun\n10.0.0.1", nullptr, "sunset");
    const char *text = "sun sunset\n10.0.0.12 10.0.0.1\n\nsun";
    riddle_set_stream *stream;
    assert_ok(riddle_set_stream_new(&stream, set, nullptr));
    for (size_t chunk_size = 1, size = strlen(text); chunk_size <= size; chunk_size++) {
        match_log log = {};
        riddle_set_scan scan = {.on_match = log_match, .context = &log};
        for (size_t offset = 0; offset < size; offset += chunk_size)
            assert_ok(riddle_set_stream_scan(
                stream, &scan, (riddle_bytes){text + offset, min_size(chunk_size, size - offset)}));
        assert_ok(riddle_set_stream_finish(stream, &scan));
        assert_string_equal(log.text, "0:0 21:1 31:0 ");
    }
    riddle_set_stream_free(stream);
    riddle_list_set_free(set);
}

static riddle_list_set *make_pattern_set(riddle_kind kind, const char *entries) {
    riddle_list_set *set;
    assert_ok(riddle_list_set_new(&set));
    assert_ok(riddle_list_set_add(set, make_list(kind, entries), nullptr));
    return set;
}

static void test_duplicate_glob_is_reported_once(void **) {
    riddle_list_set *set = make_pattern_set(RIDDLE_KIND_GLOB, "a*c\nb?\na*c");
    assert_scan(set, (riddle_set_scan){.report = RIDDLE_EVERY_MATCH}, "xabxc\nac", "2:1 1:0 6:0 ");
    riddle_list_set_free(set);
}

static void test_sequences_match_on_both_strands(void **) {
    riddle_list_set *set = make_pattern_set(RIDDLE_KIND_DNA, "ACCGGA\ntccggt\nGAATTC\nACNT\nUUGC");
    assert_scan(set, (riddle_set_scan){}, "accgga GAATTC ACNT TTGC UUGC", "0:0 0:1 7:2 19:4 24:4 ");
    assert_int_equal(riddle_list_describe(riddle_list_set_get_list(set, 0)).unmatchable_count, 1);
    assert_null(riddle_list_set_get_list(set, 1));
    riddle_list_set_free(set);
}

static void test_window_that_spans_two_parts_of_a_long_sequence_matches(void **) {
    static const char marker[] = "CGTCGGCTTGC";
    size_t size = RIDDLE_MAX_ENTRY_SIZE + 100, marker_size = sizeof marker - 1;
    /* N has no windows, which keeps the index quick to build. */
    char *sequence = memset(checked_calloc(size, 1), 'N', size);
    memcpy(sequence + RIDDLE_MAX_ENTRY_SIZE - 4, marker, marker_size);
    riddle_list *list;
    assert_ok(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_DNA,
                                                            .window_size = (unsigned)marker_size}));
    assert_ok(riddle_list_add(list, (riddle_bytes){sequence, size}, bytes_from_string("chr1")));
    free(sequence);
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.scans = true}));
    riddle_list_set *set;
    assert_ok(riddle_list_set_new(&set));
    assert_ok(riddle_list_set_add(set, list, nullptr));
    assert_int_equal(riddle_list_set_describe(set).entry_count, 1);
    assert_scan(set, (riddle_set_scan){}, marker, "0:0 ");
    riddle_set_entry entry;
    assert_ok(riddle_list_set_get_entry(set, 0, &entry, nullptr));
    assert_bytes_equal(entry.entry.text, bytes_from_string("chr1"));
    riddle_list_set_free(set);
}

enum { RANDOM_TEXT_SIZE = 3000 };

static bool mark_start(void *is_found, riddle_match match) {
    ((bool *)is_found)[match.offset] = true;
    return true;
}

/* Exceptions scan only the regions around matches; the oracle tries every offset. */
static void test_suppression_against_brute_force(void **) {
    static const char *const exceptions[] = {"bab", "abcc", "cccabc", "c\tab", "bcbcbcab"};
    uint64_t random = 1;
    for (int round = 0; round < 40; round++) {
        riddle_list_set *set = make_set("ab", nullptr,
                                        round % 2 ? "bab\nabcc\ncccabc\nc\tab\nbcbcbcab"
                                                  : "bab\nabcc\ncccabc\nc\tab\nbcbcbcab\n10.0.0.1");
        char text[RANDOM_TEXT_SIZE + 1] = {};
        for (size_t i = 0; i < RANDOM_TEXT_SIZE; i++)
            text[i] = next_random(&random) % (uint64_t)(4 + 4 * round)
                          ? "bbccc\t\n"[next_random(&random) % 7]
                          : 'a';
        bool expected[RANDOM_TEXT_SIZE] = {}, actual[RANDOM_TEXT_SIZE] = {};
        for (size_t i = 0; i < RANDOM_TEXT_SIZE; i++)
            expected[i] = strncmp(text + i, "ab", 2) == 0;
        for (size_t i = 0; i < RANDOM_TEXT_SIZE; i++)
            for (size_t e = 0; e < COUNT_OF(exceptions); e++)
                if (strncmp(text + i, exceptions[e], strlen(exceptions[e])) == 0)
                    memset(expected + i, 0, strlen(exceptions[e]) - 1);
        riddle_set_scanner *scanner;
        assert_ok(riddle_set_scanner_new(&scanner, set, nullptr));
        assert_ok(riddle_set_scanner_scan(
            scanner, &(riddle_set_scan){.on_match = mark_start, .context = actual},
            bytes_from_string(text)));
        assert_memory_equal(actual, expected, sizeof expected);
        riddle_set_scanner_free(scanner);
        riddle_list_set_free(set);
    }
}

typedef struct {
    riddle_match matches[RANDOM_TEXT_SIZE];
    size_t count;
} match_list;

static bool append_match(void *context, riddle_match match) {
    match_list *list = context;
    list->matches[list->count++] = match;
    return true;
}

static bool is_excepted_at(const char *text, riddle_match match, const char *const *exceptions) {
    for (; *exceptions; exceptions++) {
        size_t size = strlen(*exceptions);
        for (size_t start = saturating_sub(match.offset + match.size, size); start <= match.offset;
             start++)
            if (strncmp(text + start, *exceptions, size) == 0)
                return true;
    }
    return false;
}

/* Appends each line's first unsuppressed match. Returns the number of suppressed ones before them.
 * `entries` are in descending order of size. */
static size_t find_first_matches(const char *text, const char *const *entries,
                                 const char *const *exceptions, match_list *expected) {
    size_t suppressed_count = 0;
    for (size_t end = 1, size = strlen(text); end <= size; end++) {
        for (uint32_t i = 0; entries[i]; i++) {
            uint32_t entry_size = (uint32_t)strlen(entries[i]);
            riddle_match match = {end - entry_size, entry_size, i};
            if (end < entry_size || memcmp(text + match.offset, entries[i], entry_size) != 0)
                continue;
            if (!is_excepted_at(text, match, exceptions)) {
                append_match(expected, match);
                end += strcspn(text + end, "\n");
                break;
            }
            suppressed_count++;
        }
    }
    return suppressed_count;
}

/* One scanner gets many texts, so that its cache fills, and it starts and ends stopping early. */
static void test_first_unsuppressed_match_against_brute_force(void **) {
    static const char *const entries[] = {"abc", "ab", "ca", nullptr};
    static const char *const exceptions[] = {"bab",  "abcc", "ccab", "bca", "cacccccccccccccccb",
                                             nullptr};
    static match_list expected, actual;
    riddle_list_set *set = make_set("abc\nab", "ca", "bab\nabcc\nccab\nbca\ncacccccccccccccccb");
    riddle_set_scanner *scanner;
    assert_ok(riddle_set_scanner_new(&scanner, set, nullptr));
    uint64_t random = 2, suppressed_count = 0;
    for (int round = 0; round < 60; round++) {
        static const char *const alphabets[] = {"aabbcc \n", "abbbbbb \n", "abcccccccccccccc\n"};
        const char *alphabet = alphabets[round / 2 % 3];
        char text[RANDOM_TEXT_SIZE + 1] = {};
        for (size_t i = 0; i < RANDOM_TEXT_SIZE; i++)
            text[i] = alphabet[next_random(&random) % strlen(alphabet)];
        expected.count = actual.count = 0;
        suppressed_count += find_first_matches(text, entries, exceptions, &expected);
        riddle_set_scan scan = {
            .report = RIDDLE_FIRST_IN_LINE, .on_match = append_match, .context = &actual};
        assert_ok(riddle_set_scanner_scan(scanner, &scan, bytes_from_string(text)));
        assert_int_equal(actual.count, expected.count);
        assert_memory_equal(actual.matches, expected.matches, actual.count * sizeof(riddle_match));
        assert_int_equal(riddle_list_set_count_suppressed(set), suppressed_count);
    }
    riddle_set_scanner_free(scanner);
    riddle_list_set_free(set);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_narrowest_entry_of_any_list_wins),
        cmocka_unit_test(test_scan_reports_covering_entries_on_request),
        cmocka_unit_test(test_suppressed_matches_are_reported_and_counted_once),
        cmocka_unit_test(test_own_exceptions_hide_only_their_source),
        cmocka_unit_test(test_variant_is_reported_as_its_entry),
        cmocka_unit_test(test_duplicate_glob_is_reported_once),
        cmocka_unit_test(test_sequences_match_on_both_strands),
        cmocka_unit_test(test_window_that_spans_two_parts_of_a_long_sequence_matches),
        cmocka_unit_test(test_suppression_against_brute_force),
        cmocka_unit_test(test_first_unsuppressed_match_against_brute_force),
        cmocka_unit_test(test_stream_results_do_not_depend_on_chunk_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
