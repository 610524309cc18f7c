#include "feed/unbound.h"

#include "feed/fields.h"
#include "feed/indicator.h"

parse_outcome riddle_parse_unbound_line(feed_parser *parser, span line) {
    bool is_zone = consume_prefix(&line, "local-zone:");
    if (!is_zone && !consume_prefix(&line, "local-data:"))
        return OUTCOME_IGNORED;
    line = skip_any(line, " \t\"'");
    span name = consume_until(&line, " \t\"'");
    line = skip_any(line, " \t\"'");
    span type = consume_until(&line, " \t#");
    consume_until(&line, "#");
    parsed_indicator domain;
    if (is_zone ? !riddle_parse_rule_domain(parser->format->kind, name, &domain)
                : !parse_bare_indicator(parser->format->kind, name, &domain))
        return OUTCOME_INVALID;
    if (is_zone && riddle_is_any_word(type, "transparent typetransparent always_transparent"))
        return riddle_emit_exception(parser, &domain.key, ITEM_EXCEPTION);
    if (is_zone && riddle_is_any_word(type, "nodefault noview block_a"))
        return OUTCOME_UNSUPPORTED;
    return riddle_emit_entry(parser, &domain.key, riddle_get_label(line));
}
