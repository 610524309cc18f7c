/* Text lists that are large enough to be mapped, and to be split on several threads. */
#include <errno.h>
#include <uninorm.h>

#include "base/file_lease.h"
#include "riddle/feed.h"
#include "source_support.h"
#include "text/utf8.h"

enum { ENTRY_COUNT = 60'000, MAX_ENTRY_SIZE = 48 };

static const char PATH[] = "list.txt";

typedef struct {
    const char *terminator; /* nullptr for a random one on each line */
    size_t padding_period;  /* about one line in this many has padding or follows a blank line */
    size_t accent_period;   /* one entry in this many has a composed accent */
    bool has_bom, lacks_last_terminator;
} list_style;

static riddle_bytes format_entry(char buffer[MAX_ENTRY_SIZE], size_t index, const char *letter) {
    int size =
        snprintf(buffer, MAX_ENTRY_SIZE, "Entry-%s%0*zu", letter, (int)(8 + index % 19), index);
    return (riddle_bytes){buffer, (size_t)size};
}

static riddle_bytes get_expected_entry(char buffer[MAX_ENTRY_SIZE], list_style style,
                                       size_t index) {
    bool has_accent = style.accent_period && index % style.accent_period == 0;
    return format_entry(buffer, index, has_accent ? "\u00e9" : "e");
}

static void append_string(riddle_array *text, const char *string) {
    assert_true(array_append(text, string, strlen(string)));
}

static void write_list(list_style style) {
    static const char *const terminators[] = {"\n", "\r\n", "\r"};
    static const char *const paddings[] = {"", " ", "\t ", "\u00a0", "\ufeff"};
    uint64_t seed = 1;
    riddle_array text = {};
    append_string(&text, style.has_bom ? "\ufeff" : "");
    for (size_t index = 0; index < ENTRY_COUNT; index++) {
        const char *terminator =
            style.terminator ? style.terminator : terminators[next_random(&seed) % 3];
        size_t padding_count =
            style.padding_period && next_random(&seed) % style.padding_period == 0 ? 5 : 1;
        if (padding_count > 1 && index % 2) {
            append_string(&text, paddings[next_random(&seed) % padding_count]);
            append_string(&text, terminator);
        }
        char buffer[MAX_ENTRY_SIZE];
        get_expected_entry(buffer, style, index);
        append_string(&text, paddings[next_random(&seed) % padding_count]);
        append_string(&text, buffer);
        append_string(&text, paddings[next_random(&seed) % padding_count]);
        append_string(&text,
                      index + 1 < ENTRY_COUNT || !style.lacks_last_terminator ? terminator : "");
    }
    assert_true(text.size >= MIN_SIZE_FOR_LEASE);
    unlink(PATH);
    append_to_file(PATH, array_to_bytes(&text));
    array_free(&text);
}

static riddle_status load_list(riddle_list **list, bool maps_files, unsigned threads,
                               riddle_error *error) {
    riddle_feed_options options = {
        .struct_size = sizeof options, .threads = threads, .maps_files = maps_files};
    return riddle_feed_load(list, PATH, &options, nullptr, error);
}

static riddle_list *load_mapped_list(void) {
    riddle_list *list;
    write_list((list_style){.terminator = "\n"});
    assert_ok(load_list(&list, true, 1, nullptr));
    return list;
}

static void assert_finds(const riddle_list *list, riddle_bytes key, size_t expected_id) {
    uint32_t entry_id;
    assert_ok(riddle_list_find(list, key, &entry_id));
    assert_int_equal(entry_id, expected_id);
}

static void assert_has_entries(const riddle_list *list, list_style style) {
    for (size_t index = 0; index < ENTRY_COUNT; index++) {
        char buffer[MAX_ENTRY_SIZE];
        riddle_list_entry entry;
        assert_ok(riddle_list_get(list, index, &entry));
        assert_bytes_equal(entry.text, get_expected_entry(buffer, style, index));
        if (style.accent_period && index % style.accent_period == 0)
            assert_finds(list, format_entry(buffer, index, "e\u0301"), index);
    }
}

static void test_each_style_gives_the_same_entries(void **) {
    static const list_style styles[] = {
        {.terminator = "\n"},
        {.terminator = "\r\n", .has_bom = true, .lacks_last_terminator = true},
        {.terminator = "\r", .accent_period = 20'000},
        {.terminator = "\r\n", .padding_period = 5000},
        {.padding_period = 3, .accent_period = 7},
    };
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        write_list(styles[i]);
        for (unsigned round = 0; round < 2; round++) {
            riddle_list *list;
            assert_ok(load_list(&list, round, (i + round) % 2 ? 3 : 1, nullptr));
            assert_ok(riddle_list_prepare(list, nullptr));
            assert_int_equal(riddle_list_describe(list).count, ENTRY_COUNT);
            assert_has_entries(list, styles[i]);
            riddle_list_free(list);
        }
    }
}

/* Two accented letters with `code` between them. */
static riddle_bytes format_accented_entry(uint8_t buffer[MAX_ENTRY_SIZE], uint32_t code) {
    int size = snprintf((char *)buffer, MAX_ENTRY_SIZE, "%x \u01d5..\u0439 end", code);
    utf8_encode(memchr(buffer, '.', MAX_ENTRY_SIZE), code);
    return (riddle_bytes){buffer, (size_t)size};
}

static void test_each_two_byte_character_has_its_normal_forms(void **) {
    enum { FIRST_CODE = 0x80, END_CODE = 0x800 };
    uint8_t buffer[MAX_ENTRY_SIZE], form[4 * MAX_ENTRY_SIZE];
    unlink(PATH);
    for (uint32_t code = FIRST_CODE; code < END_CODE; code++) {
        append_to_file(PATH, format_accented_entry(buffer, code));
        append_to_file(PATH, LITERAL("\n"));
    }
    riddle_list *list;
    assert_ok(load_list(&list, false, 1, nullptr));
    assert_ok(riddle_list_prepare(list, nullptr));
    for (uint32_t code = FIRST_CODE; code < END_CODE; code++) {
        riddle_bytes entry = format_accented_entry(buffer, code);
        for (size_t i = 0; i < 2; i++) {
            size_t size = sizeof form;
            assert_ptr_equal(
                u8_normalize(i ? UNINORM_NFD : UNINORM_NFC, entry.data, entry.size, form, &size),
                form);
            assert_finds(list, (riddle_bytes){form, size}, code - FIRST_CODE);
        }
    }
    riddle_list_free(list);
}

static void test_invalid_utf8_has_its_line_number(void **) {
    static const char *const invalid_lines[] = {"caf\xe9",  "caf\xc3",     "\xc3\xa9\xa9",
                                                "\xc1\xa9", "\xc3z",       "\xa0 z",
                                                "z \xc2",   "\xed\xa0\x80"};
    for (size_t i = 0; i < COUNT_OF(invalid_lines); i++) {
        if (i == 0)
            write_list((list_style){.terminator = "\r\n"});
        else
            unlink(PATH);
        append_to_file(PATH, LITERAL("\u4e00\r\n \r\n"));
        append_to_file(PATH, bytes_from_string(invalid_lines[i]));
        append_to_file(PATH, LITERAL("\r\nlast\r\n"));
        riddle_list *list;
        riddle_error error;
        assert_int_equal(load_list(&list, true, 2, &error), RIDDLE_ERROR_FORMAT);
        assert_int_equal(error.detail, RIDDLE_FEED_NEEDS_ENCODING);
        assert_int_equal(error.line_number, (i == 0 ? ENTRY_COUNT : 0) + 3);
    }
}

static void test_truncating_the_file_changes_no_entry(void **) {
    riddle_list *list = load_mapped_list();
    assert_int_equal(truncate(PATH, 0), 0);
    append_to_file(PATH, LITERAL("other contents\n"));
    assert_ok(riddle_list_prepare(list, nullptr));
    assert_has_entries(list, (list_style){});
    riddle_list_free(list);
}

/* Reads /proc/locks, since opening the file for writing would break the lease. */
static bool has_lease(void) {
    struct stat status;
    assert_int_equal(stat(PATH, &status), 0);
    char inode[32], line[256];
    snprintf(inode, sizeof inode, ":%ju ", (uintmax_t)status.st_ino);
    FILE *locks = fopen("/proc/locks", "re");
    assert_non_null(locks);
    bool is_found = false;
    while (fgets(line, sizeof line, locks))
        is_found |= strstr(line, "LEASE") && strstr(line, inode);
    fclose(locks);
    return is_found;
}

static void test_lease_ends_without_a_writer(void **) {
    riddle_list *list = load_mapped_list();
    if (!has_lease()) {
        riddle_list_free(list);
        skip(); /* the file system has no leases */
    }
    for (size_t attempt = 0; attempt < 3000 && has_lease(); attempt++)
        usleep(20'000);
    int fd = open(PATH, O_WRONLY | O_TRUNC | O_NONBLOCK);
    assert_return_code(fd, errno);
    close(fd);
    assert_ok(riddle_list_prepare(list, nullptr));
    assert_has_entries(list, (list_style){});
    riddle_list_free(list);
}

/* The first entry fits in the capacity after the file, and the second does not. */
static void test_entries_follow_a_mapped_file(void **) {
    riddle_list *list = load_mapped_list();
    const size_t large_size = (size_t)8 << 20;
    riddle_bytes large = {memset(checked_calloc(large_size, 1), 'x', large_size), large_size};
    assert_ok(riddle_list_add(list, LITERAL("small"), (riddle_bytes){}));
    assert_ok(riddle_list_add(list, large, (riddle_bytes){}));
    assert_false(has_lease());
    assert_ok(riddle_list_prepare(list, nullptr));
    assert_has_entries(list, (list_style){});
    assert_finds(list, LITERAL("small"), ENTRY_COUNT);
    assert_finds(list, large, ENTRY_COUNT + 1);
    riddle_list_free(list);
    free((void *)large.data);
}

static void test_mapped_entries_are_folded(void **) {
    riddle_list *list = load_mapped_list();
    assert_ok(
        riddle_list_prepare(list, &(riddle_list_use){.ignore_case = true, .forgets_case = true}));
    assert_finds(list, LITERAL("ENTRY-E000000001"), 1);
    riddle_list_free(list);
}

static void test_mapped_entries_are_saved(void **) {
    riddle_list *list = load_mapped_list();
    assert_ok(riddle_list_save(list, "list.riddle", nullptr, 1));
    riddle_list_free(list);
    assert_ok(riddle_list_open(&list, "list.riddle"));
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true}));
    assert_has_entries(list, (list_style){});
    riddle_list_free(list);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_style_gives_the_same_entries),
        cmocka_unit_test(test_each_two_byte_character_has_its_normal_forms),
        cmocka_unit_test(test_invalid_utf8_has_its_line_number),
        cmocka_unit_test(test_truncating_the_file_changes_no_entry),
        cmocka_unit_test(test_lease_ends_without_a_writer),
        cmocka_unit_test(test_entries_follow_a_mapped_file),
        cmocka_unit_test(test_mapped_entries_are_folded),
        cmocka_unit_test(test_mapped_entries_are_saved),
    };
    return cmocka_run_group_tests(tests, enter_temporary_directory, remove_temporary_directory);
}
