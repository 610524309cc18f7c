#include "feed/indicator_list.h"

#include "feed/fields.h"
#include "feed/ranges.h"

/* Consumes a field, and the fields that extend it to an address range. */
static bool consume_indicator(const feed_parser *parser, riddle_kind kind, span *line,
                              parsed_indicator *indicator, range_form *form) {
    span rest = *line, field = riddle_consume_field(&rest);
    if (!riddle_parse_indicator(kind, field, indicator)) {
        if (is_empty(field) || !is_digit(*field.start))
            return false;
        /* FIRST–LAST with a typographic dash, or FIRST- LAST, is one field that starts a range. */
        span address = consume_until(&field, "-\xe2");
        rest.start = address.end;
        if (is_empty(field) || !kind_has_type(kind, RIDDLE_IPV4) ||
            !parse_bare_indicator(RIDDLE_KIND_IP, address, indicator) ||
            (*form = riddle_consume_range_end(&rest, indicator, false)) != RANGE_EXPLICIT)
            return false;
    } else {
        *form = riddle_consume_range_end(&rest, indicator, parser->format->is_range_table);
    }
    *line = rest;
    return true;
}

/* As consume_indicator, for an indicator of any type. */
static bool consume_any_indicator(const feed_parser *parser, span *line,
                                  parsed_indicator *indicator) {
    range_form form;
    riddle_kind kind = parser->format->kind;
    return (consume_indicator(parser, kind, line, indicator, &form) ||
            (kind != RIDDLE_KIND_MIXED &&
             consume_indicator(parser, RIDDLE_KIND_MIXED, line, indicator, &form))) &&
           form != RANGE_MALFORMED;
}

static bool has_more_fields(span rest) {
    return !is_empty(rest) && !is_empty(riddle_consume_field(&rest));
}

/* Parses a line whose fields are all indicators, of any types, and emits those of the feed's kind.
 * It does not apply where the later ones more likely describe the first. `label` may be nullptr. */
static parse_outcome parse_mixed_fields(feed_parser *parser, span line, const span *label) {
    parsed_indicator indicator;
    size_t count = 0, kept_count = 0;
    bool has_punctuation = false, is_first_kept = false, follows_digest = false;
    span rest = line;
    for (; has_more_fields(rest); count++) {
        span separator = rest;
        if (!consume_any_indicator(parser, &rest, &indicator) ||
            (!label && count && starts_with(separator, "\t")))
            return OUTCOME_OTHER_SYNTAX;
        bool is_punctuation = count && !starts_with(separator, " ");
        /* HEX,a.zip names a file. */
        if (follows_digest && indicator.key.type == RIDDLE_DOMAIN &&
            !starts_with(separator, ", ") && !starts_with(separator, "; "))
            return OUTCOME_OTHER_SYNTAX;
        follows_digest = get_kind_of_type(indicator.key.type) == RIDDLE_KIND_DIGEST;
        has_punctuation |= is_punctuation || (count && starts_with(separator, " |"));
        bool is_kept = kind_has_type(parser->format->kind, indicator.key.type);
        kept_count += is_kept;
        is_first_kept |= is_kept && count == 0;
    }
    if (!kept_count ||
        (!label && ((kept_count == 1 && is_first_kept) || (!has_punctuation && count < 3))))
        return OUTCOME_OTHER_SYNTAX;
    span shared_label = label ? *label : riddle_get_label(rest);
    while (count-- && consume_any_indicator(parser, &line, &indicator))
        if (kind_has_type(parser->format->kind, indicator.key.type))
            riddle_emit_entry(parser, &indicator.key, shared_label);
    return OUTCOME_READ;
}

/* FILENAME|DIGEST, where the file's name is no indicator. */
static bool parse_named_digest(riddle_kind kind, span text, parsed_indicator *digest, span *name) {
    const uint8_t *bar = memrchr(text.start, '|', span_size(text));
    *name = (span){text.start, bar};
    return bar && kind_has_type(kind, RIDDLE_MD5) &&
           parse_bare_indicator(RIDDLE_KIND_DIGEST, (span){bar + 1, text.end}, digest);
}

/* The leading fields that are of one kind are the entries, and the rest is their label. */
static parse_outcome parse_uniform_fields(feed_parser *parser, span line) {
    parsed_indicator first, other;
    range_form form, other_form;
    span rest = line;
    if (!consume_indicator(parser, parser->format->kind, &rest, &first, &form))
        return OUTCOME_OTHER_SYNTAX;
    riddle_kind kind = get_kind_of_type(first.key.type);
    if (form == RANGE_MALFORMED)
        return OUTCOME_INVALID;
    if (form == RANGE_AMBIGUOUS)
        tally_line(&parser->statistics.address_pairs, parser->line_number);
    if (kind == RIDDLE_KIND_DOMAIN && parser->format->kind == RIDDLE_KIND_MIXED &&
        (starts_with(rest, " -") || starts_with(rest, " /")) && !starts_with(rest, " //") &&
        !starts_with(rest, " - "))
        return OUTCOME_OTHER_SYNTAX; /* a command line: evil.exe -enc */
    span others = rest;
    size_t other_count = 0;
    /* After a tab, a domain is more likely the entry's source than another entry. */
    for (span next = rest;
         !is_empty(next) && !(kind == RIDDLE_KIND_DOMAIN && starts_with(next, "\t")) &&
         consume_indicator(parser, parser->format->kind, &next, &other, &other_form) &&
         get_kind_of_type(other.key.type) == kind;
         other_count++, rest = next)
        if (other_form == RANGE_MALFORMED)
            return OUTCOME_INVALID;
    if (has_more_fields(rest)) {
        span after = rest;
        if (consume_any_indicator(parser, &after, &other) &&
            parse_mixed_fields(parser, line, nullptr) == OUTCOME_READ)
            return OUTCOME_READ;
        if (other_count && kind != RIDDLE_KIND_DIGEST)
            return OUTCOME_INVALID; /* a row of a table, or a list with a typing error */
    }
    span label = riddle_get_label(rest), level = label;
    if (kind == RIDDLE_KIND_IP && find_byte(line, '-') < rest.start &&
        consume_number(&level, 3) >= 0 && starts_with(trim_blanks(level), ","))
        label = riddle_get_label(level); /* FIRST - LAST , LEVEL , NAME */
    riddle_emit_entry(parser, &first.key, label);
    while (other_count-- &&
           consume_indicator(parser, parser->format->kind, &others, &other, &other_form))
        riddle_emit_entry(parser, &other.key, label);
    return OUTCOME_READ;
}

/* Consumes what a report puts before an indicator: "- ", "2. " or "Domain: ". */
static bool consume_item_marker(span *line) {
    span rest = *line, heading = consume_until(&rest, ":");
    if (consume_prefix(&rest, ":") && riddle_is_indicator_heading(heading)) {
        *line = trim_blanks(rest);
        return true;
    }
    rest = *line;
    span marker = consume_until(&rest, " \t");
    bool is_numbered = consume_number(&marker, 4) >= 0;
    *line = trim_blanks(rest);
    return !is_empty(marker) && !is_letter(*marker.start) &&
           riddle_is_any_word(marker, is_numbered ? ". )" : "- * + • – ·");
}

parse_outcome riddle_parse_indicator_list(feed_parser *parser, span line) {
    parse_outcome outcome = parse_uniform_fields(parser, line);
    if (outcome == OUTCOME_OTHER_SYNTAX && parser->format->kind != RIDDLE_KIND_MIXED)
        outcome = parse_mixed_fields(parser, line, nullptr);
    parsed_indicator digest;
    span name;
    if (outcome == OUTCOME_OTHER_SYNTAX &&
        parse_named_digest(parser->format->kind, line, &digest, &name))
        return riddle_emit_entry(parser, &digest.key, name);
    /* A bullet may precede a heading. */
    for (int i = 0; i < 2 && outcome == OUTCOME_OTHER_SYNTAX && consume_item_marker(&line); i++)
        outcome = parse_uniform_fields(parser, line);
    return outcome;
}

parse_outcome riddle_parse_indicator_value(feed_parser *parser, span value, span label) {
    riddle_kind kind = parser->format->kind;
    parsed_indicator indicator;
    span name = value;
    if (find_any(value, " |") == span_size(value) &&
        riddle_parse_indicator(kind, value, &indicator))
        return riddle_emit_entry(parser, &indicator.key, label);
    /* HOST|PORT */
    const uint8_t *bar = memrchr(value.start, '|', span_size(value));
    if (bar && bar + 1 < value.end && value.end - bar <= 6 &&
        is_empty(skip_any((span){bar + 1, value.end}, "0123456789")))
        value.end = bar;
    if (parse_mixed_fields(parser, value, &label) == OUTCOME_READ)
        return OUTCOME_READ;
    if (riddle_parse_indicator(kind, value, &indicator) ||
        parse_named_digest(kind, value, &indicator, &name))
        return riddle_emit_entry(parser, &indicator.key, label);
    return OUTCOME_OTHER_SYNTAX;
}
