#include "feed/json_detection.h"

#include "record/json_tokenizer.h"

bool riddle_starts_as_json(span sample) {
    json_tokenizer json = {.remaining = sample};
    bool is_object = riddle_enter_json(&json, JSON_OBJECT);
    if (!is_object && !riddle_enter_json(&json, JSON_ARRAY))
        return false;
    if (!riddle_has_json_value(&json))
        return true;
    uint8_t next = *json.remaining.start;
    if (next == (is_object ? '}' : ']')) {
        json.remaining.start++;
        return !riddle_has_json_value(&json) || *json.remaining.start == '{';
    }
    return next == '"' || (!is_object && next == '{');
}

bool riddle_is_json_lines(span sample) {
    sample = skip_any(sample, " \t\r\n");
    json_tokenizer json = {.remaining = consume_line(&sample)};
    return riddle_read_json_value(&json).type == JSON_OBJECT && !riddle_has_json_value(&json) &&
           riddle_starts_as_json(sample);
}

/* STIX identifiers are TYPE--UUID. */
static bool is_stix_id(json_value value) {
    return value.type == JSON_STRING && contains_text(value.text, "--") &&
           is_letter(*value.text.start);
}

/* Looks at the first object in the next value, and into the containers that `level` allows. */
// NOLINTNEXTLINE(misc-no-recursion): at most 2 deep
static feed_syntax detect_in_value(json_tokenizer json, int level) {
    if (riddle_enter_json(&json, JSON_ARRAY) && !riddle_next_json_element(&json))
        return SYNTAX_JSON;
    if (!riddle_enter_json(&json, JSON_OBJECT))
        return SYNTAX_JSON;
    bool has_stix_id = false, has_type = false;
    for (json_value key; riddle_next_json_member(&json, &key);) {
        if (json_equals(key, "Event") || json_equals(key, "Attribute"))
            if (riddle_enter_json(&(json_tokenizer){.remaining = json.remaining},
                                  json_equals(key, "Event") ? JSON_OBJECT : JSON_ARRAY))
                return SYNTAX_MISP_EVENTS;
        if (level == 0 && (json_equals(key, "objects") || json_equals(key, "response"))) {
            feed_syntax syntax = detect_in_value(json, level + 1);
            if (syntax != SYNTAX_JSON)
                return syntax;
        }
        if (json.depth == 1 && level == 0 &&
            (json_equals(key, "list") || json_equals(key, "matching_attributes")))
            return SYNTAX_MISP_WARNINGLIST;
        json_value value = riddle_read_json_value(&json);
        has_stix_id |= json_equals(key, "id") && is_stix_id(value);
        has_type |= json_equals(key, "type") && value.type == JSON_STRING;
        if ((has_stix_id && has_type) ||
            (json_equals(key, "type") &&
             (json_equals(value, "bundle") || (level && json_equals(value, "indicator")))))
            return SYNTAX_STIX;
    }
    return SYNTAX_JSON;
}

feed_syntax riddle_detect_json_feed(span sample) {
    return detect_in_value((json_tokenizer){.remaining = sample}, 0);
}
