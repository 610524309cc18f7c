#include "feed/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    char text[MAX_SKIPPED_SAMPLES * 192];
} sample_lines;

static sample_lines format_samples(const feed_statistics *statistics) {
    sample_lines lines = {};
    for (size_t i = 0; i < min_size(count_skipped(statistics), MAX_SKIPPED_SAMPLES); i++) {
        const skipped_sample *sample = &statistics->samples[i];
        char location[32] = "";
        if (sample->line_number)
            snprintf(location, sizeof location, "line %" PRIu64 ": ", sample->line_number);
        size_t size = strlen(lines.text);
        snprintf(lines.text + size, sizeof lines.text - size, "\n  %s%s%s%s%s", location,
                 sample->excerpt.text, sample->reason ? " (" : "",
                 sample->reason ? sample->reason : "", sample->reason ? ")" : "");
    }
    return lines;
}

static const char *get_unit_name(feed_syntax syntax) {
    return states_types(syntax)                                   ? "indicator"
           : syntax == SYNTAX_JSON || syntax == SYNTAX_JSON_LINES ? "value"
                                                                  : "line";
}

static void check_columns(feed_parser *parser) {
    const feed_format *format = parser->format;
    const riddle_feed_options *options = format->options;
    size_t width = parser->statistics.max_field_count;
    if (format->syntax == SYNTAX_CSV && !is_empty(format->csv.header))
        width = max_size(width, format->csv.dialect.column_count);
    for (size_t i = 0; width && i < options->column_count + options->label_column_count; i++) {
        bool is_label = i >= options->column_count;
        if (format->syntax == SYNTAX_CSV && format->column_indices[i] >= width)
            riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "no column %zu; the rows have %zu",
                               format->column_indices[i] + 1, width);
        if (format->syntax != SYNTAX_CSV && !(parser->statistics.found_paths >> i & 1) &&
            (!is_label || parser->statistics.entry_count))
            riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0, "no JSON value has the path \"%s\"",
                               is_label ? options->label_columns[i - options->column_count]
                                        : options->columns[i]);
    }
}

static void check_outcomes(feed_parser *parser, bool has_entries) {
    const feed_format *format = parser->format;
    const feed_statistics *statistics = &parser->statistics;
    uint64_t read_count = statistics->outcome_counts[OUTCOME_READ],
             skipped_count = count_skipped(statistics);
    int detail = states_types(format->syntax)    ? 0
                 : format->options->column_count ? RIDDLE_FEED_WRONG_COLUMN
                                                 : RIDDLE_FEED_WRONG_KIND;
    if ((skipped_count && !has_entries) ||
        (detail && statistics->outcome_counts[OUTCOME_INVALID] > read_count))
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, detail,
                           "%" PRIu64 " of %" PRIu64 " %ss cannot be read as %s entries%s",
                           skipped_count, skipped_count + read_count, get_unit_name(format->syntax),
                           riddle_kind_get_name(format->kind), format_samples(statistics).text);
    if (statistics->row_count && 2 * statistics->row_count >= read_count)
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, RIDDLE_FEED_NEEDS_COLUMN,
                           "the list looks like a table");
    if (statistics->exception_count && !has_entries)
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, RIDDLE_FEED_ONLY_EXCEPTIONS,
                           "the list has only exception rules, which apply to its own entries");
}

PRINTF_LIKE(4)
static void warn(const feed_parser *parser, const char *name, int detail, const char *format, ...) {
    riddle_error warning;
    riddle_set_status_error(&warning, RIDDLE_OK);
    riddle_set_error_location(&warning, name, 0);
    warning.detail = detail;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    const riddle_feed_options *options = parser->format->options;
    options->on_warning(options->warning_context, &warning);
}

static void report_warnings(const feed_parser *parser, const char *name, bool has_entries) {
    const feed_format *format = parser->format;
    const feed_statistics *statistics = &parser->statistics;
    uint64_t skipped_count = count_skipped(statistics);
    bool is_mixed = format->kind == RIDDLE_KIND_MIXED;
    if (format->csv.is_header_guessed && kind_has_type(format->kind, RIDDLE_TEXT))
        warn(parser, name, RIDDLE_FEED_GUESSED_HEADER, "line %" PRIu64 " is taken as the header",
             format->preamble_line_count);
    if (skipped_count)
        warn(parser, name, RIDDLE_FEED_SKIPPED, "skipped %" PRIu64 " %s%s no %s%sentry:%s",
             skipped_count, get_unit_name(format->syntax),
             skipped_count == 1 ? " that gives" : "s that give",
             is_mixed ? "" : riddle_kind_get_name(format->kind), is_mixed ? "" : " ",
             format_samples(statistics).text);
    if (statistics->trimmed.count)
        warn(parser, name, RIDDLE_FEED_TRIMMED,
             "removed spaces or invisible characters around %" PRIu64 " %s, first on line %" PRIu64,
             statistics->trimmed.count, statistics->trimmed.count == 1 ? "entry" : "entries",
             statistics->trimmed.first_line_number);
    if (statistics->address_pairs.count)
        warn(parser, name, RIDDLE_FEED_ADDRESS_PAIRS,
             "line %" PRIu64 " is read as two addresses (%" PRIu64
             " such lines); write FIRST-LAST for a range",
             statistics->address_pairs.first_line_number, statistics->address_pairs.count);
    if (statistics->has_empty_file_digest)
        warn(parser, name, RIDDLE_FEED_EMPTY_FILE_DIGEST,
             "the list has the digest of the empty file, so every empty file matches");
    if (!has_entries && !format->options->verbatim)
        warn(parser, name, RIDDLE_FEED_EMPTY, "the list has no entries");
}

void riddle_report_feed(feed_parser *parser, const char *name, bool has_entries) {
    parser->line_number = 0; /* these concern the whole feed */
    check_columns(parser);
    check_outcomes(parser, has_entries);
    if (!has_failed(parser) && parser->format->options->on_warning)
        report_warnings(parser, name, has_entries);
}
