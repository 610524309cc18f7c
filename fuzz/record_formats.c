/* Any text in each record format. Its records and fields lie within it, and decode within their
 * size. Cutting it where find_boundary says, after any line, gives the records that it has whole.
 */
#include "fuzz.h"
#include "record/format.h"

typedef struct {
    uint64_t digest;
    bool is_malformed;
} parse_summary;

static void parse_chunk(const record_reader *reader, span text, size_t offset,
                        parse_summary *summary) {
    record_table table = {};
    riddle_status status = reader->format->parse(reader, span_to_bytes(text), &table);
    CHECK(status == RIDDLE_OK ||
          (status == RIDDLE_ERROR_FORMAT && table.error_offset <= span_size(text)));
    summary->is_malformed = status != RIDDLE_OK;
    const record_span *records = ARRAY_ITEMS(&table.records, record_span);
    for (size_t i = 0; i < ARRAY_COUNT(&table.fields, riddle_field); i++) {
        riddle_field field = ARRAY_ITEMS(&table.fields, riddle_field)[i];
        CHECK(field.record_index < ARRAY_COUNT(&table.records, record_span));
        record_span record = records[field.record_index];
        CHECK(record.start <= field.start && field.start <= field.end && field.end <= record.end);
        CHECK(record.end <= span_size(text));
        size_t size = field.end - field.start;
        if (field.flags & RIDDLE_FIELD_ESCAPED) {
            uint8_t *value = malloc(size + !size);
            span raw = {text.start + field.start, text.start + field.end};
            size = reader->format->decode_field(reader, &raw, value, SIZE_MAX);
            CHECK(is_empty(raw) && size <= field.end - field.start);
            free(value);
        }
        summary->digest =
            ((summary->digest * 31 + offset + record.start) * 31 + offset + field.start) * 31 +
            size;
    }
    riddle_record_table_free(&table);
}

static parse_summary parse_in_chunks(const record_reader *reader, span text) {
    parse_summary summary = {};
    const uint8_t *start = text.start;
    for (span rest = text; !is_empty(rest) && !summary.is_malformed;) {
        rest.start = find_byte(rest, '\n') + 1;
        span chunk = {start, rest.start};
        if (reader->format->find_boundary && !is_empty(rest))
            chunk.end = start + reader->format->find_boundary(reader, span_to_bytes(chunk));
        CHECK(chunk.end <= rest.start);
        if (!is_empty(chunk))
            parse_chunk(reader, chunk, (size_t)(start - text.start), &summary);
        start = chunk.end;
    }
    return summary;
}

static void check_format(riddle_bytes bytes, riddle_record_options options) {
    record_reader reader;
    bool needs_input;
    riddle_error error;
    if (riddle_record_reader_open(&reader, &options, false, bytes, true, &needs_input, &error) ==
        RIDDLE_OK) {
        span text = span_from_bytes(bytes);
        CHECK(reader.layout.header.size <= bytes.size);
        text.start += reader.layout.header.size;
        parse_summary whole = {}, cut = parse_in_chunks(&reader, text);
        parse_chunk(&reader, text, 0, &whole);
        /* FASTQ that only later becomes wrapped may be cut within a read, which is then an error.
         */
        bool may_fail_alone = options.format == RIDDLE_FORMAT_FASTQ;
        CHECK(whole.is_malformed == cut.is_malformed || (cut.is_malformed && may_fail_alone));
        CHECK(cut.is_malformed || whole.digest == cut.digest);
    }
    riddle_record_reader_close(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *text = malloc(size + 1);
    memcpy(text, data, size);
    text[size] = '\n';
    static const char *const fields[] = {"a", "b.a", "a+b", "2", "id", "sequence"};
    const riddle_record_options cases[] = {
        {.format = RIDDLE_FORMAT_JSONL, .fields = fields, .field_count = 3},
        {.format = RIDDLE_FORMAT_CSV, .fields = fields + 2, .field_count = 2},
        {.format = RIDDLE_FORMAT_CSV, .delimiter = ',', .no_header = true},
        {.format = RIDDLE_FORMAT_TSV},
        {.format = RIDDLE_FORMAT_FASTQ, .fields = fields + 4, .field_count = 2},
        {.format = RIDDLE_FORMAT_FASTA, .fields = fields + 4, .field_count = 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_format((riddle_bytes){text, size + 1}, cases[i]);
    free(text);
    return 0;
}
