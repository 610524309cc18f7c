#include <stdatomic.h>
#include <sys/stat.h>

#include "io/chunk_reader.h"
#include "io/output_file.h"
#include "source_support.h"

enum { TEXT_SIZE = 9 << 20 }; /* enough to be mapped */

/* Records end in LF outside quotes. Some are longer than a chunk; the last has no terminator. */
static riddle_array make_quoted_records(void) {
    riddle_array text = {};
    for (uint64_t random = 1; text.size < TEXT_SIZE;) {
        size_t size = random_between(&random, 4, random_between(&random, 0, 999) ? 200 : 500'000);
        uint8_t *record = array_extend(&text, size);
        assert_non_null(record);
        memset(record, 'a' + (int)(size % 26), size);
        record[0] = record[size - 2] = '"';
        record[(size - 1) / 2] = record[size - 1] = '\n';
    }
    text.size--;
    return text;
}

/* Keeps its state between calls, so it is wrong unless it sees each byte once, and in order. */
static size_t find_last_unquoted_lf(const record_boundary *boundary, riddle_bytes text,
                                    size_t seen_size) {
    bool *is_quoted = boundary->context;
    size_t end = 0;
    for (size_t i = seen_size; i < text.size; i++) {
        uint8_t byte = ((const uint8_t *)text.data)[i];
        *is_quoted ^= byte == '"';
        end = byte == '\n' && !*is_quoted ? i + 1 : end;
    }
    return end;
}

typedef struct {
    riddle_bytes expected;
    uint64_t size, skipped_size;
    size_t mismatch_count; /* cmocka cannot fail a test from another thread */
    _Atomic uint64_t progress;
    size_t mapping_count;
} chunk_checker;

static bool check_chunk(void *context, void *job) {
    chunk_checker *checker = context;
    const riddle_chunk *chunk = job;
    size_t size = chunk->size - chunk->has_added_terminator;
    checker->mismatch_count +=
        chunk->offset != checker->size || checker->size + size > checker->expected.size ||
        memcmp(chunk->text, (const uint8_t *)checker->expected.data + checker->size, size) != 0 ||
        memcmp(chunk->text + chunk->size - 2, "\"\n", 2) != 0 || chunk->text[0] != '"' ||
        chunk->size < 4;
    checker->size += size;
    return true;
}

static void add_progress(void *context, uint64_t byte_count) {
    ((chunk_checker *)context)->progress += byte_count;
}

static void count_mapping(void *context, const riddle_source *, riddle_bytes range) {
    ((chunk_checker *)context)->mapping_count += range.size > 0;
}

static void write_output_file(const char *path, riddle_bytes content) {
    riddle_output_file *file;
    assert_ok(riddle_open_output_file(&file, path, 2, nullptr));
    assert_ok(riddle_write_output_file(file, content, nullptr));
    assert_ok(riddle_commit_output_file(file, nullptr));
    riddle_close_output_file(file);
}

static void check_reading(const char *path, size_t threads, bool is_mapped) {
    riddle_array text = make_quoted_records();
    write_output_file(path, array_to_bytes(&text));
    chunk_checker checker = {.expected = array_to_bytes(&text)};
    riddle_source *source;
    assert_ok(riddle_source_open(&source, path,
                                 OPTIONS(.on_progress = add_progress,
                                         .on_mapping = is_mapped ? count_mapping : nullptr,
                                         .context = &checker),
                                 nullptr));
    riddle_chunk_reader reader;
    riddle_init_chunk_reader(&reader, source,
                             (record_boundary){find_last_unquoted_lf, &(bool){}, '\n', '\n', true});
    riddle_chunk first = {};
    assert_true(riddle_read_chunk(&reader, &first));
    check_chunk(&checker, &first);
    chunk_handlers handlers = {.threads = threads,
                               .job_size = sizeof(riddle_chunk),
                               .context = &checker,
                               .complete = check_chunk};
    assert_ok(riddle_process_chunks(&reader, &handlers, nullptr));
    assert_int_equal(checker.mismatch_count, 0);
    assert_int_equal(checker.size, text.size);
    assert_int_equal(checker.progress, riddle_source_get_info(source)->stored_size);
    assert_int_equal(checker.mapping_count, is_mapped);
    riddle_free_chunk(&first);
    riddle_destroy_chunk_reader(&reader);
    riddle_source_close(source);
    array_free(&text);
}

static void test_in_sequence(void **) {
    check_reading("data", 1, false);
}

static void test_by_offset(void **) {
    check_reading("data", 3, false);
}

static void test_mapped(void **) {
    check_reading("data", 3, true);
}

static void test_bgzf_blocks(void **) {
    check_reading("data.gz", 3, false);
}

static void test_zstd_frames(void **) {
    check_reading("data.zst", 3, false);
}

static void test_crlf_is_never_split(void **) {
    record_boundary lines = riddle_make_line_boundary('\n', '\r');
    assert_int_equal(lines.find_last(&lines, LITERAL("a\rb\r"), 0), 2);
    assert_int_equal(lines.find_last(&lines, LITERAL("b\r\nc"), 2), 3);
    assert_int_equal(lines.find_last(&lines, LITERAL("b\rc"), 2), 2);
}

static bool find_marker(void *context, void *job) {
    chunk_checker *checker = context;
    const riddle_chunk *chunk = job;
    const uint8_t *marker = memmem(chunk->text, chunk->size, "\0marker\n", 8);
    checker->skipped_size += chunk->skipped_size;
    if (marker)
        checker->size = chunk->offset + (size_t)(marker + 1 - chunk->text);
    return true;
}

static void test_holes_are_skipped_and_offsets_kept(void **) {
    enum { HOLE_END = (200 << 20) + 4097 };
    append_to_file("sparse", LITERAL("start\nunfinished"));
    assert_int_equal(truncate("sparse", HOLE_END), 0);
    append_to_file("sparse", LITERAL("marker\n"));
    assert_int_equal(truncate("sparse", (off_t)2 * HOLE_END), 0);
    struct stat status;
    if (stat("sparse", &status) != 0 || status.st_blocks > 10'000)
        skip();
    riddle_source *source;
    assert_ok(riddle_source_open(&source, "sparse", nullptr, nullptr));
    riddle_chunk_reader reader;
    riddle_init_chunk_reader(&reader, source, riddle_make_line_boundary('\n', '\0'));
    reader.skips_holes = true;
    chunk_checker checker = {};
    chunk_handlers handlers = {.threads = 2,
                               .job_size = sizeof(riddle_chunk),
                               .context = &checker,
                               .complete = find_marker};
    assert_ok(riddle_process_chunks(&reader, &handlers, nullptr));
    assert_int_equal(checker.size, HOLE_END);
    assert_in_range(checker.skipped_size, 390 << 20, 400 << 20);
    riddle_destroy_chunk_reader(&reader);
    riddle_source_close(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(test_in_sequence),
        TEST_IN_DIRECTORY(test_by_offset),
        TEST_IN_DIRECTORY(test_mapped),
        TEST_IN_DIRECTORY(test_bgzf_blocks),
        TEST_IN_DIRECTORY(test_zstd_frames),
        cmocka_unit_test(test_crlf_is_never_split),
        TEST_IN_DIRECTORY(test_holes_are_skipped_and_offsets_kept),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
