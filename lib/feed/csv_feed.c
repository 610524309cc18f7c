#include "feed/csv_feed.h"

#include "feed/indicator.h"
#include "feed/typed_lines.h"
#include "record/padding.h"

riddle_status riddle_detect_csv_feed(feed_format *format, span sample, riddle_error *error) {
    const riddle_feed_options *options = format->options;
    const char *columns[2 * MAX_FEED_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < options->column_count; i++)
        columns[count++] = options->columns[i];
    for (size_t i = 0; i < options->label_column_count; i++)
        columns[count++] = options->label_columns[i];
    riddle_status status = riddle_detect_csv_layout(
        sample,
        &(csv_layout_options){
            .columns = columns, .column_count = count, .has_no_header = options->has_no_header},
        &format->csv, format->column_indices, error);
    if (status != RIDDLE_OK)
        return status;
    format->syntax = SYNTAX_CSV;
    format->has_named_label = options->label_column_count == 1;
    format->preamble_size = format->csv.data_offset;
    format->preamble_line_count = format->csv.preamble_line_count;
    if (!riddle_get_csv_column_names(&format->csv, format->column_indices + options->column_count,
                                     options->label_column_count, format->attribute_names))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    for (size_t i = 0, used_size = 0; i < options->label_column_count; i++) {
        span *name = &format->attribute_names[i];
        if (is_empty(*name)) {
            *name = span_from_string(options->label_columns[i]);
        } else if (contains_text(*name, "\"\"") &&
                   span_size(*name) <= sizeof format->unescaped_names - used_size) {
            *name = riddle_unescape_csv_field(&(csv_field){.text = *name, .has_escapes = true},
                                              format->unescaped_names + used_size);
            used_size += span_size(*name);
        }
    }
    return RIDDLE_OK;
}

/* Replaces each line break with a space, since a label, or any entry but a passage, is one line. */
static span join_lines(span text, uint8_t *buffer) {
    uint8_t *output = buffer;
    while (!is_empty(text)) {
        span line = consume_line(&text);
        output = (uint8_t *)memmove(output, line.start, span_size(line)) + span_size(line);
        if (line.end < text.start)
            *output++ = ' ';
    }
    return (span){buffer, output};
}

span riddle_get_csv_value(feed_parser *parser, const csv_record *record, size_t index,
                          riddle_array *scratch) {
    if (index >= record->field_count)
        return span_from_string("");
    const csv_field *field = &record->fields[index];
    span value = field->text;
    if (field->has_escapes || field->has_line_breaks) {
        uint8_t *buffer = reserve_scratch(parser, scratch, span_size(value));
        if (!buffer)
            return span_from_string("");
        value = riddle_unescape_csv_field(field, buffer);
        const feed_format *format = parser->format;
        if (format->kind != RIDDLE_KIND_PASSAGE || index != format->column_indices[0])
            value = join_lines(value, buffer);
    }
    if (field->is_quoted && parser->format->is_exact && parser->format->kind == RIDDLE_KIND_TEXT)
        return value;
    /* Exports write ="007" to keep a spreadsheet from making a number of it. */
    span inner = value = trim_blanks(value);
    return consume_prefix(&inner, "=\"") && consume_suffix(&inner, "\"") ? inner : value;
}

/* Whether an unquoted delimiter may have moved values to other columns, or cut them. */
static bool may_be_shifted(feed_parser *parser, const csv_record *record) {
    const feed_format *format = parser->format;
    const csv_layout *layout = &format->csv;
    size_t width = layout->dialect.column_count, index = format->column_indices[0];
    if (record->has_stray_quotes && layout->dialect.delimiter != '\t')
        return record->field_count != width;
    bool has_fixed_width = !is_empty(layout->header) ||
                           (index < width && 2 * layout->regular_count > layout->sampled_count);
    if (record->filled_count <= width || !has_fixed_width)
        return false;
    if (index > 0 || format->options->column_count > 1)
        return true;
    /* The first field cannot have moved, and a domain, address or digest has no delimiter. */
    parsed_indicator indicator;
    return !is_empty(layout->header) &&
           !(parse_bare_indicator(format->kind, trim_blanks(record->fields[0].text), &indicator) &&
             indicator.key.type <= RIDDLE_SHA512);
}

/* Concatenated files repeat their header. */
static bool is_header(const csv_layout *layout, const csv_record *record) {
    span text = record->text;
    return span_size(text) == span_size(layout->header) &&
           memcmp(text.start, layout->header.start, span_size(text)) == 0;
}

void riddle_parse_csv_feed_record(feed_parser *parser, const csv_record *record) {
    const feed_format *format = parser->format;
    const riddle_feed_options *options = format->options;
    if (is_header(&format->csv, record) &&
        (format->kind != RIDDLE_KIND_TEXT || record->field_count > 1))
        return;
    if (may_be_shifted(parser, record)) {
        riddle_record_skipped(parser, OUTCOME_INVALID, record->text,
                              record->has_stray_quotes ? "a quote is out of place"
                                                       : "more fields than the table has columns");
        return;
    }
    span label = span_from_string("");
    parser->attributes.size = 0;
    for (size_t i = 0; i < options->label_column_count; i++) {
        span value =
            riddle_get_csv_value(parser, record, format->column_indices[options->column_count + i],
                                 i ? &parser->unescaped : &parser->label);
        if (!format->has_named_label)
            riddle_append_attribute(parser, value);
        label = i ? label : value;
    }
    bool has_entry = false, has_invalid_value = false;
    for (size_t i = 0; i < options->column_count; i++) {
        size_t index = format->column_indices[i];
        span value = riddle_get_csv_value(parser, record, index, &parser->unescaped);
        span entry = format->is_exact ? value : trim_padding(value);
        if (is_empty(entry))
            has_invalid_value |= index >= record->field_count && options->column_count == 1;
        else if (riddle_parse_value(parser, entry, label) == OUTCOME_READ)
            has_entry = true;
        else
            has_invalid_value = true;
    }
    if (has_entry)
        record_outcome(parser, OUTCOME_READ, record->text);
    if (has_invalid_value || !has_entry)
        record_outcome(parser,
                       has_invalid_value && !has_entry ? OUTCOME_INVALID : OUTCOME_UNSUPPORTED,
                       record->text);
}

/* Consumes the next line if it is a comment. */
static bool skip_comment(feed_parser *parser, csv_reader *reader) {
    const feed_format *format = parser->format;
    span rest = reader->remaining;
    if (!starts_with(rest, "#"))
        return false;
    span line = consume_line(&rest);
    csv_line_class class = riddle_classify_csv_line(&format->csv, format->kernel, line);
    /* No indicator starts with '#', so in the first column it comments the entry out. */
    bool is_commented_entry = format->column_indices[0] == 0 && format->kind != RIDDLE_KIND_TEXT &&
                              !is_stored_as_written(format->kind);
    if (class == CSV_LINE_RECORD && !is_commented_entry)
        return false;
    riddle_skip_csv_line(reader);
    parser->line_number++;
    if (class == CSV_LINE_AMBIGUOUS && !is_commented_entry)
        riddle_record_skipped(parser, OUTCOME_UNSUPPORTED, line,
                              "taken as a comment; quote its first field if it is a row");
    return true;
}

span riddle_parse_csv_records(feed_parser *parser, span text, bool is_last,
                              csv_record_fn *parse_record) {
    const feed_format *format = parser->format;
    csv_record record = {};
    for (size_t i = 0; i < COUNT_OF(format->column_indices); i++)
        record.field_capacity = max_size(record.field_capacity, format->column_indices[i] + 1);
    record.fields = (csv_field *)reserve_scratch(parser, &parser->fields,
                                                 record.field_capacity * sizeof(csv_field));
    csv_reader reader;
    riddle_init_csv_reader(&reader, format->csv.dialect, format->kernel, text, is_last);
    while (!has_failed(parser)) {
        /* Concatenated files keep their byte order marks. */
        if (starts_with(reader.remaining, "\xef\xbb\xbf"))
            reader.remaining.start += 3;
        if (skip_comment(parser, &reader))
            continue;
        csv_status status = riddle_read_csv_record(&reader, &record);
        if (status == CSV_END || status == CSV_INCOMPLETE)
            break;
        parser->line_number++;
        if (status == CSV_UNCLOSED_QUOTE) {
            riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "a quote is not closed");
            break;
        }
        if (record.filled_count && !is_empty(trim_blanks(record.text))) {
            parser->statistics.max_field_count =
                max_size(parser->statistics.max_field_count, record.field_count);
            parse_record(parser, &record);
        }
        parser->line_number += record.line_count - 1;
    }
    return reader.remaining;
}
