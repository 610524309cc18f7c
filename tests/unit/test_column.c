/* The calls on Arrow columns, against one scan or look-up for each row. tests/python has the
 * layouts that Arrow libraries produce. */
#include "riddle/column.h"
#include "support.h"

enum { ROW_COUNT = 40000, MAX_ROW_SIZE = 60, FIRST_ROW = 3, FIRST_CHUNK_ROW_COUNT = 1500 };

/* Rows FIRST_ROW and later of the buffers, in two chunks. */
typedef struct {
    uint8_t validity[(FIRST_ROW + ROW_COUNT) / 8 + 1];
    int32_t offsets[FIRST_ROW + ROW_COUNT + 1];
    char text[(FIRST_ROW + ROW_COUNT) * MAX_ROW_SIZE];
    const void *buffers[3];
    struct ArrowSchema schema;
    struct ArrowArray chunks[2];
    riddle_column column;
    riddle_list_set *set;
    struct ArrowSchema result_schema;
    struct ArrowArray result;
} fixture;

static int create_fixture(void **state) {
    fixture *test = *state = checked_calloc(1, sizeof *test);
    uint64_t random_state = 1;
    for (size_t row = 0, size = 0; row < FIRST_ROW + ROW_COUNT; row++) {
        test->validity[row / 8] |= (uint8_t)((row % 11 != 0) << row % 8);
        for (size_t i = random_between(&random_state, 0, MAX_ROW_SIZE); i > 0; i--)
            test->text[size++] = "abcdefg \n"[random_between(&random_state, 0, 8)];
        test->offsets[row + 1] = (int32_t)size;
    }
    memcpy((void *)test->buffers, (const void *[]){test->validity, test->offsets, test->text},
           sizeof test->buffers);
    test->schema.format = "u";
    test->chunks[0] = test->chunks[1] = (struct ArrowArray){.length = FIRST_CHUNK_ROW_COUNT,
                                                            .null_count = -1,
                                                            .offset = FIRST_ROW,
                                                            .n_buffers = 3,
                                                            .buffers = test->buffers};
    test->chunks[1].offset += FIRST_CHUNK_ROW_COUNT;
    test->chunks[1].length = ROW_COUNT - FIRST_CHUNK_ROW_COUNT;
    test->column = (riddle_column){&test->schema, test->chunks, 2};

    riddle_list *list;
    assert_ok(riddle_list_new(&list, nullptr));
    for (const char *const *entry = (const char *[]){"ab", "abc", "g", "def\nab", nullptr}; *entry;
         entry++)
        assert_ok(riddle_list_add(list, bytes_from_string(*entry), bytes_from_string(*entry)));
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true, .scans = true}));
    assert_ok(riddle_list_set_new(&test->set));
    assert_ok(riddle_list_set_add(test->set, list, nullptr));
    return 0;
}

static int destroy_fixture(void **state) {
    fixture *test = *state;
    if (test->result.release) {
        test->result.release(&test->result);
        test->result_schema.release(&test->result_schema);
    }
    riddle_list_set_free(test->set);
    free(test);
    return 0;
}

static bool get_bit(const void *bitmap, size_t index) {
    return ((const uint8_t *)bitmap)[index / 8] >> index % 8 & 1;
}

static bool is_valid_row(const fixture *test, size_t row) {
    return get_bit(test->validity, FIRST_ROW + row);
}

/* A null is empty. */
static riddle_bytes get_row(const fixture *test, size_t row) {
    const int32_t *offsets = test->offsets + FIRST_ROW + row;
    return (riddle_bytes){test->text + offsets[0],
                          is_valid_row(test, row) ? (size_t)(offsets[1] - offsets[0]) : 0};
}

static riddle_bytes get_result_text(const struct ArrowArray *array, size_t index) {
    const int64_t *offsets = (const int64_t *)array->buffers[1] + index;
    return (riddle_bytes){(const char *)array->buffers[2] + offsets[0],
                          (size_t)(offsets[1] - offsets[0])};
}

/* Returns the size of the longest entry at `offset`, or 0. */
static size_t measure_match(riddle_bytes text, size_t offset) {
    for (const char *const *entry = (const char *[]){"def\nab", "abc", "ab", "g", nullptr}; *entry;
         entry++)
        if (strlen(*entry) <= text.size - offset &&
            memcmp((const char *)text.data + offset, *entry, strlen(*entry)) == 0)
            return strlen(*entry);
    return 0;
}

static riddle_status apply_operation(fixture *test, riddle_column_operation operation,
                                     riddle_column_options options, riddle_error *error) {
    options.struct_size = sizeof options;
    return riddle_list_set_apply(test->set, operation, &test->column, &options,
                                 &test->result_schema, &test->result, error);
}

static void apply_in_parallel(fixture *test, riddle_column_operation operation,
                              const char *expected_format) {
    riddle_column_options options = {.threads = 3, .replacement = &(riddle_bytes){"-", 1}};
    assert_ok(apply_operation(test, operation, options, nullptr));
    assert_string_equal(test->result_schema.format, expected_format);
    assert_int_equal(test->result.length, ROW_COUNT);
    for (size_t row = 0; row < ROW_COUNT; row++)
        assert_int_equal(get_bit(test->result.buffers[0], row), is_valid_row(test, row));
}

static void test_is_listed(void **state) {
    fixture *test = *state;
    apply_in_parallel(test, RIDDLE_COLUMN_IS_LISTED, "b");
    for (size_t row = 0; row < ROW_COUNT; row++) {
        riddle_bytes text = get_row(test, row);
        assert_int_equal(get_bit(test->result.buffers[1], row),
                         text.size && measure_match(text, 0) == text.size);
    }
}

static void test_contains_any(void **state) {
    fixture *test = *state;
    apply_in_parallel(test, RIDDLE_COLUMN_CONTAINS_ANY, "b");
    for (size_t row = 0; row < ROW_COUNT; row++) {
        bool expected = false;
        for (size_t offset = 0; offset < get_row(test, row).size && !expected; offset++)
            expected = measure_match(get_row(test, row), offset);
        assert_int_equal(get_bit(test->result.buffers[1], row), expected);
    }
}

static void test_extract_all(void **state) {
    fixture *test = *state;
    apply_in_parallel(test, RIDDLE_COLUMN_EXTRACT_ALL, "+L");
    size_t item_count = 0;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        riddle_bytes text = get_row(test, row);
        for (size_t offset = 0, size; offset < text.size; offset += max_size(size, 1))
            if ((size = measure_match(text, offset)))
                assert_bytes_equal(get_result_text(test->result.children[0], item_count++),
                                   ((riddle_bytes){(const char *)text.data + offset, size}));
        assert_int_equal(((const int64_t *)test->result.buffers[1])[row + 1], item_count);
    }
    assert_int_equal(test->result.children[0]->length, item_count);
}

static void test_replace_all(void **state) {
    fixture *test = *state;
    apply_in_parallel(test, RIDDLE_COLUMN_REPLACE_ALL, "U");
    for (size_t row = 0; row < ROW_COUNT; row++) {
        riddle_bytes text = get_row(test, row);
        char expected[MAX_ROW_SIZE];
        size_t expected_size = 0;
        for (size_t offset = 0, size; offset < text.size; offset += max_size(size, 1)) {
            size = measure_match(text, offset);
            expected[expected_size++] = *(size ? "-" : (const char *)text.data + offset);
        }
        assert_bytes_equal(get_result_text(&test->result, row),
                           ((riddle_bytes){expected, expected_size}));
    }
}

static bool count_down(void *remaining_count) {
    return --*(int *)remaining_count > 0;
}

static void test_cancellation(void **state) {
    fixture *test = *state;
    int remaining_count = 3;
    riddle_error error;
    riddle_column_options options = {
        .threads = 1, .should_continue = count_down, .context = &remaining_count};
    assert_int_equal(apply_operation(test, RIDDLE_COLUMN_EXTRACT_ALL, options, &error),
                     RIDDLE_ERROR_ARGUMENT);
    assert_int_equal(error.detail, RIDDLE_COLUMN_CANCELLED);
    assert_int_equal(remaining_count, 0);
    assert_null(test->result.release);
}

static void test_offset_out_of_range(void **state) {
    fixture *test = *state;
    riddle_error error;
    test->offsets[ROW_COUNT / 2] = INT32_MAX;
    assert_int_equal(
        apply_operation(test, RIDDLE_COLUMN_CONTAINS_ANY, (riddle_column_options){}, &error),
        RIDDLE_ERROR_FORMAT);
    assert_string_equal(error.message, "chunk 1 of the column has an offset or index out of range");
}

static void test_adding_to_a_list(void **state) {
    fixture *test = *state;
    /* The first chunk then has no LF, and so is added as lines. */
    for (int32_t i = 0; i < test->offsets[FIRST_ROW + FIRST_CHUNK_ROW_COUNT]; i++)
        if (test->text[i] == '\n')
            test->text[i] = '\r';
    riddle_list *list;
    assert_ok(riddle_list_new(&list, nullptr));
    assert_ok(riddle_list_add_column(list, &test->column, nullptr, nullptr, nullptr));
    assert_ok(riddle_list_prepare(list, nullptr));
    size_t entry_count = 0;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        riddle_list_entry entry;
        if (!is_valid_row(test, row))
            continue;
        assert_ok(riddle_list_get(list, entry_count++, &entry));
        assert_bytes_equal(entry.text, get_row(test, row));
    }
    assert_int_equal(riddle_list_describe(list).count, entry_count);
    riddle_list_free(list);
}

#define COLUMN_TEST(function)                                                                      \
    cmocka_unit_test_setup_teardown(function, create_fixture, destroy_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        COLUMN_TEST(test_is_listed),        COLUMN_TEST(test_contains_any),
        COLUMN_TEST(test_extract_all),      COLUMN_TEST(test_replace_all),
        COLUMN_TEST(test_cancellation),     COLUMN_TEST(test_offset_out_of_range),
        COLUMN_TEST(test_adding_to_a_list),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
