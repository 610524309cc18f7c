#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "source_support.h"

static void assert_text(riddle_bytes stored, const riddle_source_options *options,
                        riddle_bytes expected) {
    riddle_source *source;
    assert_ok(riddle_source_open_memory(&source, stored, "memory", options, nullptr));
    riddle_array text = {};
    assert_ok(read_whole_source(source, stored.size % 2 ? 3 : 5000, &text, nullptr));
    assert_bytes_equal(array_to_bytes(&text), expected);
    array_free(&text);
    riddle_source_close(source);
}

static riddle_error get_read_error(riddle_bytes stored, const riddle_source_options *options) {
    riddle_source *source;
    assert_ok(riddle_source_open_memory(&source, stored, "memory", options, nullptr));
    riddle_array text = {};
    riddle_error error = {};
    assert_int_not_equal(read_whole_source(source, 4096, &text, &error), RIDDLE_OK);
    array_free(&text);
    riddle_source_close(source);
    return error;
}

static void test_missing_file(void **) {
    riddle_source *source;
    riddle_error error;
    assert_int_equal(riddle_source_open(&source, "absent", nullptr, &error), RIDDLE_ERROR_SYSTEM);
    assert_null(source);
    assert_int_equal(error.system_error, ENOENT);
    assert_string_equal(error.path, "absent");
}

static void test_plain_source_is_its_own_member(void **) {
    riddle_source *source;
    assert_ok(riddle_source_open_memory(&source, (riddle_bytes){}, "empty", nullptr, nullptr));
    assert_ptr_equal(riddle_source_next_member(source), source);
    assert_null(riddle_source_next_member(source));
    riddle_source_close(source);
}

static void test_offsets_exclude_bom_and_descriptor_position(void **) {
    append_to_file("data", LITERAL("skip\xef\xbb\xbf"
                                   "abcdef"));
    int fd = open("data", O_RDONLY);
    lseek(fd, 4, SEEK_SET);
    riddle_source *source;
    assert_ok(riddle_source_open_fd(&source, fd, "name", nullptr, nullptr));
    assert_int_equal(riddle_source_get_info(riddle_source_next_member(source))->text_size, 6);
    char text[4] = {};
    assert_ok(riddle_source_read_at(source, text, 3, 2, nullptr));
    assert_string_equal(text, "cde");
    assert_int_equal(riddle_source_read_at(source, text, 3, 4, nullptr), RIDDLE_ERROR_ARGUMENT);
    riddle_source_close(source);
    assert_int_equal(close(fd), 0);
}

static void test_fields_beyond_struct_size_are_ignored(void **) {
    riddle_source_options options = {.struct_size = offsetof(riddle_source_options, verbatim),
                                     .verbatim = true};
    assert_text(LITERAL("\xef\xbb\xbfx"), &options, LITERAL("x"));
    assert_text(LITERAL("\xef\xbb\xbfx"), OPTIONS(.verbatim = true), LITERAL("\xef\xbb\xbfx"));
}

static void test_named_encodings(void **) {
    assert_text(LITERAL("M\xfcller \x80"), OPTIONS(.encoding = "windows-1252"),
                LITERAL("Müller €"));
    assert_text(LITERAL("\x93\xfa\x96\x7b"), OPTIONS(.encoding = "Shift_JIS"), LITERAL("日本"));
    assert_text(LITERAL("\x81\x82\x25"), OPTIONS(.encoding = "IBM037"), LITERAL("ab\n"));
    assert_text(LITERAL("a\0b\0"), OPTIONS(.encoding = "UTF-16LE"), LITERAL("ab"));
}

static void test_last_character_is_flushed(void **) {
    assert_text(LITERAL("ba"), OPTIONS(.encoding = "windows-1258"), LITERAL("ba"));
}

static void test_bom_overrides_encoding(void **) {
    assert_text(LITERAL("\xef\xbb\xbfü"), OPTIONS(.encoding = "latin1"), LITERAL("ü"));
    assert_text(LITERAL("\xff\xfe\xfc\0"), OPTIONS(.encoding = "latin1"), LITERAL("ü"));
}

static void test_invalid_text_is_replaced_by_whole_units(void **) {
    assert_text(LITERAL("a\x81z"), OPTIONS(.encoding = "windows-1252"), LITERAL("a\ufffdz"));
    assert_text(LITERAL("a\0\0\xdcz\0"), OPTIONS(.encoding = "UTF-16LE"), LITERAL("a\ufffdz"));
    assert_text(LITERAL("\xff\xfe\0\0\xff\xff\xff\xffz\0\0\0"), nullptr, LITERAL("\ufffdz"));
}

static void test_invalid_text_is_rejected_with_its_offset(void **) {
    riddle_error error = get_read_error(
        LITERAL("ab\x81z"), OPTIONS(.encoding = "windows-1252", .reject_invalid_text = true));
    assert_int_equal(error.detail, RIDDLE_SOURCE_BAD_ENCODING);
    assert_string_equal(error.message,
                        "the text is not valid windows-1252: invalid byte sequence at offset 2");
}

static void test_truncated_character(void **) {
    assert_int_equal(get_read_error(LITERAL("a\x93"), OPTIONS(.encoding = "Shift_JIS")).detail,
                     RIDDLE_SOURCE_CORRUPT);
}

static void test_unknown_encodings(void **) {
    const char *names[] = {"klingon", "", "latin1//IGNORE"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        riddle_source *source;
        riddle_error error;
        assert_int_equal(riddle_source_open_memory(&source, LITERAL("a"), "memory",
                                                   OPTIONS(.encoding = names[i]), &error),
                         RIDDLE_ERROR_FORMAT);
        assert_int_equal(error.detail, RIDDLE_SOURCE_BAD_ENCODING);
    }
}

/* A byte order mark selects the vector kernel, and a named encoding selects iconv. */
static void test_utf16_against_iconv(void **) {
    static const uint16_t limits[][2] = {
        {1, 0xff}, {0x100, 0x7ff}, {0x800, 0xffff}, {0xd800, 0xdfff}};
    enum { UNIT_COUNT = 20'000 };
    uint64_t random = 1;
    for (size_t round = 0; round < 16; round++) {
        bool is_big_endian = round % 2;
        uint16_t units[1 + UNIT_COUNT] = {0xfeff, 'a'};
        for (size_t i = 2; i <= UNIT_COUNT; i++) {
            const uint16_t *range = limits[random_between(&random, 0, 3)];
            bool is_ascii = i == UNIT_COUNT || random_between(&random, 0, round * round);
            units[i] = (uint16_t)(is_ascii ? random_between(&random, 0, 127)
                                           : random_between(&random, range[0], range[1]));
        }
        for (size_t i = 0; is_big_endian && i <= UNIT_COUNT; i++)
            units[i] = __builtin_bswap16(units[i]);
        riddle_source *oracle;
        riddle_array expected = {};
        assert_ok(riddle_source_open_memory(
            &oracle, (riddle_bytes){units + 1, sizeof units - 2}, "memory",
            OPTIONS(.encoding = is_big_endian ? "UTF-16BE" : "UTF-16LE"), nullptr));
        assert_ok(read_whole_source(oracle, 4096, &expected, nullptr));
        riddle_source_close(oracle);
        assert_text((riddle_bytes){units, sizeof units}, nullptr, array_to_bytes(&expected));
        array_free(&expected);
    }
}

static bool stop_at_once(void *) {
    return true;
}

static void test_should_stop_ends_an_idle_pipe(void **) {
    int fds[2];
    assert_int_equal(pipe(fds), 0);
    riddle_source *source;
    assert_ok(riddle_source_open_fd(&source, fds[0], "pipe", OPTIONS(.should_stop = stop_at_once),
                                    nullptr));
    size_t size;
    assert_ok(riddle_source_read(source, (char[8]){}, 8, &size, nullptr));
    assert_int_equal(size, 0);
    riddle_source_close(source);
    close(fds[0]);
    close(fds[1]);
}

static bool stop_on_third_call(void *call_count) {
    return ++*(int *)call_count >= 3;
}

static bool write_fifo_on_third_call(void *call_count) {
    if (++*(int *)call_count == 3) {
        int fd = open("fifo", O_WRONLY | O_CLOEXEC);
        assert_int_equal(write(fd, "late\n", 5), 5);
        close(fd);
    }
    return false;
}

static void assert_fifo_text(bool (*should_stop)(void *context), const char *expected) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int call_count = 0;
    riddle_source_options options = {
        .struct_size = sizeof options, .should_stop = should_stop, .context = &call_count};
    riddle_source *source;
    assert_ok(riddle_source_open(&source, "fifo", &options, nullptr));
    riddle_array text = {};
    assert_ok(read_whole_source(source, 4096, &text, nullptr));
    assert_true(call_count >= 3);
    assert_bytes_equal(array_to_bytes(&text), ((riddle_bytes){expected, strlen(expected)}));
    array_free(&text);
    riddle_source_close(source);
}

static void test_should_stop_ends_a_fifo_without_a_writer(void **) {
    assert_fifo_text(stop_on_third_call, "");
}

static void test_fifo_with_a_late_writer_is_read_whole(void **) {
    assert_fifo_text(write_fifo_on_third_call, "late\n");
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(test_missing_file),
        cmocka_unit_test(test_plain_source_is_its_own_member),
        TEST_IN_DIRECTORY(test_offsets_exclude_bom_and_descriptor_position),
        cmocka_unit_test(test_fields_beyond_struct_size_are_ignored),
        cmocka_unit_test(test_named_encodings),
        cmocka_unit_test(test_last_character_is_flushed),
        cmocka_unit_test(test_bom_overrides_encoding),
        cmocka_unit_test(test_invalid_text_is_replaced_by_whole_units),
        cmocka_unit_test(test_invalid_text_is_rejected_with_its_offset),
        cmocka_unit_test(test_truncated_character),
        cmocka_unit_test(test_unknown_encodings),
        cmocka_unit_test(test_utf16_against_iconv),
        cmocka_unit_test(test_should_stop_ends_an_idle_pipe),
        TEST_IN_DIRECTORY(test_should_stop_ends_a_fifo_without_a_writer),
        TEST_IN_DIRECTORY(test_fifo_with_a_late_writer_is_read_whole),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
