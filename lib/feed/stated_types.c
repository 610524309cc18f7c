#include "feed/stated_types.h"

#include "feed/defang.h"
#include "feed/fields.h"
#include "feed/indicator.h"
#include "record/padding.h"

stated_type riddle_find_stated_type(const stated_type_names *table, span name) {
    while (table->names && !riddle_is_any_word(name, table->names))
        table++;
    return table->type;
}

static bool parse_as_type(stated_type type, span value, parsed_indicator *indicator) {
    switch (type) {
    case STATED_DOMAIN:
    case STATED_HOST:
        /* Feeds do put addresses where they say domain, and such a value has only one meaning. */
        return riddle_parse_indicator(RIDDLE_KIND_DOMAIN, value, indicator) ||
               parse_bare_indicator(RIDDLE_KIND_IP, value, indicator);
    case STATED_ADDRESS:
        return parse_bare_indicator(RIDDLE_KIND_IP, value, indicator);
    case STATED_DIGEST:
        return riddle_parse_indicator(RIDDLE_KIND_DIGEST, value, indicator);
    case STATED_URL:
        return riddle_parse_spaced_url(RIDDLE_KIND_URL, value, &indicator->key, indicator->buffer);
    case STATED_EMAIL:
        return riddle_parse_indicator(RIDDLE_KIND_EMAIL, value, indicator);
    default:
        return false;
    }
}

parse_outcome riddle_parse_stated_value(feed_parser *parser, stated_type type, span value,
                                        span label) {
    if (type == STATED_OTHER)
        return OUTCOME_UNSUPPORTED;
    uint8_t *buffer = reserve_scratch(parser, &parser->refanged, span_size(value));
    parsed_indicator indicator;
    if (!buffer ||
        !parse_as_type(type, riddle_refang_text(buffer, trim_padding(value)), &indicator))
        return OUTCOME_INVALID;
    return kind_has_type(parser->format->kind, indicator.key.type)
               ? riddle_emit_entry(parser, &indicator.key, label)
               : OUTCOME_UNSUPPORTED;
}
