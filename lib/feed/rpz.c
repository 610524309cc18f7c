#include "feed/rpz.h"

#include <stdio.h>

#include "feed/fields.h"
#include "feed/indicator.h"
#include "feed/rules.h"
#include "record/padding.h"

typedef struct {
    span owner; /* empty if the record repeats the previous owner */
    span type, data;
    bool has_class;
} zone_record;

static bool is_record_type(span word) {
    return riddle_is_any_word(word, "cname a aaaa soa ns txt mx dname rrsig nsec nsec3 nsec3param "
                                    "dnskey tsig zonemd");
}

/* 300, 1h or 1w2d */
static bool is_ttl(span word) {
    return !is_empty(word) && is_digit(*word.start) &&
           is_empty(skip_any(word, "0123456789smhdwSMHDW"));
}

/* [OWNER] [TTL] [CLASS] TYPE DATA, with the TTL and the class in either order. */
static bool split_record(span line, zone_record *record) {
    span rest = line, word = consume_word(&rest);
    bool has_owner = word.start == line.start ||
                     !(is_ttl(word) || span_equals_nocase(word, "in") || is_record_type(word));
    *record = (zone_record){.owner = has_owner ? word : (span){word.start, word.start}};
    for (word = has_owner ? consume_word(&rest) : word;; word = consume_word(&rest)) {
        if (span_equals_nocase(word, "in") || span_equals_nocase(word, "any"))
            record->has_class = true;
        else if (!is_ttl(word))
            break;
    }
    record->type = word;
    record->data = trim_blanks(rest);
    return is_record_type(word) && !is_empty(record->data);
}

bool riddle_is_zone_header(span line) {
    zone_record record;
    return starts_with(line, "$ORIGIN ") || starts_with(line, "$ORIGIN\t") ||
           starts_with(line, "$TTL ") || starts_with(line, "$TTL\t") ||
           (split_record(line, &record) && span_equals_nocase(record.type, "soa") &&
            (record.has_class || starts_with(line, "@") || contains_text(record.data, ". ")));
}

bool riddle_is_zone_record(span line) {
    /* Every labelled line of a feed gets here, and few have a class or CNAME after their entry. */
    span rest = line;
    consume_word(&rest);
    rest = skip_any(rest, " \t");
    if (!is_empty(rest) && is_digit(*rest.start))
        consume_word(&rest);
    rest = skip_any(rest, " \t");
    if (!starts_with(rest, "in") && !starts_with(rest, "cname"))
        return false;
    zone_record record;
    return split_record(line, &record) &&
           (span_equals_nocase(record.type, "cname") ||
            (record.has_class && riddle_parse_address(consume_word(&record.data)).size));
}

static span get_name_text(const zone_name *name) {
    return (span){name->text, name->text + name->size};
}

/* Makes `name` absolute. A name that is too long for a domain is truncated, and still too long. */
static zone_name resolve_name(const zone_state *zone, span name) {
    if (span_equals_nocase(name, "@"))
        return zone->origin;
    bool is_absolute = consume_suffix(&name, ".");
    zone_name result;
    result.size = min_size(span_size(name), DOMAIN_BUFFER_SIZE);
    for (size_t i = 0; i < result.size; i++)
        result.text[i] = to_lower(name.start[i]);
    if (!is_absolute && zone->origin.size) {
        result.text[result.size++] = '.';
        size_t size = min_size(zone->origin.size, DOMAIN_BUFFER_SIZE - 1);
        memcpy(result.text + result.size, zone->origin.text, size);
        result.size += size;
    }
    return result;
}

/* Returns the current owner without the apex. A name outside the zone is taken as it is. */
static span get_trigger(const zone_state *zone) {
    span owner = get_name_text(&zone->owner);
    size_t apex_size = zone->apex.size;
    if (!apex_size || span_size(owner) < apex_size ||
        memcmp(owner.end - apex_size, zone->apex.text, apex_size) != 0)
        return owner;
    span trigger = {owner.start, owner.end - apex_size};
    return is_empty(trigger) || consume_suffix(&trigger, ".") ? trigger : owner;
}

/* PREFIX.B4.B3.B2.B1 for IPv4; PREFIX.W8. ... .W1 for IPv6, where "zz" stands for "::". */
static bool parse_address_trigger(span trigger, parsed_indicator *indicator) {
    long prefix_length = consume_number(&trigger, 3);
    char text[RANGE_TEXT_CAPACITY], *output = text;
    if (prefix_length < 0 || !starts_with(trigger, ".") || span_size(trigger) > 48)
        return false;
    span quad = {trigger.start + 1, trigger.end};
    char separator = consume_ipv4(&quad, &(uint32_t){}) && is_empty(quad) ? '.' : ':';
    while (!is_empty(trigger)) {
        const uint8_t *dot = memrchr(trigger.start, '.', span_size(trigger));
        span label = {dot + 1, trigger.end};
        trigger.end = dot;
        if (!span_equals_nocase(label, "zz"))
            output = mempcpy(output, label.start, span_size(label));
        else if (output == text || is_empty(trigger))
            output = stpcpy(output, output == text && is_empty(trigger) ? "::" : ":");
        if (!is_empty(trigger))
            *output++ = separator;
    }
    snprintf(output, sizeof "/999", "/%u", (unsigned)prefix_length % 1000);
    return parse_bare_indicator(RIDDLE_KIND_IP, span_from_string(text), indicator);
}

static parse_outcome parse_rule(feed_parser *parser, span trigger, const zone_record *record,
                                span label) {
    uint32_t flags = RULE_ZONE;
    if (span_equals_nocase(record->type, "cname")) {
        span target = consume_word(&(span){record->data.start, record->data.end});
        consume_suffix(&target, ".");
        /* Before "rpz-passthru" existed, a name was allowed by a CNAME to itself. */
        bool is_own_name = span_size(target) == span_size(trigger);
        for (size_t i = 0; is_own_name && i < span_size(target); i++)
            is_own_name = to_lower(target.start[i]) == trigger.start[i];
        if (is_own_name || span_equals_nocase(target, "rpz-passthru"))
            flags |= RULE_EXCEPTION;
        else if (span_equals_nocase(target, "rpz-tcp-only"))
            return OUTCOME_UNSUPPORTED;
    }
    if (consume_suffix(&trigger, ".rpz-nsdname") || consume_suffix(&trigger, ".rpz-nsip") ||
        consume_suffix(&trigger, ".rpz-client-ip"))
        return OUTCOME_UNSUPPORTED;
    parsed_indicator indicator;
    if (consume_suffix(&trigger, ".rpz-ip")
            ? !parse_address_trigger(trigger, &indicator)
            : !parse_bare_indicator(RIDDLE_KIND_DOMAIN, trigger, &indicator))
        return OUTCOME_INVALID;
    if (indicator.key.type == RIDDLE_DOMAIN && !starts_with(trigger, "="))
        narrow_domain_key(&indicator.key,
                          starts_with(trigger, "*.") ? SUBDOMAINS_ONLY : DOMAIN_ONLY,
                          indicator.buffer);
    return kind_has_type(parser->format->kind, indicator.key.type)
               ? riddle_defer_rule(parser, &indicator.key, label, flags)
               : OUTCOME_UNSUPPORTED;
}

/* Consumes the line up to its comment, and tracks the parentheses that continue a record. */
static span consume_content(zone_state *zone, span *line) {
    span content = {line->start, line->start};
    for (bool is_quoted = false;; line->start++) {
        consume_until(line, "\";()");
        content.end = line->start;
        if (is_empty(*line) || (*line->start == ';' && !is_quoted))
            return content;
        if (*line->start == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            zone->is_in_parentheses = *line->start == '(';
    }
}

parse_outcome riddle_parse_zone_line(feed_parser *parser, zone_state *zone, span line) {
    if (is_comment(trim_padding(line)))
        return OUTCOME_IGNORED;
    bool is_continuation = zone->is_in_parentheses;
    span content = consume_content(zone, &line);
    if (is_continuation || starts_with(content, "$TTL"))
        return OUTCOME_IGNORED;
    if (consume_prefix(&content, "$ORIGIN")) {
        span name = consume_word(&content);
        zone->origin = resolve_name(zone, name);
        if (!zone->apex.size && consume_suffix(&name, "."))
            zone->apex = zone->origin;
        return OUTCOME_IGNORED;
    }
    zone_record record;
    if (!split_record(content, &record))
        return OUTCOME_INVALID;
    if (!is_empty(record.owner))
        zone->owner = resolve_name(zone, record.owner);
    if (span_equals_nocase(record.type, "soa") && zone->owner.size) {
        zone->apex = zone->owner;
        /* Until an $ORIGIN, names are relative to the zone, and get_trigger keeps them whole. */
        return OUTCOME_IGNORED;
    }
    span trigger = get_trigger(zone);
    if (is_empty(trigger) || !riddle_is_any_word(record.type, "cname a aaaa txt mx dname"))
        return OUTCOME_IGNORED;
    return parse_rule(parser, trigger, &record, riddle_get_label(line));
}
