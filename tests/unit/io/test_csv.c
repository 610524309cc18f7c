/* The CSV reader, against records that a writer in this file produced; and layout detection. */
#include "record/csv_layout.h"
#include "support.h"

enum { RECORD_COUNT = 400, FIELD_COUNT = 3, MAX_VALUE_SIZE = 90 };

typedef struct {
    char values[RECORD_COUNT][FIELD_COUNT][MAX_VALUE_SIZE + 1];
    uint8_t text[RECORD_COUNT * (FIELD_COUNT * (2 * MAX_VALUE_SIZE + 3) + 2)];
    size_t size;
} random_table;

static void write_field(random_table *table, const char *value, bool is_quoted) {
    uint8_t *output = table->text + table->size;
    *output = '"';
    output += is_quoted;
    for (; *value; value++)
        for (int copy = 0; copy <= (*value == '"'); copy++)
            *output++ = (uint8_t)*value;
    *output = '"';
    table->size = (size_t)(output + is_quoted - table->text);
}

static random_table *make_table(uint64_t seed) {
    random_table *table = checked_calloc(1, sizeof *table);
    for (size_t row = 0; row < RECORD_COUNT; row++)
        for (size_t column = 0; column < FIELD_COUNT; column++) {
            char *value = table->values[row][column];
            size_t alphabet_size = random_between(&seed, 1, 7);
            for (size_t i = random_between(&seed, 0, MAX_VALUE_SIZE); i--;)
                value[i] = "a\xe9 ,\"\n\r"[random_between(&seed, 0, alphabet_size - 1)];
            write_field(table, value, strpbrk(value, ",\"\r\n") || next_random(&seed) % 4 == 0);
            const char *separator =
                column + 1 < FIELD_COUNT ? "," : (const char *[]){"\n", "\r\n", "\r"}[row % 3];
            for (; *separator; separator++)
                table->text[table->size++] = (uint8_t)*separator;
        }
    return table;
}

/* Returns the offset of the first record that is incomplete. */
static size_t check_records(const random_table *table, size_t start, size_t end, size_t *row) {
    csv_reader reader;
    riddle_init_csv_reader(&reader, (csv_dialect){',', FIELD_COUNT}, riddle_kernel_select(),
                           (span){table->text + start, table->text + end}, end == table->size);
    csv_field fields[FIELD_COUNT];
    csv_record record = {.fields = fields, .field_capacity = FIELD_COUNT};
    csv_status status;
    for (; (status = riddle_read_csv_record(&reader, &record)) == CSV_RECORD; ++*row) {
        assert_int_equal(record.field_count, FIELD_COUNT);
        assert_false(record.has_stray_quotes);
        for (size_t column = 0; column < FIELD_COUNT; column++) {
            uint8_t buffer[2 * MAX_VALUE_SIZE];
            span value = riddle_unescape_csv_field(&fields[column], buffer);
            assert_bytes_equal(span_to_bytes(value),
                               bytes_from_string(table->values[*row][column]));
        }
    }
    assert_int_not_equal(status, CSV_UNCLOSED_QUOTE);
    return (size_t)(reader.remaining.start - table->text);
}

static void test_random_records_in_one_text(void **) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        random_table *table = make_table(seed);
        size_t row = 0;
        check_records(table, 0, table->size, &row);
        assert_int_equal(row, RECORD_COUNT);
        free(table);
    }
}

static void test_random_records_cut_at_every_line(void **) {
    random_table *table = make_table(9);
    size_t row = 0;
    for (size_t start = 0, end = 1; end <= table->size; end++)
        if (table->text[end - 1] == '\n' || end == table->size)
            start = check_records(table, start, end, &row);
    assert_int_equal(row, RECORD_COUNT);
    free(table);
}

static void test_irregular_quotes(void **) {
    static const struct {
        const char *text, *first_value;
        csv_status status;
        size_t field_count, line_count;
        uint8_t delimiter;
        bool has_stray_quotes;
    } cases[] = {
        {" \"a\" ,b", "a", CSV_RECORD, 2, 1, ',', false},
        {"\"a\r\nb\nc\",d", "a\r\nb\nc", CSV_RECORD, 2, 3, ',', false},
        {"5\" disk,b", "5\" disk", CSV_RECORD, 2, 1, ',', true},
        {"\"a\" b,c\nd,\"e\"", "\"a\" b", CSV_RECORD, 2, 1, ',', true},
        {"\"a\tb\nc\"\td", "\"a", CSV_RECORD, 2, 1, '\t', true},
        {"\"a\nb\"\tc", "a\nb", CSV_RECORD, 2, 2, '\t', false},
        {"\"a\nb,c", nullptr, CSV_UNCLOSED_QUOTE, 0, 0, ',', false},
        {"\"a\nb,\"c\"", nullptr, CSV_UNCLOSED_QUOTE, 0, 0, ',', false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        csv_reader reader;
        riddle_init_csv_reader(&reader, (csv_dialect){cases[i].delimiter, 2},
                               riddle_kernel_select(), span_from_string(cases[i].text), true);
        csv_field field;
        csv_record record = {.fields = &field, .field_capacity = 1};
        assert_int_equal(riddle_read_csv_record(&reader, &record), cases[i].status);
        if (!cases[i].first_value)
            continue;
        assert_bytes_equal(span_to_bytes(field.text), bytes_from_string(cases[i].first_value));
        assert_int_equal(record.field_count, cases[i].field_count);
        assert_int_equal(record.line_count, cases[i].line_count);
        assert_int_equal(record.has_stray_quotes, cases[i].has_stray_quotes);
    }
}

static void test_layout_below_a_title(void **) {
    const char *sample = "Export, 2027\n\nID;\"E-mail\"\n1,5;a@x.test\n2;b@x.test\n";
    csv_layout layout;
    size_t indices[2];
    csv_layout_options options = {.columns = (const char *[]){"e-mail", "1"}, .column_count = 2};
    assert_ok(
        riddle_detect_csv_layout(span_from_string(sample), &options, &layout, indices, nullptr));
    assert_int_equal(layout.dialect.delimiter, ';');
    assert_int_equal(layout.preamble_line_count, 3);
    assert_string_equal(sample + layout.data_offset, "1,5;a@x.test\n2;b@x.test\n");
    assert_int_equal(indices[0], 1);
    assert_int_equal(indices[1], 0);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_records_in_one_text),
        cmocka_unit_test(test_random_records_cut_at_every_line),
        cmocka_unit_test(test_irregular_quotes),
        cmocka_unit_test(test_layout_below_a_title),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
