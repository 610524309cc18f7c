#include "feed/misp.h"

#include "feed/json_values.h"
#include "feed/stated_types.h"

const char *const riddle_misp_attribute_names[] = {"event", "type", "category", "comment", nullptr};

/* Events, objects and attributes are read with the same keys. The last four nest others. */
enum {
    KEY_TYPE,
    KEY_CATEGORY,
    KEY_COMMENT,
    KEY_VALUE,
    KEY_TO_IDS,
    KEY_DELETED,
    KEY_INFO,
    KEY_RESPONSE,
    KEY_EVENT,
    KEY_ATTRIBUTE,
    KEY_OBJECT,
    KEY_COUNT
};

static const char *const keys[KEY_COUNT + 1] = {"type",   "category",  "comment", "value",
                                                "to_ids", "deleted",   "info",    "response",
                                                "Event",  "Attribute", "Object"};

/* "ip" is only ever a part of a composite type, such as domain|ip. */
static const stated_type_names attribute_types[] = {
    {"domain hostname", STATED_DOMAIN},
    {"ip-dst ip-src ip", STATED_ADDRESS},
    {"md5 sha1 sha256 sha512 x509-fingerprint-md5 x509-fingerprint-sha1 x509-fingerprint-sha256 "
     "imphash authentihash pehash ja3-fingerprint-md5 hassh-md5 hasshserver-md5",
     STATED_DIGEST},
    {"url uri link", STATED_URL},
    {"email email-src email-dst email-reply-to whois-registrant-email", STATED_EMAIL},
    {}};

/* Older exports write booleans as "0" and "1". */
static bool is_true(json_value value) {
    return json_equals(value, "true") || json_equals(value, "1");
}

/* A composite type joins two values with '|', which a file's name may also have. */
static parse_outcome parse_typed_value(feed_parser *parser, span type, span value, span label) {
    if (span_equals_nocase(type, "malware-sample"))
        type = span_from_string("filename|md5");
    stated_type first_type = riddle_find_stated_type(attribute_types, consume_until(&type, "|"));
    const uint8_t *bar = memrchr(value.start, '|', span_size(value));
    if (!consume_prefix(&type, "|") || !bar)
        return riddle_parse_stated_value(parser, first_type, value, label);
    parse_outcome first =
        riddle_parse_stated_value(parser, first_type, (span){value.start, bar}, label);
    parse_outcome second = riddle_parse_stated_value(
        parser, riddle_find_stated_type(attribute_types, type), (span){bar + 1, value.end}, label);
    if (first == OUTCOME_INVALID || second == OUTCOME_INVALID)
        return OUTCOME_INVALID;
    return first == OUTCOME_READ ? first : second;
}

static void parse_attribute(feed_parser *parser, const json_value *members, json_value event_info) {
    parser->attributes.size = 0;
    riddle_append_attribute(parser, riddle_get_json_text(parser, event_info, &parser->label));
    for (size_t key = KEY_TYPE; key <= KEY_COMMENT; key++)
        riddle_append_attribute(parser, riddle_get_json_text(parser, members[key], &parser->label));
    span label = riddle_get_json_text(
        parser, is_empty(event_info.text) ? members[KEY_COMMENT] : event_info, &parser->label);
    span type = riddle_get_json_text(parser, members[KEY_TYPE], &parser->plain_form);
    span value = riddle_get_json_text(parser, members[KEY_VALUE], &parser->unescaped);
    record_outcome(parser, parse_typed_value(parser, type, value, label), members[KEY_VALUE].text);
}

/* Consumes a response, event, object or attribute, or an array of them. An event's "info" may
 * follow its attributes, so those are parsed after the event's end. */
// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
static void visit_value(feed_parser *parser, json_tokenizer *json, json_value event_info,
                        size_t level) {
    enum { MAX_LEVEL = 4 }; /* response, Event, Object, Attribute */
    if (riddle_enter_json(json, JSON_ARRAY)) {
        while (riddle_next_json_element(json))
            visit_value(parser, json, event_info, level);
        return;
    }
    if (!riddle_enter_json(json, JSON_OBJECT)) {
        riddle_read_json_value(json);
        return;
    }
    json_value members[KEY_COUNT] = {};
    read_json_members(json, keys, members);
    if (json->failure || is_true(members[KEY_DELETED]))
        return;
    if (members[KEY_INFO].type == JSON_STRING)
        event_info = members[KEY_INFO];
    if (is_true(members[KEY_TO_IDS]) && is_json_text(members[KEY_VALUE]))
        parse_attribute(parser, members, event_info);
    for (size_t key = KEY_RESPONSE; key < KEY_COUNT && level < MAX_LEVEL; key++)
        if (members[key].type == JSON_OBJECT || members[key].type == JSON_ARRAY)
            visit_value(parser, &(json_tokenizer){.remaining = members[key].text}, event_info,
                        level + 1);
}

void riddle_parse_misp_events(feed_parser *parser) {
    json_tokenizer json = {.remaining = parser->document};
    while (riddle_has_json_value(&json))
        visit_value(parser, &json, (json_value){}, 0);
    riddle_check_json(parser, &json);
}
