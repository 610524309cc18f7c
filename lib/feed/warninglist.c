#include "feed/warninglist.h"

#include "feed/indicator.h"
#include "feed/json_values.h"
#include "feed/stated_types.h"
#include "feed/text_entry.h"
#include "record/padding.h"

enum { KEY_NAME, KEY_TYPE, KEY_LIST, KEY_MATCHING_ATTRIBUTES, KEY_COUNT };

static const char *const keys[KEY_COUNT + 1] = {"name", "type", "list", "matching_attributes"};

typedef enum {
    MATCH_STRING,
    MATCH_SUBSTRING,
    MATCH_HOSTNAME,
    MATCH_CIDR,
    MATCH_TYPE_COUNT
} match_type;

static const char *const match_type_names[] = {"string", "substring", "hostname", "cidr"};

static parse_outcome parse_list_value(feed_parser *parser, match_type type, span value,
                                      span label) {
    const feed_format *format = parser->format;
    if (type == MATCH_CIDR)
        return riddle_parse_stated_value(parser, STATED_ADDRESS, value, label);
    parsed_indicator indicator;
    if (type == MATCH_HOSTNAME)
        return riddle_parse_rule_domain(format->kind, value, &indicator)
                   ? riddle_emit_entry(parser, &indicator.key, label)
                   : OUTCOME_INVALID;
    if (type == MATCH_STRING && parse_bare_indicator(format->kind, value, &indicator)) {
        if (indicator.key.type == RIDDLE_DOMAIN && !is_one_of(*value.start, "*.="))
            narrow_domain_key(&indicator.key, DOMAIN_ONLY, indicator.buffer);
        /* A URL exception would also suppress subdomains and subpaths. A text exception suppresses
         * only the matches that lie within it. */
        if (!format->options->is_allowlist || indicator.key.type != RIDDLE_URL)
            return riddle_emit_entry(parser, &indicator.key, label);
    }
    /* MISP suppresses the values that contain a substring. For a name, these entries cover the
     * usual ones: its subdomains, and their URLs. */
    static const riddle_kind host_kinds[] = {RIDDLE_KIND_DOMAIN, RIDDLE_KIND_URL};
    if (type == MATCH_SUBSTRING && format->options->is_allowlist &&
        format->kind == RIDDLE_KIND_MIXED)
        for (size_t i = 0; i < COUNT_OF(host_kinds); i++)
            if (parse_bare_indicator(host_kinds[i], value, &indicator))
                riddle_emit_entry(parser, &indicator.key, label);
    return kind_has_type(format->kind, RIDDLE_TEXT) && !is_empty(value)
               ? riddle_emit_text(parser, value, label)
               : OUTCOME_UNSUPPORTED;
}

static void parse_list(feed_parser *parser, const json_value *members) {
    match_type type = 0;
    while (members[KEY_TYPE].type != JSON_NONE && type < MATCH_TYPE_COUNT &&
           !json_equals(members[KEY_TYPE], match_type_names[type]))
        type++;
    if (members[KEY_LIST].type != JSON_ARRAY ||
        (members[KEY_TYPE].type == JSON_NONE && members[KEY_MATCHING_ATTRIBUTES].type == JSON_NONE))
        riddle_fail_parser(
            parser, RIDDLE_ERROR_FORMAT, RIDDLE_FEED_NEEDS_COLUMN,
            "the list is JSON, but no MISP warninglist: \"list\" or \"type\" is missing");
    else if (type == MATCH_TYPE_COUNT)
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0,
                           "a warninglist of type \"%s\" is not supported; the types are string, "
                           "substring, hostname and cidr",
                           riddle_make_excerpt(members[KEY_TYPE].text).text);
    span label = riddle_get_json_text(parser, members[KEY_NAME], &parser->label);
    json_tokenizer json = {.remaining = members[KEY_LIST].text};
    if (has_failed(parser) || !riddle_enter_json(&json, JSON_ARRAY))
        return;
    while (riddle_next_json_element(&json)) {
        json_value element = riddle_read_json_value(&json);
        span value = trim_padding(riddle_get_json_text(parser, element, &parser->unescaped));
        record_outcome(parser, parse_list_value(parser, type, value, label), element.text);
    }
}

void riddle_parse_warninglist(feed_parser *parser) {
    json_tokenizer json = {.remaining = parser->document};
    while (!has_failed(parser) && riddle_has_json_value(&json)) {
        json_value members[KEY_COUNT] = {};
        if (riddle_enter_json(&json, JSON_OBJECT))
            read_json_members(&json, keys, members);
        else
            riddle_read_json_value(&json);
        riddle_check_json(parser, &json);
        parse_list(parser, members);
    }
}
