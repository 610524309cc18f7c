#include "feed/misuse.h"

#include "base/error.h"
#include "feed/adblock.h"
#include "feed/checksums.h"
#include "feed/dnsmasq.h"
#include "feed/fields.h"
#include "feed/hosts.h"
#include "feed/rpz.h"
#include "feed/sequences.h"
#include "feed/unbound.h"
#include "record/padding.h"

riddle_status riddle_reject_feed(riddle_error *error, int detail, const char *message) {
    riddle_set_error(error, RIDDLE_ERROR_FORMAT, "%s", message);
    if (error)
        error->detail = detail;
    return RIDDLE_ERROR_FORMAT;
}

riddle_status riddle_reject_table(span header, uint8_t delimiter, riddle_error *error) {
    char message[640] = "the list is a table with the columns ";
    size_t size = strlen(message);
    riddle_format_csv_columns(header, delimiter, message + size, sizeof message - size);
    return riddle_reject_feed(error, RIDDLE_FEED_NEEDS_COLUMN,
                              is_empty(header) ? "the list is a table" : message);
}

static span consume_nonblank_line(span *text) {
    span line = {text->start, text->start};
    while (!is_empty(*text) && is_empty(line = trim_padding(consume_line(text))))
        ;
    return line;
}

riddle_status riddle_reject_document(const feed_format *format, span sample, riddle_error *error) {
    span line = consume_nonblank_line(&sample), after_status = line;
    bool is_plain_text = format->kind == RIDDLE_KIND_TEXT && !format->options->column_count;
    if (starts_with(line, "{\\rtf1"))
        return riddle_reject_feed(error, 0, "the list is rich text (RTF); save it as plain text");
    if (starts_with(line, "<!doctype html") ||
        (!is_plain_text && (starts_with(line, "<!") || starts_with(line, "<html") ||
                            starts_with(line, "<?xml") || starts_with(line, "<head"))))
        return riddle_reject_feed(error, 0,
                                  "the list is a web page or XML; did the download fail?");
    long status = consume_number(&after_status, 3);
    if (!is_plain_text && status >= 400 && status < 600 && starts_with(after_status, ": ") &&
        is_empty(consume_nonblank_line(&sample)))
        return riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                                "the list is a server's error message: %s",
                                riddle_make_excerpt(line).text);
    return RIDDLE_OK;
}

/* Whether what follows an indicator is a label, as feeds write one, and not more of a log line. */
static bool starts_with_label(span rest) {
    span after_blanks = skip_any(rest, " "), after_number = after_blanks;
    return !is_empty(after_blanks) &&
           (is_one_of(*after_blanks.start, "\t#;,|") ||
            (consume_number(&after_number, 9) >= 0 && is_empty(after_number)));
}

/* Returns the kind to read a line with, if as text it would match the wrong things; or text. With
 * `has_comments`, so would the list's comments, and any indicator suggests its kind. */
static riddle_kind suggest_kind(const feed_format *format, span line, bool has_comments) {
    span rest = line;
    bool is_adblock =
        (starts_with(line, "||") || starts_with(line, "@@||")) && find_byte(line, '^') < line.end;
    if (is_adblock || is_dnsmasq_rule(line) || is_unbound_line(line) ||
        riddle_consume_hosts_address(RIDDLE_KIND_MIXED, &rest))
        return RIDDLE_KIND_DOMAIN;
    if (contains_text(line, "[.]") || contains_text(line, "[dot]") || starts_with(line, "hxxp"))
        return RIDDLE_KIND_MIXED;
    span first = consume_until(&rest, " \t,;|#"), label;
    parsed_indicator indicator;
    if (find_byte(first, '/') < first.end && riddle_parse_range(first).size)
        return RIDDLE_KIND_IP;
    if (format->options->allows_rows || (is_empty(rest) && !has_comments))
        return RIDDLE_KIND_TEXT;
    if (riddle_parse_checksum_line(line, &indicator, &label) && !is_empty(label))
        return RIDDLE_KIND_DIGEST;
    if (contains_text(line, "CNAME") && riddle_is_zone_record(line))
        return RIDDLE_KIND_DOMAIN;
    return (is_empty(rest) || starts_with_label(rest)) &&
                   parse_bare_indicator(RIDDLE_KIND_MIXED, first, &indicator) &&
                   indicator.key.type <= RIDDLE_SHA512
               ? get_kind_of_type(indicator.key.type)
               : RIDDLE_KIND_TEXT;
}

static riddle_status reject_typed_feed(const feed_format *format, span sample,
                                       riddle_error *error) {
    size_t line_count = 0, typed_count = 0;
    riddle_kind kind = RIDDLE_KIND_TEXT;
    bool has_comments = false, has_header = false;
    while (!is_empty(sample) && line_count < MAX_DETECTION_LINES && !has_header) {
        span line = trim_padding(consume_line(&sample));
        has_header =
            line_count == 0 && !is_empty(line) &&
            (starts_with(line, "[Adblock") || (!is_comment(line) && riddle_is_zone_header(line)));
        if (is_comment(line) && !has_header) {
            has_comments |= span_size(line) == 1;
            continue;
        }
        riddle_kind suggested =
            has_header ? RIDDLE_KIND_DOMAIN : suggest_kind(format, line, has_comments);
        line_count++;
        if (suggested != RIDDLE_KIND_TEXT)
            kind = typed_count++ && kind != suggested ? RIDDLE_KIND_MIXED : suggested;
    }
    if (2 * typed_count <= line_count)
        return RIDDLE_OK;
    riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                     "the list looks like a feed of kind %s, whose lines as plain text would match "
                     "the wrong things",
                     riddle_kind_get_name(kind));
    if (error)
        error->detail = RIDDLE_FEED_NEEDS_KIND + (int)kind;
    return RIDDLE_ERROR_FORMAT;
}

/* Consumes a field of a header, which has no quoted delimiter. */
static span consume_name(span *line, uint8_t delimiter) {
    span name = {line->start, find_byte(*line, delimiter)};
    line->start = name.end + (name.end < line->end);
    return strip_quotes(trim_padding(name));
}

bool riddle_is_table_header(span line, uint8_t delimiter) {
    size_t name_count = 0;
    while (!is_empty(line)) {
        span name = consume_name(&line, delimiter);
        bool is_name = riddle_is_plain_csv_name(name) || riddle_is_indicator_heading(name) ||
                       span_equals_nocase(name, "#");
        if (!is_name && !is_empty(name))
            return false;
        name_count += is_name;
    }
    return name_count >= 2;
}

bool riddle_has_header_evidence(span header, span row, uint8_t delimiter) {
    while (!is_empty(header)) {
        span name = consume_name(&header, delimiter), value = consume_name(&row, delimiter);
        if (riddle_is_indicator_heading(name) ||
            riddle_is_any_word(name, "id key label reason comment description category date") ||
            contains_text(name, "_") || contains_text(value, "@") || contains_text(value, "://") ||
            (!is_empty(value) && is_digit(*value.start)) ||
            parse_bare_indicator(RIDDLE_KIND_DOMAIN, value, &(parsed_indicator){}))
            return true;
    }
    return false;
}

static bool has_table_suffix(span name) {
    /* The last suffix may be a compressor's. */
    for (size_t i = 0; i < 2; i++) {
        const uint8_t *dot = memrchr(name.start, '.', span_size(name));
        if (dot && riddle_is_any_word((span){dot, name.end}, ".csv .tsv"))
            return true;
        name.end = dot ? dot : name.start;
    }
    return false;
}

/* Returns the line's first value, if quotes or a delimiter show that it is a field; else empty. */
static span get_delimited_value(span line) {
    span rest = line, value = strip_quotes(consume_until(&rest, ",;\t|"));
    bool is_delimited = !is_empty(rest) || span_size(value) < span_size(line);
    return is_delimited ? value : (span){line.start, line.start};
}

/* Whether the first two lines are rows of a table with one filled column, or of one whose first
 * column is e-mail addresses. Neither needs a header of several names. */
static bool starts_with_rows(span sample) {
    span first_line = consume_nonblank_line(&sample), first = get_delimited_value(first_line);
    span second = get_delimited_value(consume_nonblank_line(&sample));
    if (is_empty(first) || is_empty(second))
        return false;
    parsed_indicator address;
    bool has_one_field = is_empty(skip_any((span){first.end, first_line.end}, "\"',;\t|"));
    return parse_bare_indicator(RIDDLE_KIND_EMAIL, first, &address) ||
           (has_one_field && riddle_is_plain_csv_name(first) &&
            riddle_has_header_evidence(first, second, '\n'));
}

riddle_status riddle_reject_text_table(span sample, const char *name, riddle_error *error) {
    enum { MAX_TITLE_LINES = 8 };
    if (starts_with_rows(sample))
        return riddle_reject_table((span){sample.end, sample.end}, ',', error);
    /* Detecting a layout would slow the start of every search, so most lists leave here. */
    span first_lines = {sample.start, sample.start + min_size(span_size(sample), 2048)};
    if (find_any(first_lines, ",;\t|") == span_size(first_lines))
        return RIDDLE_OK;
    csv_layout layout;
    riddle_status status = riddle_detect_csv_layout(
        sample, &(csv_layout_options){.has_no_header = true}, &layout, nullptr, error);
    uint8_t delimiter = layout.dialect.delimiter;
    if (status != RIDDLE_OK || layout.dialect.column_count < 2 ||
        2 * layout.regular_count <= layout.sampled_count)
        return status;
    for (size_t i = 0; i < MAX_TITLE_LINES && !is_empty(sample); i++) {
        span line = skip_any(consume_nonblank_line(&sample), "# "), rest = sample;
        consume_prefix(&line, "fields\t");
        if (riddle_is_table_header(line, delimiter)) {
            if (has_table_suffix(span_from_string(name)) ||
                riddle_has_header_evidence(line, consume_nonblank_line(&rest), delimiter))
                return riddle_reject_table(line, delimiter, error);
            break;
        }
    }
    return has_table_suffix(span_from_string(name))
               ? riddle_reject_table((span){sample.end, sample.end}, delimiter, error)
               : RIDDLE_OK;
}

riddle_status riddle_reject_structured_text(const feed_format *format, span sample,
                                            const char *name, riddle_error *error) {
    riddle_status status = RIDDLE_OK;
    if (!format->options->allows_rows)
        status =
            riddle_starts_as_sequences(sample)
                ? riddle_reject_feed(error, RIDDLE_FEED_IS_SEQUENCES, "the list is FASTA or FASTQ")
                : riddle_reject_text_table(sample, name, error);
    return status == RIDDLE_OK ? reject_typed_feed(format, sample, error) : status;
}
