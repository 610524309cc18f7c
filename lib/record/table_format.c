/* CSV, TSV and Zeek's logs.
 *
 * The kernel lists the unquoted delimiters and line ends of a block. In a record with the expected
 * number of fields, a column is then one look-up in that list, whatever the table's width. Any
 * other record goes to the scalar reader of csv.h, which defines the format. */
#include <stdlib.h>

#include "base/error.h"
#include "record/structure.h"
#include "record/table_boundary.h"
#include "text/ascii.h"

typedef struct {
    const record_reader *reader;
    const table_layout *layout;
    span text;
    record_table *table;
    riddle_status status;
    csv_reader csv;
} table_parser;

static size_t get_offset(const table_parser *parser, const uint8_t *position) {
    return (size_t)(position - parser->text.start);
}

ALWAYS_INLINE void push_field(table_parser *parser, span text, uint16_t name_index,
                              unsigned flags) {
    record_table *table = parser->table;
    riddle_field *field = array_extend(&table->fields, sizeof *field);
    if (field)
        *field = (riddle_field){.start = get_offset(parser, text.start),
                                .end = get_offset(parser, text.end),
                                .record_index = (uint32_t)ARRAY_COUNT(&table->records, record_span),
                                .name_index = name_index,
                                .flags = (uint16_t)flags};
    else
        parser->status = RIDDLE_ERROR_MEMORY;
}

ALWAYS_INLINE void push_record(table_parser *parser, const uint8_t *start, const uint8_t *end) {
    record_span *record = array_extend(&parser->table->records, sizeof *record);
    if (record)
        *record = (record_span){get_offset(parser, start), get_offset(parser, end)};
    else
        parser->status = RIDDLE_ERROR_MEMORY;
}

static void add_zeek_field(table_parser *parser, span text, const table_column *column) {
    /* An unset value is kept, as an empty one, so that the parts of a concatenation stay together.
     */
    if (span_equals_nocase(text, "-") || span_equals_nocase(text, "(empty)"))
        text.end = text.start;
    do {
        span element = column->is_list ? consume_until(&text, ",") : text;
        bool has_escapes = find_any(element, "\\") < span_size(element);
        push_field(parser, element, column->name_index,
                   column->flags | (has_escapes ? RIDDLE_FIELD_ESCAPED : 0));
    } while (column->is_list && consume_prefix(&text, ","));
}

static table_column get_column(const table_layout *layout, size_t index) {
    return layout->columns.size ? ARRAY_ITEMS(&layout->columns, table_column)[index]
                                : (table_column){.index = index};
}

static size_t count_columns(const table_layout *layout, size_t field_count) {
    return layout->columns.size ? ARRAY_COUNT(&layout->columns, table_column) : field_count;
}

/* Whether a line of a Zeek log that starts with '#' leaves the columns as they are. */
static bool keeps_zeek_columns(const table_parser *parser, span line) {
    riddle_bytes names = parser->reader->layout.column_names;
    return !consume_prefix(&line, "#fields\t") ||
           (span_size(line) == names.size && bytes_equal(line.start, names.data, names.size));
}

/* A record with other fields than the header's may have shifted, and so could hide a match. */
static bool has_expected_fields(const table_layout *layout, const csv_record *record) {
    return record->field_count >= layout->min_field_count &&
           (!layout->has_header || record->filled_count <= layout->dialect.column_count);
}

/* Reads the record at the scalar reader's position, with all its fields. */
static csv_status read_whole_record(table_parser *parser, csv_record *record) {
    const uint8_t *start = parser->csv.remaining.start;
    for (size_t capacity = parser->layout->dialect.column_count;; capacity = record->field_count) {
        *record = (csv_record){.fields = (csv_field *)array_reserve(&parser->table->scratch,
                                                                    capacity * sizeof(csv_field)),
                               .field_capacity = capacity};
        if (!record->fields) {
            parser->status = RIDDLE_ERROR_MEMORY;
            return CSV_END;
        }
        csv_status status = riddle_read_csv_record(&parser->csv, record);
        if (status != CSV_RECORD || record->field_count <= capacity || parser->layout->columns.size)
            return status;
        riddle_seek_csv_reader(&parser->csv, start);
    }
}

static void add_scalar_record(table_parser *parser, const csv_record *record) {
    const table_layout *layout = parser->layout;
    for (size_t i = 0; i < count_columns(layout, record->field_count); i++) {
        table_column column = get_column(layout, i);
        const csv_field *field = &record->fields[column.index];
        if (layout->is_zeek)
            add_zeek_field(parser, field->text, &column);
        else
            push_field(parser, field->text, column.name_index,
                       column.flags | (field->is_quoted ? RIDDLE_FIELD_QUOTED : 0) |
                           (field->has_escapes ? RIDDLE_FIELD_ESCAPED : 0));
    }
    parser->table->has_ragged_records |= record->field_count != layout->dialect.column_count;
    push_record(parser, record->text.start, parser->csv.remaining.start);
}

/* Parses one record, blank line or comment, and returns where the next one starts. */
static const uint8_t *parse_scalar_record(table_parser *parser, const uint8_t *start) {
    const table_layout *layout = parser->layout;
    size_t offset = get_offset(parser, start);
    riddle_seek_csv_reader(&parser->csv, start);
    csv_record record;
    csv_status status = read_whole_record(parser, &record);
    if (status != CSV_RECORD) {
        if (parser->status == RIDDLE_OK)
            parser->status = riddle_reject_record(parser->table, offset, "a quote is not closed");
        return start;
    }
    bool is_comment =
        *start == '#' &&
        (layout->is_zeek || (record.field_count == 1 && layout->dialect.column_count > 1));
    if (is_comment && layout->is_zeek && !keeps_zeek_columns(parser, record.text))
        parser->status = riddle_reject_record(parser->table, offset,
                                              "a second \"#fields\" line names other columns");
    else if (is_comment || is_empty(skip_any(record.text, " ")))
        return parser->csv.remaining.start;
    else if (!has_expected_fields(layout, &record))
        parser->status = riddle_reject_record(
            parser->table, offset, "the record has %zu field%s, but the table has %zu columns",
            record.field_count, record.field_count == 1 ? "" : "s", layout->dialect.column_count);
    else
        add_scalar_record(parser, &record);
    return parser->csv.remaining.start;
}

/* `ends` are the offsets in `block` of the separators after each of the record's fields. */
ALWAYS_INLINE void add_indexed_record(table_parser *parser, const uint8_t *block,
                                      const uint8_t *start, const uint16_t *ends) {
    const table_layout *layout = parser->layout;
    size_t last_index = layout->dialect.column_count - 1;
    for (size_t i = 0, count = count_columns(layout, last_index + 1); i < count; i++) {
        table_column column = get_column(layout, i);
        span text = {column.index ? block + ends[column.index - 1] + 1 : start,
                     block + ends[column.index]};
        text.end -= column.index == last_index && !is_empty(text) && text.end[-1] == '\r';
        if (layout->is_zeek) {
            add_zeek_field(parser, text, &column);
            continue;
        }
        unsigned flags = column.flags;
        if (span_size(text) >= 2 && *text.start == '"') {
            text = (span){text.start + 1, text.end - 1};
            flags |= RIDDLE_FIELD_QUOTED |
                     (find_any(text, "\"") < span_size(text) ? RIDDLE_FIELD_ESCAPED : 0);
        }
        push_field(parser, text, column.name_index, flags);
    }
    push_record(parser, start, block + ends[last_index] + 1);
}

static size_t count_lfs(const table_parser *parser, const uint8_t *start, const uint8_t *end) {
    return DISPATCH_KERNEL(parser->reader->kernel, riddle_count_byte)(start, (size_t)(end - start),
                                                                      '\n');
}

/* Parses the records that the kernel indexes in one block, and returns where the next starts. */
static const uint8_t *parse_block(table_parser *parser, const uint8_t *block, csv_index *index) {
    const table_layout *layout = parser->layout;
    DISPATCH_KERNEL(parser->reader->kernel, riddle_index_csv)(
        block, min_size(CSV_BLOCK_SIZE, (size_t)(parser->text.end - block)),
        layout->dialect.delimiter, !layout->is_zeek, index);
    size_t column_count = layout->dialect.column_count, first = 0;
    const uint8_t *start = block;
    for (size_t i = 0; i < index->line_end_count; i++) {
        size_t line_end = index->line_ends[i];
        /* A blank line has as many fields as a table of one column. */
        bool is_regular = first + column_count <= index->separator_count &&
                          index->separators[first + column_count - 1] == line_end &&
                          *start != '#' && (column_count > 1 || *start > ' ');
        if (is_regular) {
            add_indexed_record(parser, block, start, index->separators + first);
            first += column_count;
            start = block + line_end + 1;
            continue;
        }
        start = parse_scalar_record(parser, start);
        if (parser->status != RIDDLE_OK || start != block + line_end + 1)
            break;
        while (first < index->separator_count && index->separators[first] <= line_end)
            first++;
    }
    /* Where irregular records are frequent, the kernel would index the same bytes repeatedly. */
    const uint8_t *indexed_end = block + index->size;
    bool was_mostly_irregular = start - block < indexed_end - start;
    while (was_mostly_irregular && start < indexed_end && parser->status == RIDDLE_OK)
        start = parse_scalar_record(parser, start);
    parser->table->line_count += start < indexed_end
                                     ? index->lf_count - count_lfs(parser, start, indexed_end)
                                     : index->lf_count + count_lfs(parser, indexed_end, start);
    return start;
}

static riddle_status parse_table(const record_reader *reader, riddle_bytes text,
                                 record_table *table) {
    table_parser parser;
    parser.reader = reader;
    parser.layout = reader->state;
    parser.text = span_from_bytes(text);
    parser.table = table;
    parser.status = RIDDLE_OK;
    riddle_init_table_reader(&parser.csv, reader, parser.text, true);
    table->found_parts = UINT64_MAX;
    csv_index index;
    for (const uint8_t *start = parser.text.start;
         start < parser.text.end && parser.status == RIDDLE_OK;)
        start = parse_block(&parser, start, &index);
    return parser.status;
}

/* Consumes one byte of a field, or one escape sequence, and returns its value. */
static uint8_t consume_byte(span *text, bool is_zeek) {
    uint8_t byte = *text->start++;
    if (byte != (is_zeek ? '\\' : '"'))
        return byte;
    if (is_zeek && span_size(*text) >= 3 && text->start[0] == 'x' &&
        (digit_value(text->start[1]) | digit_value(text->start[2])) < 16) {
        text->start += 3;
        return (uint8_t)(digit_value(text->start[-2]) << 4 | digit_value(text->start[-1]));
    }
    text->start += !is_empty(*text) && *text->start == byte;
    return byte;
}

static size_t decode_table_field(const record_reader *reader, span *raw, uint8_t *value,
                                 size_t min_decoded_size) {
    bool is_zeek = reader->layout.is_zeek;
    size_t size = 0;
    while (size < min_decoded_size && !is_empty(*raw)) {
        size += consume_plain_bytes(raw, is_zeek ? '\\' : '"', value ? value + size : nullptr,
                                    min_decoded_size - size);
        if (size == min_decoded_size || is_empty(*raw))
            break;
        uint8_t byte = consume_byte(raw, is_zeek);
        if (value)
            value[size] = byte;
        size++;
    }
    return size;
}

static bool detect_table(riddle_bytes head, const riddle_record_options *options) {
    span text = skip_any(span_from_bytes(head), " \t\r\n");
    bool is_json_array = consume_prefix(&text, "[") &&
                         !is_empty(text = skip_any(text, " \t\r\n")) &&
                         is_one_of(*text.start, "{[\"");
    return options->delimiter ||
           (!is_json_array && !memchr(head.data, '\0', min_size(head.size, 1024)));
}

/* A header that has not appeared by then is not going to. */
enum { MAX_PREAMBLE_SIZE = 32 << 10 };

static riddle_status open_table(record_reader *reader, const riddle_record_options *options,
                                riddle_bytes head, bool is_complete, bool *needs_input,
                                riddle_error *error) {
    reader->state = calloc(1, sizeof(table_layout));
    if (!reader->state)
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    riddle_status status =
        riddle_detect_table_layout(reader, reader->state, options, span_from_bytes(head), error);
    /* More of a Zeek log's directives may follow. */
    bool may_change =
        status == RIDDLE_ERROR_FORMAT ||
        (status == RIDDLE_OK && reader->layout.is_zeek && reader->layout.header.size == head.size);
    *needs_input = may_change && !is_complete && head.size < MAX_PREAMBLE_SIZE;
    return *needs_input ? RIDDLE_OK : status;
}

static void close_table(record_reader *reader) {
    table_layout *layout = reader->state;
    if (layout)
        array_free(&layout->columns);
    free(layout);
}

const record_format riddle_table_format = {.detect = detect_table,
                                           .open = open_table,
                                           .close = close_table,
                                           .find_boundary = riddle_find_table_boundary,
                                           .parse = parse_table,
                                           .decode_field = decode_table_field};

ptrdiff_t riddle_count_missing_fields(const riddle_record_layout *layout, riddle_bytes record) {
    record_reader reader = {
        .kernel = KERNEL_PORTABLE,
        .state = &(table_layout){.dialect = {(uint8_t)layout->delimiter, layout->column_count},
                                 .is_zeek = layout->is_zeek}};
    csv_reader csv;
    riddle_init_table_reader(&csv, &reader, span_from_bytes(record), true);
    csv_record fields = {};
    return riddle_read_csv_record(&csv, &fields) == CSV_RECORD
               ? (ptrdiff_t)layout->column_count - (ptrdiff_t)fields.field_count
               : 0;
}
