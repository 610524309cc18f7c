#include "feed/zeek_intel.h"

#include "feed/stated_types.h"

enum { COLUMN_INDICATOR, COLUMN_TYPE, COLUMN_DESCRIPTION, COLUMN_SOURCE, COLUMN_URL, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT + 1] = {"indicator", "indicator_type",
                                                           "meta.desc", "meta.source", "meta.url"};

static const stated_type_names indicator_types[] = {
    {"intel::domain", STATED_DOMAIN},
    {"intel::addr intel::subnet", STATED_ADDRESS},
    {"intel::file_hash intel::cert_hash", STATED_DIGEST},
    {"intel::url", STATED_URL},
    {"intel::email", STATED_EMAIL},
    {}};

bool riddle_detect_zeek_intel(feed_format *format, span sample) {
    span rest = sample, header = {};
    uint64_t line_count = 0;
    do {
        if (is_empty(rest) || !is_one_of(*rest.start, "#\r\n"))
            return false;
        header = consume_line(&rest);
        line_count++;
    } while (!consume_prefix(&header, "#fields\t"));
    size_t indices[COLUMN_COUNT], width = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        indices[i] = SIZE_MAX;
    for (span names = header; !is_empty(names) && width < CSV_MAX_COLUMNS; width++) {
        span name = trim_blanks(consume_until(&names, "\t"));
        consume_prefix(&names, "\t");
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            indices[i] = span_equals_nocase(name, column_names[i]) ? width : indices[i];
    }
    if (indices[COLUMN_INDICATOR] == SIZE_MAX || indices[COLUMN_TYPE] == SIZE_MAX)
        return false;
    format->syntax = SYNTAX_ZEEK_INTEL;
    format->csv =
        (csv_layout){.dialect = {'\t', width}, .header = header, .is_header_commented = true};
    format->preamble_size = (size_t)(rest.start - sample.start);
    format->preamble_line_count = line_count;
    memcpy(format->column_indices, indices, sizeof indices);
    set_attribute_names(format, column_names + COLUMN_DESCRIPTION);
    return true;
}

/* Zeek writes "-" for an unset field. */
static span get_value(feed_parser *parser, const csv_record *record, size_t column,
                      riddle_array *scratch) {
    span value =
        riddle_get_csv_value(parser, record, parser->format->column_indices[column], scratch);
    return span_equals_nocase(value, "-") ? (span){value.start, value.start} : value;
}

void riddle_parse_zeek_intel_record(feed_parser *parser, const csv_record *record) {
    parser->attributes.size = 0;
    for (size_t column = COLUMN_DESCRIPTION; column < COLUMN_COUNT; column++)
        riddle_append_attribute(parser, get_value(parser, record, column, &parser->label));
    span label = get_value(parser, record, COLUMN_DESCRIPTION, &parser->label);
    if (is_empty(label))
        label = get_value(parser, record, COLUMN_SOURCE, &parser->label);
    stated_type type = riddle_find_stated_type(
        indicator_types, get_value(parser, record, COLUMN_TYPE, &parser->unescaped));
    span value = get_value(parser, record, COLUMN_INDICATOR, &parser->unescaped);
    record_outcome(parser, riddle_parse_stated_value(parser, type, value, label), record->text);
}
