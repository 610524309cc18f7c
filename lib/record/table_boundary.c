#include "record/table_boundary.h"

/* Bounds how far an unpaired quote in TSV is followed before it is taken as text. */
enum { MAX_QUOTED_TAB_RECORD_SIZE = 64 << 10 };

void riddle_init_table_reader(csv_reader *csv, const record_reader *reader, span text,
                              bool is_last) {
    const table_layout *table = reader->state;
    riddle_init_csv_reader(csv, table->dialect, reader->kernel, text, is_last);
    csv->max_quoted_tab_record_size = MAX_QUOTED_TAB_RECORD_SIZE;
    if (table->is_zeek)
        riddle_ignore_csv_quotes(csv);
}

/* The position after the last line terminator in `text`, or its start. */
static const uint8_t *find_last_line_start(span text) {
    const uint8_t *lf = memrchr(text.start, '\n', span_size(text));
    text.start = lf ? lf + 1 : text.start;
    const uint8_t *cr = memrchr(text.start, '\r', span_size(text));
    return cr ? cr + 1 : text.start;
}

/* Returns the start of a late field in `text`, found without reading from the start; or nullptr if
 * there is no quote. A single quote between an ordinary byte and a separator either closes a field
 * or is text in an unquoted one. Either way, that separator is not quoted. */
static const uint8_t *find_late_field(span text, uint8_t delimiter) {
    const uint8_t *quote = memrchr(text.start, '"', span_size(text));
    if (!quote)
        return nullptr;
    for (; quote && quote > text.start;
         quote = memrchr(text.start, '"', (size_t)(quote - text.start)))
        if (quote + 1 < text.end && (quote[1] == delimiter || is_one_of(quote[1], "\r\n")) &&
            quote[-1] != delimiter && !is_one_of(quote[-1], "\"\r\n "))
            return quote + 1;
    return text.start;
}

/* `text` is whole lines, and starts outside quotes. Returns the start of the record that it ends
 * within, or its end. Only the lines with a quote are parsed. */
static const uint8_t *skip_whole_records(const record_reader *reader, span text) {
    csv_reader csv;
    riddle_init_table_reader(&csv, reader, text, false);
    for (const uint8_t *quote; (quote = find_byte(csv.remaining, '"')) < text.end;) {
        riddle_seek_csv_reader(&csv, find_last_line_start((span){csv.remaining.start, quote}));
        csv_status status = riddle_read_csv_record(&csv, &(csv_record){});
        if (status == CSV_INCOMPLETE)
            return csv.remaining.start;
        /* The parser will report the error. */
        if (status != CSV_RECORD)
            break;
    }
    return text.end;
}

size_t riddle_find_table_boundary(const record_reader *reader, riddle_bytes bytes) {
    const table_layout *table = reader->state;
    span text = span_from_bytes(bytes);
    /* A final CR may start a CRLF. */
    consume_suffix(&text, "\r");
    text.end = find_last_line_start(text);
    /* In TSV, what a quote means depends on its whole record. */
    bool is_tsv = table->dialect.delimiter == '\t';
    for (span searched = text; !table->is_zeek;) {
        const uint8_t *start =
            is_tsv ? text.start : find_late_field(searched, table->dialect.delimiter);
        if (!start && searched.end == text.end)
            break;
        start = start ? start : text.start;
        const uint8_t *end = skip_whole_records(reader, (span){start, text.end});
        if (end > start || start == text.start)
            return (size_t)(end - text.start);
        /* The record at `start` is incomplete, and began earlier. */
        searched.end = find_last_line_start((span){text.start, start - 1});
    }
    return span_size(text);
}
