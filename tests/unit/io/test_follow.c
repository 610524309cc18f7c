/* Each test changes the file between reads, so none depends on timing. */
#include "source_support.h"

typedef struct {
    riddle_source *source;
    size_t warning_count;
} follower;

static bool stop_when_idle(void *) {
    return true;
}

static void count_warning(void *context, const riddle_error *) {
    ((follower *)context)->warning_count++;
}

static void start_following(follower *state) {
    *state = (follower){};
    assert_ok(riddle_source_open(&state->source, "log",
                                 OPTIONS(.follow = true, .should_stop = stop_when_idle,
                                         .on_warning = count_warning, .context = state),
                                 nullptr));
}

static void expect_text(const follower *state, const char *expected) {
    char text[64] = {};
    for (size_t total = 0, size; total < strlen(expected); total += size) {
        assert_ok(riddle_source_read(state->source, text + total, sizeof text - 1 - total, &size,
                                     nullptr));
        assert_int_not_equal(size, 0);
    }
    assert_string_equal(text, expected);
}

static void expect_end(const follower *state, size_t warning_count) {
    size_t size;
    assert_ok(riddle_source_read(state->source, (char[8]){}, 8, &size, nullptr));
    assert_int_equal(size, 0);
    assert_int_equal(state->warning_count, warning_count);
    riddle_source_close(state->source);
}

static void test_starts_at_the_unfinished_last_line(void **) {
    append_to_file("log", LITERAL("old\nha"));
    follower state;
    start_following(&state);
    append_to_file("log", LITERAL("lf\nnew\n"));
    expect_text(&state, "half\nnew\n");
    expect_end(&state, 0);
}

static void test_rotation_loses_no_line_and_joins_none(void **) {
    append_to_file("log", LITERAL("old\n"));
    follower state;
    start_following(&state);
    assert_int_equal(rename("log", "log.1"), 0);
    append_to_file("log.1", LITERAL("late"));
    append_to_file("log", LITERAL("\xef\xbb\xbfnew\n"));
    expect_text(&state, "late\nnew\n");
    expect_end(&state, 1);
}

static void test_truncation_is_seen_after_regrowth(void **) {
    append_to_file("log", LITERAL("old\n"));
    follower state;
    start_following(&state);
    assert_int_equal(truncate("log", 0), 0);
    append_to_file("log", LITERAL("a longer line\n"));
    expect_text(&state, "a longer line\n");
    expect_end(&state, 1);
}

static void test_missing_file_is_awaited(void **) {
    follower state;
    start_following(&state);
    append_to_file("log", LITERAL("first\n"));
    expect_text(&state, "first\n");
    expect_end(&state, 2);
}

static void test_utf16_across_truncation(void **) {
    append_to_file("log", LITERAL("\xff\xfeo\0\n\0"));
    follower state;
    start_following(&state);
    append_to_file("log", LITERAL("n\0"));
    expect_text(&state, "n");
    assert_int_equal(truncate("log", 0), 0);
    append_to_file("log", LITERAL("\xff\xfex\0\n\0"));
    expect_text(&state, "\nx\n");
    expect_end(&state, 1);
}

static void test_compressed_file_is_rejected(void **) {
    append_to_file("log", LITERAL("\x1f\x8b\x08\0"));
    riddle_source *source;
    riddle_error error;
    assert_int_equal(riddle_source_open(&source, "log", OPTIONS(.follow = true), &error),
                     RIDDLE_ERROR_FORMAT);
    assert_string_equal(error.message, "gzip data cannot be followed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(test_starts_at_the_unfinished_last_line),
        TEST_IN_DIRECTORY(test_rotation_loses_no_line_and_joins_none),
        TEST_IN_DIRECTORY(test_truncation_is_seen_after_regrowth),
        TEST_IN_DIRECTORY(test_missing_file_is_awaited),
        TEST_IN_DIRECTORY(test_utf16_across_truncation),
        TEST_IN_DIRECTORY(test_compressed_file_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
