#include "support.h"
#include "text/lines.h"

/* The oracle: consumes one line, a byte at a time. */
static riddle_bytes consume_expected_line(const uint8_t *text, size_t size, size_t *offset,
                                          line_ends ends) {
    size_t start = *offset, end = start;
    while (end < size && text[end] != '\n' && !(ends == LINE_ENDS_ANY && text[end] == '\r'))
        end++;
    *offset = end + 1 + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n');
    if (ends == LINE_ENDS_CRLF && end > start && text[end - 1] == '\r')
        end--;
    return (riddle_bytes){text + start, end - start};
}

static void check_against_oracle(line_ends ends) {
    uint64_t random = 1;
    riddle_array lines = {};
    for (size_t round = 0; round < 200; round++) {
        size_t size =
            round < 100 ? round % 10 : random_between(&random, 0, (size_t)3 * BULK_BLOCK_SIZE);
        size_t spacing = round % 10 == 9 ? 20'000 : 2 + round % 5;
        uint8_t *text = checked_calloc(size, 1);
        for (size_t i = 0; i < size; i++)
            text[i] = (uint8_t)"\r\nx"[min_size(random_between(&random, 0, spacing), 2)];
        assert_true(
            riddle_split_lines((riddle_bytes){text, size}, ends, riddle_kernel_select(), &lines));
        size_t count = 0;
        for (size_t offset = 0; offset < size; count++) {
            riddle_bytes expected = consume_expected_line(text, size, &offset, ends);
            assert_true(count < ARRAY_COUNT(&lines, riddle_bytes));
            assert_ptr_equal(ARRAY_ITEMS(&lines, riddle_bytes)[count].data, expected.data);
            assert_int_equal(ARRAY_ITEMS(&lines, riddle_bytes)[count].size, expected.size);
        }
        assert_int_equal(ARRAY_COUNT(&lines, riddle_bytes), count);
        free(text);
    }
    array_free(&lines);
}

static void test_lf(void **) {
    check_against_oracle(LINE_ENDS_LF);
}

static void test_crlf(void **) {
    check_against_oracle(LINE_ENDS_CRLF);
}

static void test_any_terminator(void **) {
    check_against_oracle(LINE_ENDS_ANY);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_lf), cmocka_unit_test(test_crlf),
                                       cmocka_unit_test(test_any_terminator)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
