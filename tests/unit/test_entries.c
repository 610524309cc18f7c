#include "guard.h"
#include "riddle/entries.h"
#include "support.h"

/* `expected` has a '|' after each entry. */
static void check_entries(const riddle_entries *entries, const char *expected) {
    for (size_t i = 0; i < riddle_entries_count(entries); i++) {
        riddle_bytes entry = riddle_entries_get(entries, i);
        assert_int_equal(entry.size, strcspn(expected, "|"));
        assert_memory_equal(entry.data, expected, entry.size);
        assert_int_equal(expected[entry.size], '|');
        expected += entry.size + 1;
    }
    assert_int_equal(*expected, '\0');
}

static void check_lines(const char *text, riddle_line_style style, const char *expected) {
    guarded copy = copy_with_guard_page(bytes_from_string(text), true);
    riddle_entries *entries = riddle_entries_new();
    assert_ok(riddle_entries_add_lines(entries, copy.bytes, style));
    free_guarded_copy(copy);
    check_entries(entries, expected);
    riddle_entries_free(entries);
}

static void tidy_style_drops_blank_lines_and_boms(void **) {
    check_lines("", RIDDLE_LINES_TIDY, "");
    check_lines("ant\r\nbee\rcow", RIDDLE_LINES_TIDY, "ant|bee|cow|");
    check_lines("\nant\n\n \t\n #b e \n ", RIDDLE_LINES_TIDY, "ant| #b e |");
    check_lines("\ufeffant\n\ufeff\n\ufeffbee\n\xef", RIDDLE_LINES_TIDY, "ant|bee|\xef|");
}

static void verbatim_style_keeps_every_byte(void **) {
    check_lines("\ufeffant\r\n\n \nbee", RIDDLE_LINES_VERBATIM, "\ufeffant\r|| |bee|");
    check_lines("\n", RIDDLE_LINES_VERBATIM, "|");
}

/* Long texts take the vector path, which differs for texts with and without blanks. */
static void long_texts_split_like_a_scalar_loop(void **) {
    static const char *const alphabets[] = {"abcdefg\n", "abcdefghijklmnopqrstuvwxyz\r\n", "ab \n"};
    static char text[40000], expected[sizeof text + 2];
    uint64_t state = 1;
    for (size_t round = 0; round < 30; round++) {
        const char *alphabet = alphabets[round % COUNT_OF(alphabets)];
        size_t size = random_between(&state, 1, sizeof text - 1), expected_size = 0;
        for (size_t i = 0; i < size; i++) {
            text[i] = alphabet[random_between(&state, 0, strlen(alphabet) - 1)];
            if (round % 2 && i > 0 && text[i - 1] < ' ')
                text[i] = 'a'; /* no empty lines */
        }
        text[size] = '\0';
        for (size_t start = 0, length; start < size; start += length + 1) {
            length = strcspn(text + start, "\r\n");
            if (strspn(text + start, " ") < length) {
                memcpy(expected + expected_size, text + start, length);
                expected_size += length;
                expected[expected_size++] = '|';
            }
        }
        expected[expected_size] = '\0';
        check_lines(text, RIDDLE_LINES_TIDY, expected);
    }
}

static void failed_call_leaves_list_unchanged(void **) {
    size_t size = RIDDLE_MAX_ENTRY_SIZE + 3;
    char *text = memset(checked_calloc(size, 1), 'x', size);
    text[1] = '\n';
    riddle_entries *entries = riddle_entries_new();
    assert_ok(riddle_entries_add(entries, bytes_from_string("ant")));
    assert_int_equal(riddle_entries_add(entries, (riddle_bytes){text, size - 2}),
                     RIDDLE_ERROR_ENTRY_TOO_LONG);
    assert_int_equal(
        riddle_entries_add_lines(entries, (riddle_bytes){text, size}, RIDDLE_LINES_TIDY),
        RIDDLE_ERROR_ENTRY_TOO_LONG);
    check_entries(entries, "ant|");
    assert_ok(riddle_entries_add_lines(entries, (riddle_bytes){text, size - 1}, RIDDLE_LINES_TIDY));
    assert_int_equal(riddle_entries_get(entries, 2).size, RIDDLE_MAX_ENTRY_SIZE);
    riddle_entries_free(entries);
    free(text);
}

static void folding_follows_the_charset(void **) {
    riddle_entries *entries = riddle_entries_new();
    assert_ok(riddle_entries_add_lines(entries, bytes_from_string("AnT\nÉſΣ"), RIDDLE_LINES_TIDY));
    assert_ok(riddle_entries_fold_case(entries, false));
    check_entries(entries, "ant|ÉſΣ|");
    assert_ok(riddle_entries_fold_case(entries, true));
    check_entries(entries, "ant|ésσ|");
    riddle_entries_free(entries);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tidy_style_drops_blank_lines_and_boms),
        cmocka_unit_test(verbatim_style_keeps_every_byte),
        cmocka_unit_test(long_texts_split_like_a_scalar_loop),
        cmocka_unit_test(failed_call_leaves_list_unchanged),
        cmocka_unit_test(folding_follows_the_charset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
