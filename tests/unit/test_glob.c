/* The glob index against libc's fnmatch, on seeded random globs and lines. */
#include <fnmatch.h>
#include <stdio.h>

#include "glob/glob_index.h"
#include "support.h"

enum { GLOB_COUNT = 12, LINE_COUNT = 40, CAPACITY = 80 };

static void make_text(uint64_t *random, char text[CAPACITY], const char *const *parts,
                      size_t part_count, size_t min_length, size_t max_length) {
    *text = '\0';
    for (size_t length = random_between(random, min_length, max_length); length; length--)
        text = stpcpy(text, parts[next_random(random) % part_count]);
}

/* glibc's fnmatch also succeeds if the bytes match one by one, so it is given one byte a character.
 */
static const char *transliterate(char result[static CAPACITY], const char *text) {
    char *end = result;
    for (span rest = span_from_string(text); !is_empty(rest);) {
        bool is_lower = consume_prefix(&rest, "я"),
             is_upper = !is_lower && consume_prefix(&rest, "Я");
        *end++ = (char)(is_lower ? 'y' : is_upper ? 'Y' : *rest.start++);
    }
    *end = '\0';
    return result;
}

static bool matches_with_fnmatch(const char *glob, const char *line, bool is_whole_line,
                                 bool ignores_case) {
    char pattern[CAPACITY + 2], plain_glob[CAPACITY], plain_line[CAPACITY];
    snprintf(pattern, sizeof pattern, is_whole_line ? "%s" : "*%s*",
             transliterate(plain_glob, glob));
    return fnmatch(pattern, transliterate(plain_line, line), ignores_case ? FNM_CASEFOLD : 0) == 0;
}

static size_t check_random_case(uint64_t seed) {
    static const char *const glob_parts[] = {"a", "b", "ab", "A",   "я",
                                             "*", "*", "?",  "\\*", "\\\\"};
    static const char *const line_parts[] = {"a", "b", "ab", "B", "я", "Я", "*", "\\"};
    static glob_index index;
    uint64_t random = seed;
    bool is_whole_line = seed & 1, ignores_case = seed & 2, is_first_only = seed & 4;
    char globs[GLOB_COUNT][CAPACITY], lines[LINE_COUNT][CAPACITY], text[LINE_COUNT * CAPACITY],
        *end = text;
    size_t line_starts[LINE_COUNT + 1] = {}, match_count = 0;
    riddle_entries *entries = riddle_entries_new();
    for (size_t i = 0; i < GLOB_COUNT; i++) {
        make_text(&random, globs[i], glob_parts, COUNT_OF(glob_parts), 1 + seed % 3, 6);
        assert_ok(riddle_entries_add(entries, bytes_from_string(globs[i])));
    }
    for (size_t i = 0; i < LINE_COUNT; i++) {
        make_text(&random, lines[i], line_parts, COUNT_OF(line_parts), 0, 9);
        end = stpcpy(stpcpy(end, lines[i]), i % 3 ? "\n" : "\r\n");
        line_starts[i + 1] = (size_t)(end - text);
    }
    assert_ok(riddle_glob_index_build(
        &index, entries, &(riddle_matcher_options){.ignore_case = ignores_case, .utf8 = true}));
    riddle_scan_options options = {is_first_only ? RIDDLE_FIRST_IN_LINE : RIDDLE_EVERY_MATCH,
                                   is_whole_line ? RIDDLE_WHOLE_LINE : RIDDLE_ANYWHERE,
                                   RIDDLE_LF_OR_CRLF};
    glob_scratch scratch = {};
    assert_ok(riddle_glob_index_scan(&index, &options, bytes_from_string(text), &scratch));
    const riddle_match *matches = ARRAY_ITEMS(&scratch.matches, riddle_match);
    for (size_t line = 0; line < LINE_COUNT; line++) {
        unsigned expected = 0, actual = 0;
        for (size_t i = 0; i < GLOB_COUNT; i++)
            expected |=
                (unsigned)matches_with_fnmatch(globs[i], lines[line], is_whole_line, ignores_case)
                << i;
        for (; match_count < ARRAY_COUNT(&scratch.matches, riddle_match) &&
               matches[match_count].offset < line_starts[line + 1];
             match_count++)
            actual |= 1U << matches[match_count].entry;
        assert_int_equal(actual, is_first_only ? actual & expected : expected);
        assert_int_equal(popcount(actual), is_first_only ? expected != 0 : popcount(expected));
    }
    riddle_glob_scratch_destroy(&scratch);
    riddle_glob_index_destroy(&index);
    riddle_entries_free(entries);
    return match_count;
}

static void test_globs_match_fnmatch(void **) {
    size_t match_count = 0;
    for (uint64_t seed = 0; seed < 400; seed++)
        match_count += check_random_case(seed);
    assert_in_range(match_count, 10000, SIZE_MAX);
}

/* `expected` is the matched texts, each followed by '|'. */
static void check_spans(const char *glob, riddle_boundary boundary, const char *text,
                        const char *expected) {
    static glob_index index;
    riddle_entries *entries = riddle_entries_new();
    assert_ok(riddle_entries_add(entries, bytes_from_string(glob)));
    assert_ok(riddle_glob_index_build(
        &index, entries, &(riddle_matcher_options){.ignore_case = true, .utf8 = true}));
    glob_scratch scratch = {};
    assert_ok(riddle_glob_index_scan(&index, &(riddle_scan_options){.boundary = boundary},
                                     bytes_from_string(text), &scratch));
    char actual[CAPACITY] = "", *end = actual;
    for (size_t i = 0; i < ARRAY_COUNT(&scratch.matches, riddle_match); i++) {
        riddle_match match = ARRAY_ITEMS(&scratch.matches, riddle_match)[i];
        end += sprintf(end, "%.*s|", (int)match.size, text + match.offset);
    }
    assert_string_equal(actual, expected);
    riddle_glob_scratch_destroy(&scratch);
    riddle_glob_index_destroy(&index);
    riddle_entries_free(entries);
}

static void test_match_runs_from_first_to_last_segment(void **) {
    check_spans("*s*d?*", RIDDLE_ANYWHERE, "xſ ſ dЯ and s-d1\nd2 s", "ſ ſ dЯ|s-d1|");
}

static void test_whole_words(void **) {
    check_spans("a*c", RIDDLE_WHOLE_WORD, "xa abcd c", "abcd c|");
    check_spans("*b?", RIDDLE_WHOLE_WORD, "abcd abc", "bc|");
}

static void test_backslash_before_a_letter_is_literal(void **) {
    check_spans("c:\\windows\\\\*.exe", RIDDLE_ANYWHERE, "C:\\Windows\\a.exe\nc:windows\\b.exe",
                "C:\\Windows\\a.exe|");
}

static void test_many_stars_need_no_backtracking(void **) {
    enum { SIZE = 1 << 20 };
    char *line = memset(checked_calloc(SIZE + 1, 1), 'a', SIZE);
    check_spans("*aa*aa*aa*a?*aa*aa*b", RIDDLE_WHOLE_LINE, line, "");
    free(line);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_globs_match_fnmatch),
        cmocka_unit_test(test_match_runs_from_first_to_last_segment),
        cmocka_unit_test(test_whole_words),
        cmocka_unit_test(test_backslash_before_a_letter_is_literal),
        cmocka_unit_test(test_many_stars_need_no_backtracking),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
