#include "feed/detection.h"

#include "feed/adblock.h"
#include "feed/defang.h"
#include "feed/fields.h"
#include "feed/json_detection.h"
#include "feed/misp.h"
#include "feed/misuse.h"
#include "feed/ranges.h"
#include "feed/rpz.h"
#include "feed/spaced_urls.h"
#include "feed/stix.h"
#include "feed/zeek_intel.h"
#include "record/padding.h"

feed_format riddle_make_default_format(const riddle_feed_options *options) {
    return (feed_format){.options = options,
                         .syntax = options->kind == RIDDLE_KIND_TEXT ? SYNTAX_TEXT_LINES
                                                                     : SYNTAX_TYPED_LINES,
                         .kind = options->kind,
                         .kernel = riddle_kernel_select(),
                         .is_exact = options->exact || options->verbatim};
}

/* Consumes the comments and the Markdown fence that pasted JSON may have above it. */
static uint64_t consume_json_preamble(span *text) {
    uint64_t line_count = 0;
    for (; starts_with(*text, "```") || starts_with(*text, "//") || starts_with(*text, "#");
         line_count++)
        consume_line(text);
    return line_count;
}

static bool is_json(span sample) {
    consume_json_preamble(&sample);
    return riddle_starts_as_json(sample);
}

static riddle_status detect_json(feed_format *format, span text, riddle_error *error) {
    const riddle_feed_options *options = format->options;
    span sample = text;
    uint64_t line_count = consume_json_preamble(&sample);
    feed_syntax syntax = options->column_count ? SYNTAX_JSON : riddle_detect_json_feed(sample);
    if (options->column_count || syntax != SYNTAX_JSON) {
        format->preamble_size = (size_t)(sample.start - text.start);
        format->preamble_line_count = line_count;
    }
    if (options->column_count) {
        format->syntax = riddle_is_json_lines(sample) ? SYNTAX_JSON_LINES : SYNTAX_JSON;
        for (size_t i = 0; i < options->label_column_count; i++)
            format->attribute_names[i] = span_from_string(options->label_columns[i]);
        return RIDDLE_OK;
    }
    if (syntax == SYNTAX_JSON)
        return options->allows_rows && format->kind == RIDDLE_KIND_TEXT
                   ? RIDDLE_OK
                   : riddle_reject_feed(error, RIDDLE_FEED_NEEDS_COLUMN,
                                        "the list is JSON, but neither STIX nor MISP");
    format->syntax = syntax;
    set_attribute_names(format, syntax == SYNTAX_STIX ? riddle_stix_attribute_names
                                                      : riddle_misp_attribute_names);
    return RIDDLE_OK;
}

/* Whether a row below a header is read correctly as a line: it starts with its only indicator. */
static bool is_entry_and_label(const feed_format *format, span row) {
    uint8_t buffer[1024];
    row = riddle_refang(buffer,
                        (span){row.start, row.start + min_size(span_size(row), sizeof buffer)});
    span field = riddle_consume_field(&row);
    parsed_indicator indicator;
    if (contains_text(field, "://") || !riddle_parse_indicator(format->kind, field, &indicator))
        return false;
    riddle_consume_range_end(&row, &indicator, format->is_range_table);
    while (!is_empty(field = riddle_consume_field(&row)))
        if (riddle_parse_indicator(format->kind, field, &indicator))
            return false;
    return true;
}

/* Makes a header above typed lines the preamble, or fails if the table needs a choice of column. */
static riddle_status detect_header(feed_format *format, span sample, riddle_error *error) {
    enum { MAX_TITLE_LINES = 3 };
    span rest = sample;
    size_t title_count = 0;
    for (uint64_t line_count = 1; !is_empty(rest) && title_count <= MAX_TITLE_LINES; line_count++) {
        span line = trim_padding(consume_line(&rest));
        if (is_comment(line) || is_empty(skip_any(line, ",;\t|")))
            continue;
        span after = rest, row = {rest.start, rest.start};
        while (!is_empty(after) && is_comment(row = trim_padding(consume_line(&after))))
            ;
        span from_delimiter = line, first = consume_until(&from_delimiter, ",;\t|");
        consume_suffix(&first, ":");
        if (is_empty(from_delimiter)
                ? title_count == 0 && riddle_is_indicator_heading(strip_quotes(first))
                : riddle_is_table_header(line, *from_delimiter.start) &&
                      riddle_has_header_evidence(line, row, *from_delimiter.start) &&
                      (is_comment(row) || find_byte(row, *from_delimiter.start) < row.end)) {
            if (!is_empty(from_delimiter) && !is_comment(row) && !is_entry_and_label(format, row))
                return riddle_reject_table(line, *from_delimiter.start, error);
            format->preamble_size = (size_t)(rest.start - sample.start);
            format->preamble_line_count = line_count;
            break;
        }
        /* A title is words. Anything else may be an entry, and no header follows entries. */
        if (find_any(line, ".:/\\@") < span_size(line) || find_byte(line, ' ') == line.end)
            break;
        title_count++;
    }
    return RIDDLE_OK;
}

static riddle_status detect_typed_lines(feed_format *format, span sample, riddle_error *error) {
    size_t line_count = 0, adblock_count = 0, record_count = 0;
    bool has_adblock_header = false, has_zone_header = false;
    for (span rest = sample; !is_empty(rest) && line_count < MAX_DETECTION_LINES;) {
        span line = consume_line(&rest), trimmed = trim_padding(line);
        has_adblock_header |= line_count == 0 && riddle_is_adblock_header(trimmed);
        if (is_comment(trimmed))
            continue;
        line_count++;
        adblock_count += riddle_is_adblock_rule(trimmed);
        if (find_any(trimmed, " \t") == span_size(trimmed))
            continue;
        has_zone_header |= line_count <= 4 && riddle_is_zone_header(line);
        record_count += line_count <= 16 && riddle_is_zone_record(line);
    }
    if (format->kind != RIDDLE_KIND_DIGEST &&
        (has_zone_header || (record_count && record_count == min_size(line_count, 16)))) {
        format->syntax = SYNTAX_ZONE;
        return RIDDLE_OK;
    }
    /* A mixed feed may quote a few rules among its text entries. */
    format->is_adblock =
        kind_has_type(format->kind, RIDDLE_DOMAIN) &&
        (has_adblock_header || (adblock_count && (format->kind == RIDDLE_KIND_DOMAIN ||
                                                  4 * adblock_count >= line_count)));
    format->has_spaced_urls =
        kind_has_type(format->kind, RIDDLE_URL) && riddle_has_spaced_urls(sample);
    format->is_range_table =
        kind_has_type(format->kind, RIDDLE_IPV4) && riddle_is_range_table(sample);
    return detect_header(format, sample, error);
}

static riddle_status detect_written_lines(feed_format *format, span sample, const char *name,
                                          riddle_error *error) {
    span first = skip_any(sample, " \t\r\n");
    if (format->kind == RIDDLE_KIND_DNA && (starts_with(first, ">") || starts_with(first, "@"))) {
        format->syntax = SYNTAX_SEQUENCES;
        return RIDDLE_OK;
    }
    if (format->is_exact)
        return RIDDLE_OK;
    return is_json(sample) ? riddle_reject_feed(error, RIDDLE_FEED_NEEDS_COLUMN, "the list is JSON")
                           : riddle_reject_text_table(sample, name, error);
}

riddle_status riddle_detect_feed_format(feed_format *format, const riddle_feed_options *options,
                                        span sample, const char *name, riddle_error *error) {
    *format = riddle_make_default_format(options);
    bool is_text = options->kind == RIDDLE_KIND_TEXT && !options->column_count;
    /* The reading of a text with NUL fails with a better message than detection could give. */
    if (is_empty(sample) || (is_text && (format->is_exact || options->is_kind_explicit)) ||
        (!options->allows_nul && find_byte(sample, '\0') < sample.end))
        return RIDDLE_OK;
    riddle_status status = is_stored_as_written(options->kind) && format->is_exact
                               ? RIDDLE_OK
                               : riddle_reject_document(format, sample, error);
    if (status != RIDDLE_OK)
        return status;
    if (is_stored_as_written(options->kind) && !options->column_count)
        status = detect_written_lines(format, sample, name, error);
    else if (is_json(sample))
        status = detect_json(format, sample, error);
    else if (options->column_count)
        status = riddle_detect_csv_feed(format, sample, error);
    else if (!riddle_detect_zeek_intel(format, sample))
        status = is_text ? riddle_reject_structured_text(format, sample, name, error)
                         : detect_typed_lines(format, sample, error);
    if (states_types(format->syntax) && !options->is_kind_explicit)
        format->kind = RIDDLE_KIND_MIXED;
    return status;
}
