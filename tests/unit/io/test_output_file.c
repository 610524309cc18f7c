#include "io/output_file.h"
#include "source_support.h"

static void write_file(const char *path, riddle_bytes content, size_t threads) {
    riddle_output_file *file;
    assert_ok(riddle_open_output_file(&file, path, threads, nullptr));
    for (size_t offset = 0; offset < content.size; offset += 100'001) {
        riddle_bytes part = {(const uint8_t *)content.data + offset,
                             min_size(100'001, content.size - offset)};
        assert_ok(riddle_write_output_file(file, part, nullptr));
    }
    assert_ok(riddle_commit_output_file(file, nullptr));
    riddle_close_output_file(file);
}

/* The format's own program must decompress the file, whose bytes must not depend on the threads. */
static void check_format(const char *suffix, const char *program) {
    enum { SIZE = 4'500'000, RANDOM_SIZE = 200'000 };
    uint8_t *content = checked_calloc(SIZE, 1);
    uint64_t random = 1;
    for (size_t i = 0; i < SIZE; i += i < RANDOM_SIZE ? 1 : 1000)
        content[i] = (uint8_t)next_random(&random);
    char one_thread[32], three_threads[32], command[200];
    snprintf(one_thread, sizeof one_thread, "one%s", suffix);
    snprintf(three_threads, sizeof three_threads, "three%s", suffix);
    snprintf(command, sizeof command, "cmp %s %s && %s -dc %s >decoded && cmp decoded plain",
             one_thread, three_threads, program, one_thread);
    for (size_t size = 0; size <= SIZE; size += SIZE) {
        write_file("plain", (riddle_bytes){content, size}, 1);
        write_file(one_thread, (riddle_bytes){content, size}, 1);
        write_file(three_threads, (riddle_bytes){content, size}, 3);
        assert_int_equal(system(command), 0); // NOLINT(bugprone-command-processor,cert-env33-c)
    }
    free(content);
}

static void test_gzip(void **) {
    check_format(".gz", "gzip");
}

static void test_zstd(void **) {
    check_format(".zst", "zstd");
}

static void test_xz(void **) {
    check_format(".xz", "xz");
}

static void test_uncommitted_file_is_discarded(void **) {
    riddle_output_file *file;
    assert_ok(riddle_open_output_file(&file, "out.gz", 2, nullptr));
    assert_ok(riddle_write_output_file(file, LITERAL("text"), nullptr));
    riddle_close_output_file(file);
    assert_int_equal(access("out.gz", F_OK), -1);
}

static void test_other_compression_suffix_is_rejected(void **) {
    riddle_output_file *file;
    riddle_error error;
    assert_int_equal(riddle_open_output_file(&file, "out.bz2", 1, &error), RIDDLE_ERROR_ARGUMENT);
    assert_string_equal(error.message, "cannot write .bz2 files; use .gz, .zst or .xz");
}

static void test_full_disk(void **) {
    riddle_output_file *file;
    assert_ok(riddle_open_output_file(&file, "/dev/full", 1, nullptr));
    assert_ok(riddle_write_output_file(file, LITERAL("text"), nullptr));
    assert_int_equal(riddle_commit_output_file(file, nullptr), RIDDLE_ERROR_SYSTEM);
    riddle_close_output_file(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(test_gzip),
        TEST_IN_DIRECTORY(test_zstd),
        TEST_IN_DIRECTORY(test_xz),
        TEST_IN_DIRECTORY(test_uncommitted_file_is_discarded),
        TEST_IN_DIRECTORY(test_other_compression_suffix_is_rejected),
        cmocka_unit_test(test_full_disk),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
