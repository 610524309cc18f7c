#include "feed/typed_lines.h"

#include "feed/adblock.h"
#include "feed/checksums.h"
#include "feed/defang.h"
#include "feed/dnsmasq.h"
#include "feed/fields.h"
#include "feed/hosts.h"
#include "feed/indicator_list.h"
#include "feed/ranges.h"
#include "feed/rpz.h"
#include "feed/sequences.h"
#include "feed/spaced_urls.h"
#include "feed/text_entry.h"
#include "feed/unbound.h"
#include "list/normal_keys.h"
#include "record/padding.h"
#include "text/lines.h"

/* In a feed, a dash or "N/A" means that there is no value, and would match nearly every line. */
static bool is_placeholder(span text) {
    return is_empty(skip_any(text, "-_.,:;=*?/|[]{}()\"'` ")) ||
           (span_size(text) <= 4 && riddle_is_any_word(text, "n/a none null"));
}

/* For what is no indicator: a mixed feed takes it as text. `buffer` has capacity for `text`. */
static parse_outcome parse_free_text(feed_parser *parser, uint8_t *buffer, span text, span label) {
    if (parser->format->kind != RIDDLE_KIND_MIXED) {
        riddle_require_utf8(parser, text);
        return OUTCOME_INVALID;
    }
    if (is_placeholder(text))
        return OUTCOME_INVALID;
    return riddle_emit_text(parser, riddle_refang_text(buffer, text), label);
}

/* Whether a line has an indicator after its first field, as a row of a table has. */
static bool looks_like_row(span line) {
    if (contains_text(consume_until(&line, ",;\t|"), "/"))
        return false;
    parsed_indicator indicator;
    while (!is_empty(line = skip_any(line, ",;\t|"))) {
        span field = trim_blanks(consume_until(&line, ",;\t|"));
        if (riddle_parse_indicator(RIDDLE_KIND_MIXED, field, &indicator) ||
            contains_text(field, "://") || contains_text(field, "[.]"))
            return true;
    }
    return false;
}

/* TEXT, up to a tab or " #", and then its label. */
static parse_outcome parse_text_line(feed_parser *parser, uint8_t *buffer, span line) {
    span text = {line.start, find_byte(line, '\t')};
    const uint8_t *comment = memmem(text.start, span_size(text), " #", 2);
    text.end = comment ? comment : text.end;
    parse_outcome outcome = parse_free_text(parser, buffer, strip_quotes(trim_padding(text)),
                                            riddle_get_label((span){text.end, line.end}));
    parser->statistics.row_count += outcome == OUTCOME_READ && looks_like_row(line);
    return outcome;
}

static parse_outcome parse_domain_rule(feed_parser *parser, span line) {
    if (is_dnsmasq_rule(line))
        return riddle_parse_dnsmasq_rule(parser, line);
    if (is_unbound_line(line))
        return riddle_parse_unbound_line(parser, line);
    return riddle_parse_adblock_line(parser, line);
}

static parse_outcome parse_digest_line(feed_parser *parser, span line) {
    parsed_indicator digest;
    span label;
    if (riddle_parse_checksum_line(line, &digest, &label))
        return riddle_emit_entry(parser, &digest.key, label);
    if (riddle_is_checksum_header(line))
        return OUTCOME_IGNORED;
    if (riddle_is_truncated_checksum(line))
        return OUTCOME_INVALID;
    return riddle_consume_hashdeep_size(&line) ? riddle_parse_indicator_list(parser, line)
                                               : OUTCOME_OTHER_SYNTAX;
}

/* A URL can hold any character, so one that has a separator or a bracket needs a closer look. */
static bool parse_plain_indicator(riddle_kind kind, span text, parsed_indicator *indicator) {
    return parse_bare_indicator(kind, text, indicator) &&
           (indicator->key.type != RIDDLE_URL || find_any(text, " \t,;|[({") == span_size(text));
}

/* Whether the text after a domain can only be its label: a comment, or a few words. */
static bool is_plain_label(span rest, bool allows_words) {
    rest = skip_any(rest, " \t");
    return !is_empty(rest) && (int8_t)rest.end[-1] > 0 &&
           (*rest.start == '#' || (allows_words && is_letter(*rest.start) && span_size(rest) < 32 &&
                                   find_any(rest, ".:|\xe3\xef") == span_size(rest)));
}

/* Parses the lines that most feeds consist of, without trying every syntax: an indicator alone, a
 * checksum, a domain and its label, or a hosts line with one name. */
static bool parse_common_line(const feed_format *format, span line, parsed_indicator *indicator,
                              span *label) {
    *label = (span){};
    if (format->kind == RIDDLE_KIND_DIGEST)
        return riddle_parse_digest(line, &indicator->key, indicator->buffer) ||
               (!is_empty(line) && digit_value(*line.start) < 16 &&
                riddle_parse_checksum_line(trim_padding(line), indicator, label));
    bool has_domains = kind_has_type(format->kind, RIDDLE_DOMAIN);
    span rest = line;
    bool is_hosts = has_domains &&
                    (consume_prefix(&rest, "0.0.0.0") || consume_prefix(&rest, "127.0.0.1")) &&
                    !is_empty(rest) && is_blank(*rest.start);
    if (!is_hosts && !format->is_adblock && parse_plain_indicator(format->kind, line, indicator))
        return true;
    if (!has_domains)
        return false;
    rest = is_hosts ? rest : line;
    span word = consume_word(&rest);
    if (is_hosts ? starts_with(word, "localhost") : format->is_adblock)
        return false;
    if (!is_empty(rest)) {
        if (!is_plain_label(rest, !is_hosts))
            return false;
        *label = riddle_get_label(rest);
    }
    return parse_bare_indicator(RIDDLE_KIND_DOMAIN, word, indicator);
}

static parse_outcome parse_written_value(feed_parser *parser, span value, span label) {
    const feed_format *format = parser->format;
    if (format->kind == RIDDLE_KIND_DNA)
        return riddle_parse_sequence(parser, value, label);
    parsed_indicator entry;
    return (format->is_exact || riddle_require_utf8(parser, value)) &&
                   parse_bare_indicator(format->kind, value, &entry)
               ? riddle_emit_entry(parser, &entry.key, label)
               : OUTCOME_INVALID;
}

/* A glob or a passage is the whole line. A sequence may have a label after it. */
static parse_outcome parse_written_line(feed_parser *parser, span line) {
    const feed_format *format = parser->format;
    span trimmed = trim_padding(line);
    bool has_comments = format->kind != RIDDLE_KIND_PASSAGE && !format->is_exact;
    if (is_empty(trimmed) ||
        (has_comments && (span_equals_nocase(trimmed, "#") || starts_with(trimmed, "# "))))
        return OUTCOME_IGNORED;
    if (format->kind != RIDDLE_KIND_DNA)
        return parse_written_value(parser, format->is_exact ? line : trimmed, (span){});
    span bases = consume_until(&trimmed, " \t,;");
    return parse_written_value(parser, bases, riddle_get_label(trimmed));
}

/* NAME <ADDRESS>, as mail programs export it. */
static bool parse_mailbox(span line, parsed_indicator *address, span *name) {
    const uint8_t *bracket =
        consume_suffix(&line, ">") ? memrchr(line.start, '<', span_size(line)) : nullptr;
    if (!bracket)
        return false;
    *name = strip_quotes(trim_blanks((span){line.start, bracket}));
    return parse_bare_indicator(RIDDLE_KIND_EMAIL, (span){bracket + 1, line.end}, address) &&
           find_byte(*name, '<') == name->end;
}

parse_outcome riddle_parse_typed_line(feed_parser *parser, span line) {
    riddle_kind kind = parser->format->kind;
    if (is_stored_as_written(kind))
        return parse_written_line(parser, line);
    bool has_domains = kind_has_type(kind, RIDDLE_DOMAIN);
    if (has_domains && starts_with(line, "||"))
        return riddle_parse_adblock_line(parser, trim_padding(line));
    parsed_indicator indicator;
    span label;
    if (parse_common_line(parser->format, line, &indicator, &label))
        return riddle_emit_entry(parser, &indicator.key, label);
    line = trim_padding(line);
    /* A line of dashes underlines a heading. */
    if (is_comment(line) || (starts_with(line, "---") && is_empty(skip_any(line, "- "))))
        return OUTCOME_IGNORED;
    parse_outcome outcome =
        kind_has_type(kind, RIDDLE_MD5) ? parse_digest_line(parser, line) : OUTCOME_OTHER_SYNTAX;
    if (outcome == OUTCOME_OTHER_SYNTAX && has_domains)
        outcome = parse_domain_rule(parser, line);
    uint8_t *buffer = reserve_scratch(parser, &parser->refanged, span_size(line));
    if (outcome != OUTCOME_OTHER_SYNTAX || !buffer)
        return buffer ? outcome : OUTCOME_INVALID;
    span plain = riddle_refang(buffer, line);
    if ((outcome = riddle_parse_hosts_line(parser, plain)) != OUTCOME_OTHER_SYNTAX)
        return outcome;
    if (has_domains && riddle_is_zone_record(plain))
        return riddle_parse_zone_line(parser, &(zone_state){}, plain);
    if ((outcome = riddle_parse_spaced_url_line(parser, plain)) != OUTCOME_OTHER_SYNTAX ||
        (outcome = riddle_parse_indicator_list(parser, plain)) != OUTCOME_OTHER_SYNTAX)
        return outcome;
    if ((kind_has_type(kind, RIDDLE_IPV4) && riddle_parse_named_range(plain, &indicator, &label)) ||
        (kind_has_type(kind, RIDDLE_EMAIL) && parse_mailbox(plain, &indicator, &label)))
        return riddle_emit_entry(parser, &indicator.key, label);
    return parse_text_line(parser, buffer, line);
}

void riddle_parse_typed_lines(feed_parser *parser, span text) {
    const feed_format *format = parser->format;
    riddle_kind kind = format->kind;
    bool has_names = !format->is_adblock && (kind_has_type(kind, RIDDLE_DOMAIN) ||
                                             kind == RIDDLE_KIND_URL || kind == RIDDLE_KIND_EMAIL);
    find_normal_key_fn *find_normal_key = DISPATCH_KERNEL(format->kernel, riddle_find_normal_key);
    line_splitter splitter;
    init_line_splitter(&splitter, span_to_bytes(text), LINE_ENDS_ANY, format->kernel);
    list_key key = {};
    for (riddle_bytes bytes; !has_failed(parser) && get_next_line(&splitter, &bytes);) {
        span line = span_from_bytes(bytes);
        parser->line_number++;
        bool is_normal = has_names && text.end - line.end >= NORMAL_KEY_PADDING &&
                         (key.type = find_normal_key(line, &key.bytes)) != RIDDLE_TEXT &&
                         kind_has_type(kind, key.type);
        record_outcome(parser,
                       is_normal ? riddle_emit_entry(parser, &key, (span){})
                                 : riddle_parse_typed_line(parser, line),
                       line);
    }
}

parse_outcome riddle_parse_value(feed_parser *parser, span value, span label) {
    riddle_kind kind = parser->format->kind;
    if (kind == RIDDLE_KIND_TEXT)
        return riddle_emit_text(parser, value, label);
    if (is_stored_as_written(kind))
        return parse_written_value(parser, value, label);
    parsed_indicator indicator;
    if (parse_plain_indicator(kind, value, &indicator))
        return riddle_emit_entry(parser, &indicator.key, label);
    uint8_t *buffer = reserve_scratch(parser, &parser->refanged, span_size(value));
    if (!buffer)
        return OUTCOME_INVALID;
    value = trim_padding(value);
    span plain = riddle_refang(buffer, value);
    parse_outcome outcome = riddle_parse_spaced_url_value(parser, plain, label);
    if (outcome != OUTCOME_OTHER_SYNTAX ||
        (outcome = riddle_parse_indicator_value(parser, plain, label)) != OUTCOME_OTHER_SYNTAX)
        return outcome;
    return kind_has_type(kind, RIDDLE_EMAIL) && parse_mailbox(value, &indicator, &(span){})
               ? riddle_emit_entry(parser, &indicator.key, label)
               : parse_free_text(parser, buffer, value, label);
}

bool riddle_label_needs_comment_mark(riddle_kind kind, span label) {
    if (is_stored_as_written(kind))
        return false;
    parsed_indicator indicator;
    span rest = label, first = riddle_consume_field(&rest);
    if (is_empty(first) || span_size(riddle_get_label(label)) != span_size(label) ||
        riddle_is_local_name(first) || starts_with(rest, ",") ||
        riddle_parse_indicator(kind == RIDDLE_KIND_IP ? RIDDLE_KIND_MIXED : kind, first,
                               &indicator))
        return true;
    /* The label could also continue an address, or make the line a resource record. */
    uint8_t line[128] = "0.0.0.0\t";
    size_t prefix_size = strlen((char *)line),
           size = min_size(span_size(label), sizeof line - prefix_size);
    memcpy(line + prefix_size, label.start, size);
    rest = (span){line + prefix_size, line + prefix_size + size};
    return riddle_is_zone_record((span){line, rest.end}) ||
           (parse_bare_indicator(RIDDLE_KIND_IP, (span){line, rest.start}, &indicator) &&
            riddle_consume_range_end(&rest, &indicator, false) != RANGE_NONE);
}
