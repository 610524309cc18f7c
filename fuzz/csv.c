/* Any text as CSV and as TSV: cutting it after any line gives the records that it has as a whole.
 */
#include "fuzz.h"
#include "record/csv_layout.h"

static uint64_t mix_record(uint64_t digest, const csv_record *record, span text) {
    CHECK(record->filled_count <= record->field_count && record->line_count >= 1);
    for (size_t i = 0; i < min_size(record->field_count, record->field_capacity); i++) {
        span field = record->fields[i].text;
        CHECK(record->text.start <= field.start && field.start <= field.end &&
              field.end <= record->text.end);
        digest = (digest * 31 + (size_t)(field.start - text.start)) * 31 + span_size(field);
    }
    return (digest * 31 + record->field_count) * 31 + record->line_count;
}

static uint64_t digest_records(span text, csv_dialect dialect, bool cuts_lines) {
    uint64_t digest = 0;
    csv_status status = CSV_END;
    const uint8_t *start = text.start;
    for (span rest = text; !is_empty(rest) && status != CSV_UNCLOSED_QUOTE;) {
        consume_line(&rest);
        rest.start = cuts_lines ? rest.start : rest.end;
        csv_reader reader;
        riddle_init_csv_reader(&reader, dialect, riddle_kernel_select(), (span){start, rest.start},
                               is_empty(rest));
        csv_record record = {.fields = (csv_field[4]){}, .field_capacity = 4};
        while ((status = riddle_read_csv_record(&reader, &record)) == CSV_RECORD)
            digest = mix_record(digest, &record, text);
        start = reader.remaining.start;
    }
    return digest + status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span text = span_from_bytes((riddle_bytes){data, size});
    for (const char *delimiter = ",\t"; *delimiter; delimiter++) {
        csv_dialect dialect = {(uint8_t)*delimiter, 2};
        CHECK(digest_records(text, dialect, false) == digest_records(text, dialect, true));
    }
    for (const char *const *column = (const char *[]){"a", "2", nullptr}; *column; column++) {
        csv_layout layout;
        size_t index;
        riddle_error error;
        csv_layout_options options = {.columns = column, .column_count = 1};
        if (riddle_detect_csv_layout(text, &options, &layout, &index, &error) == RIDDLE_OK)
            CHECK(layout.data_offset <= size && index < CSV_MAX_COLUMNS);
    }
    return 0;
}
