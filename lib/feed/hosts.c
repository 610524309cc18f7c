#include "feed/hosts.h"

#include "feed/fields.h"
#include "feed/indicator.h"

bool riddle_is_sink_address(address_range address) {
    if (address.size == IPV4_SIZE)
        return address.first == 0 || address.first >> 24 == 127 || address.first == UINT32_MAX;
    return address.size && (address.first <= 1 || address.first >> 121 == 0x7f);
}

bool riddle_is_local_name(span name) {
    return span_equals_nocase(name, "localhost") ||
           span_equals_nocase(name, "localhost.localdomain") || span_equals_nocase(name, "local") ||
           span_equals_nocase(name, "broadcasthost") ||
           riddle_is_sink_address(riddle_parse_address(name)) ||
           (starts_with(name, "ip6-") && find_byte(name, '.') == name.end);
}

bool riddle_consume_hosts_address(riddle_kind kind, span *line) {
    span rest = *line, first = consume_until(&rest, " \t");
    if (is_empty(rest) || is_empty(first) ||
        (!is_digit(*first.start) && find_any(first, ":") == span_size(first)))
        return false;
    address_range address = riddle_parse_range(first);
    if (!address.size || address.first != address.last ||
        (kind != RIDDLE_KIND_DOMAIN && !riddle_is_sink_address(address)))
        return false;
    span after_name = rest, name = riddle_consume_field(&after_name);
    parsed_indicator indicator;
    if (is_empty(name) || (kind != RIDDLE_KIND_DOMAIN && !riddle_is_local_name(name) &&
                           !parse_bare_indicator(RIDDLE_KIND_MIXED, name, &indicator)))
        return false;
    *line = rest;
    return true;
}

parse_outcome riddle_parse_hosts_line(feed_parser *parser, span line) {
    riddle_kind kind = parser->format->kind;
    if (!riddle_consume_hosts_address(kind, &line))
        return OUTCOME_OTHER_SYNTAX;
    span comment = line;
    while (!is_empty(riddle_consume_field(&comment)))
        ;
    span label = riddle_get_label(comment);
    parse_outcome outcome = OUTCOME_IGNORED;
    bool has_invalid_name = false;
    for (span name; !is_empty(name = riddle_consume_field(&line));) {
        parsed_indicator indicator;
        if (riddle_is_local_name(name))
            continue;
        if (parse_bare_indicator(kind, name, &indicator))
            outcome = riddle_emit_entry(parser, &indicator.key, label);
        else
            has_invalid_name = true;
    }
    return has_invalid_name ? OUTCOME_INVALID : outcome;
}
