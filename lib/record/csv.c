#include "record/csv.h"

#include <assert.h>

typedef enum {
    PARSED,
    ENDS_IN_QUOTES,
    QUOTES_ARE_TEXT, /* the first line must be split again, ignoring quotes */
    MALFORMED,
} parse_result;

void riddle_init_csv_reader(csv_reader *reader, csv_dialect dialect, riddle_kernel kernel,
                            span text, bool is_last) {
    assert(dialect.delimiter < 0x80 && dialect.delimiter != '"');
    /* Assigning the whole struct would clear `offsets`, which costs more than a short text. */
    reader->dialect = dialect;
    reader->remaining = text;
    reader->is_last = is_last;
    reader->max_quoted_tab_record_size = 0;
    reader->kernel = kernel;
    reader->structural_bytes = (byte_set){};
    for (const uint8_t *byte = (uint8_t[]){'"', '\n', '\r', dialect.delimiter, 0}; *byte; byte++)
        byte_set_add(&reader->structural_bytes, *byte);
    reader->block = (span){text.start, text.start};
    reader->offset_count = reader->next_offset = 0;
}

/* Returns false if no structural byte remains. */
static bool index_next_block(csv_reader *reader) {
    /* The last block keeps its offsets, for seek_index. */
    if (reader->block.end == reader->remaining.end)
        return false;
    reader->offset_count = reader->next_offset = 0;
    while (reader->offset_count == 0 && reader->block.end < reader->remaining.end) {
        const uint8_t *start = reader->block.end;
        size_t size = min_size(BULK_BLOCK_SIZE, (size_t)(reader->remaining.end - start));
        reader->block = (span){start, start + size};
        reader->offset_count = DISPATCH_KERNEL(reader->kernel, riddle_find_members)(
            start, size, &reader->structural_bytes, reader->offsets);
    }
    return reader->offset_count;
}

/* Consumes and returns the next structural byte, or the end of the text. */
ALWAYS_INLINE const uint8_t *consume_structural_byte(csv_reader *reader) {
    if (reader->next_offset == reader->offset_count && !index_next_block(reader))
        return reader->remaining.end;
    return reader->block.start + reader->offsets[reader->next_offset++];
}

/* Makes consume_structural_byte continue from `position`, which may be behind or ahead. */
static void seek_index(csv_reader *reader, const uint8_t *position) {
    if (position < reader->block.start || position >= reader->block.end) {
        reader->block = (span){position, position};
        reader->offset_count = reader->next_offset = 0;
        return;
    }
    size_t offset = (size_t)(position - reader->block.start);
    while (reader->next_offset && reader->offsets[reader->next_offset - 1] >= offset)
        reader->next_offset--;
    while (reader->next_offset < reader->offset_count &&
           reader->offsets[reader->next_offset] < offset)
        reader->next_offset++;
}

void riddle_seek_csv_reader(csv_reader *reader, const uint8_t *position) {
    reader->remaining.start = position;
    seek_index(reader, position);
}

void riddle_ignore_csv_quotes(csv_reader *reader) {
    reader->structural_bytes.rows['"' & 15] &= (uint8_t)~(1U << ('"' >> 4));
}

static bool is_line_end(const csv_reader *reader, const uint8_t *position) {
    return position == reader->remaining.end || *position == '\n' || *position == '\r';
}

static bool is_only_spaces(const uint8_t *start, const uint8_t *end) {
    return is_empty(skip_any((span){start, end}, " "));
}

/* Parses the rest of a field that opens at `field->text.start` - 1. Sets `*separator` to the
 * delimiter or line terminator after it. */
static parse_result parse_quoted_field(csv_reader *reader, csv_record *record, csv_field *field,
                                       const uint8_t **separator, bool *has_quoted_delimiter) {
    bool is_tsv = reader->dialect.delimiter == '\t', has_stray_quotes = false;
    const uint8_t *end = reader->remaining.end;
    for (const uint8_t *next = consume_structural_byte(reader); next < end;) {
        const uint8_t *current = next;
        next = consume_structural_byte(reader);
        if (*current != '"') {
            bool is_line_break = is_line_end(reader, current);
            *has_quoted_delimiter |= !is_line_break;
            if (is_line_break && has_stray_quotes)
                return QUOTES_ARE_TEXT;
            field->has_line_breaks |= is_line_break;
            record->line_count += is_line_break && (*current == '\r' || current[-1] != '\r');
            if (is_tsv && record->line_count > 1 && *has_quoted_delimiter &&
                (size_t)(current - reader->remaining.start) >= reader->max_quoted_tab_record_size)
                return QUOTES_ARE_TEXT;
        } else if (next == current + 1 && next < end && *next == '"') {
            field->has_escapes = true;
            next = consume_structural_byte(reader);
        } else if ((next == end || *next != '"') && is_only_spaces(current + 1, next)) {
            field->text.end = current;
            *separator = next;
            return PARSED;
        } else if (is_tsv || record->line_count > 1) {
            return is_tsv ? QUOTES_ARE_TEXT : MALFORMED;
        } else {
            record->has_stray_quotes = has_stray_quotes = true;
        }
    }
    return has_stray_quotes ? QUOTES_ARE_TEXT : ENDS_IN_QUOTES;
}

ALWAYS_INLINE parse_result parse_record(csv_reader *reader, csv_record *record, bool reads_quotes) {
    const uint8_t *start = reader->remaining.start, *end = reader->remaining.end, *separator;
    size_t field_count = 0, filled_count = 0;
    size_t tsv_column_count = reader->dialect.delimiter == '\t' ? reader->dialect.column_count : 0;
    bool has_quoted_delimiter = false;
    record->line_count = 1;
    record->has_stray_quotes = !reads_quotes;
    for (;; start = separator + 1) {
        separator = consume_structural_byte(reader);
        csv_field field = {.text = {start, separator}};
        if (separator < end && *separator == '"') {
            if (reads_quotes && is_only_spaces(start, separator)) {
                field = (csv_field){.text.start = separator + 1, .is_quoted = true};
                parse_result result =
                    parse_quoted_field(reader, record, &field, &separator, &has_quoted_delimiter);
                if (result != PARSED)
                    return result;
                if (record->line_count > 1 && tsv_column_count && field_count >= tsv_column_count)
                    return QUOTES_ARE_TEXT;
            } else {
                record->has_stray_quotes = true;
                while (separator < end && *separator == '"')
                    separator = consume_structural_byte(reader);
                field.text.end = separator;
            }
        }
        if (field_count < record->field_capacity)
            record->fields[field_count] = field;
        field_count++;
        filled_count =
            is_only_spaces(field.text.start, field.text.end) ? filled_count : field_count;
        if (is_line_end(reader, separator))
            break;
    }
    record->text = (span){reader->remaining.start, separator};
    record->field_count = field_count;
    record->filled_count = filled_count;
    bool is_ragged_tsv = tsv_column_count && field_count != tsv_column_count;
    return record->line_count > 1 && is_ragged_tsv ? QUOTES_ARE_TEXT : PARSED;
}

csv_status riddle_read_csv_record(csv_reader *reader, csv_record *record) {
    if (is_empty(reader->remaining))
        return CSV_END;
    parse_result result = parse_record(reader, record, true);
    if (result != PARSED) {
        seek_index(reader, reader->remaining.start);
        if (result == ENDS_IN_QUOTES && !reader->is_last)
            return CSV_INCOMPLETE;
        if (result != QUOTES_ARE_TEXT && reader->dialect.delimiter != '\t')
            return CSV_UNCLOSED_QUOTE;
        parse_record(reader, record, false);
    }
    reader->remaining.start = record->text.end;
    bool has_cr = consume_prefix(&reader->remaining, "\r");
    if (consume_prefix(&reader->remaining, "\n") && has_cr)
        consume_structural_byte(reader);
    return CSV_RECORD;
}

span riddle_skip_csv_line(csv_reader *reader) {
    span line = consume_line(&reader->remaining);
    seek_index(reader, reader->remaining.start);
    return line;
}

span riddle_unescape_csv_field(const csv_field *field, uint8_t *buffer) {
    if (!field->has_escapes)
        return field->text;
    uint8_t *output = buffer;
    for (span rest = field->text; !is_empty(rest);) {
        *output++ = *rest.start;
        rest.start += starts_with(rest, "\"\"") ? 2 : 1;
    }
    return (span){buffer, output};
}
