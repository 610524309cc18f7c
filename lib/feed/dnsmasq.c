#include "feed/dnsmasq.h"

#include "feed/fields.h"
#include "feed/hosts.h"
#include "feed/indicator.h"

parse_outcome riddle_parse_dnsmasq_rule(feed_parser *parser, span line) {
    span names = consume_word(&line), label = riddle_get_label(line);
    span target = {(const uint8_t *)memrchr(names.start, '/', span_size(names)) + 1, names.end};
    /* A rule that forwards its domains to a real server allows them. */
    bool is_exception = !starts_with(names, "address") && !is_empty(target) &&
                        !riddle_is_sink_address(riddle_parse_address(target));
    names.start = find_byte(names, '/') + 1;
    parse_outcome outcome = OUTCOME_INVALID;
    bool has_invalid_name = false;
    for (span name; name = consume_until(&names, "/"), consume_prefix(&names, "/");) {
        parsed_indicator domain;
        if (!riddle_parse_rule_domain(parser->format->kind, name, &domain))
            has_invalid_name = true;
        else if (is_exception)
            outcome = riddle_emit_exception(parser, &domain.key, ITEM_EXCEPTION);
        else
            outcome = riddle_emit_entry(parser, &domain.key, label);
    }
    return has_invalid_name ? OUTCOME_INVALID : outcome;
}
