/* A relationship may name an indicator before or after it, so one pass collects the objects, and a
 * second, over the collected indicators alone, emits them. */
#include "feed/stix.h"

#include <time.h>

#include "feed/json_values.h"
#include "feed/stix_pattern.h"
#include "riddle/map.h"

const char *const riddle_stix_attribute_names[] = {"name", "indicates", nullptr};

typedef struct {
    span id;
    json_value pattern, name;
    const char *skip_reason;
} stix_indicator;

typedef struct {
    span source_id, target_id;
} stix_relationship;

typedef struct {
    feed_parser *parser;
    char now[sizeof "2000-01-01T00:00:00"];
    riddle_array indicators, relationships; /* of those structs */
    riddle_array names;                     /* of json_value */
    /* For the ID of a named object, or of an indicator of one: 1 + the index in `names`. For that
     * of a revoked indicator: REVOKED. */
    riddle_map *ids;
} stix_bundle;

static constexpr uint64_t REVOKED = UINT64_MAX;

enum {
    KEY_TYPE,
    KEY_ID,
    KEY_NAME,
    KEY_PATTERN,
    KEY_PATTERN_TYPE,
    KEY_REVOKED,
    KEY_VALID_UNTIL,
    KEY_RELATIONSHIP_TYPE,
    KEY_SOURCE,
    KEY_TARGET,
    KEY_COUNT
};

static const char *const keys[KEY_COUNT + 1] = {
    "type",         "id",        "name",        "pattern",
    "pattern_type", "revoked",   "valid_until", "relationship_type",
    "source_ref",   "target_ref"};

/* Keeps an ID's first value, except that REVOKED replaces any. */
static bool set_id_value(stix_bundle *bundle, span id, uint64_t value) {
    if (is_empty(id))
        return true;
    uint64_t *stored = riddle_map_find_or_insert_bytes(bundle->ids, span_to_bytes(id), nullptr);
    if (stored && (!*stored || value == REVOKED))
        *stored = value;
    return stored;
}

static uint64_t get_id_value(const stix_bundle *bundle, span id) {
    const uint64_t *stored =
        is_empty(id) ? nullptr : riddle_map_find_bytes(bundle->ids, span_to_bytes(id));
    return stored ? *stored : 0;
}

static const char *get_skip_reason(const stix_bundle *bundle, const json_value *members) {
    if (json_equals(members[KEY_REVOKED], "true"))
        return "revoked";
    /* STIX timestamps are in UTC and of fixed width, so they sort as text. */
    span valid_until = members[KEY_VALID_UNTIL].text;
    if (span_size(valid_until) >= sizeof bundle->now - 1 &&
        memcmp(valid_until.start, bundle->now, sizeof bundle->now - 1) <= 0)
        return "expired";
    bool is_stix_pattern = members[KEY_PATTERN_TYPE].type != JSON_STRING ||
                           json_equals(members[KEY_PATTERN_TYPE], "stix");
    return is_stix_pattern ? nullptr : "not a STIX pattern";
}

/* Returns false if it cannot allocate. */
static bool collect_object(stix_bundle *bundle, const json_value *members) {
    span id = members[KEY_ID].text;
    if (json_equals(members[KEY_TYPE], "indicator")) {
        json_value pattern = members[KEY_PATTERN];
        if (pattern.type != JSON_STRING)
            pattern = members[KEY_TYPE];
        /* Revoking one version of an indicator revokes all of them. */
        return (!json_equals(members[KEY_REVOKED], "true") || set_id_value(bundle, id, REVOKED)) &&
               ARRAY_PUSH(&bundle->indicators, stix_indicator,
                          {id, pattern, members[KEY_NAME], get_skip_reason(bundle, members)});
    }
    if (json_equals(members[KEY_RELATIONSHIP_TYPE], "indicates"))
        return json_equals(members[KEY_REVOKED], "true") ||
               ARRAY_PUSH(&bundle->relationships, stix_relationship,
                          {members[KEY_SOURCE].text, members[KEY_TARGET].text});
    return members[KEY_NAME].type != JSON_STRING ||
           (array_append(&bundle->names, &members[KEY_NAME], sizeof(json_value)) &&
            set_id_value(bundle, id, ARRAY_COUNT(&bundle->names, json_value)));
}

/* Consumes a STIX object, a bundle of them, or an array of either. */
// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
static void collect_objects(stix_bundle *bundle, json_tokenizer *json) {
    if (riddle_enter_json(json, JSON_ARRAY)) {
        while (riddle_next_json_element(json))
            collect_objects(bundle, json);
        return;
    }
    if (!riddle_enter_json(json, JSON_OBJECT)) {
        riddle_read_json_value(json);
        return;
    }
    json_value members[KEY_COUNT] = {};
    for (json_value key; riddle_next_json_member(json, &key);)
        if (json_equals(key, "objects"))
            collect_objects(bundle, json);
        else
            store_json_member(keys, members, key, riddle_read_json_value(json));
    if (!collect_object(bundle, members))
        riddle_check_status(bundle->parser, RIDDLE_ERROR_MEMORY);
}

static void emit_indicator(const stix_bundle *bundle, const stix_indicator *indicator) {
    feed_parser *parser = bundle->parser;
    uint64_t id_value = get_id_value(bundle, indicator->id);
    if (indicator->skip_reason || id_value == REVOKED) {
        riddle_record_skipped(parser, OUTCOME_UNSUPPORTED, indicator->pattern.text,
                              id_value == REVOKED ? "revoked" : indicator->skip_reason);
        return;
    }
    json_value indicated =
        id_value ? ARRAY_ITEMS(&bundle->names, json_value)[id_value - 1] : (json_value){};
    span label = riddle_get_json_text(parser, indicator->name, &parser->label);
    parser->attributes.size = 0;
    riddle_append_attribute(parser, label);
    span indicated_name = riddle_get_json_text(
        parser, indicated, is_empty(label) ? &parser->label : &parser->unescaped);
    riddle_append_attribute(parser, indicated_name);
    span pattern = riddle_get_json_text(parser, indicator->pattern, &parser->unescaped);
    record_outcome(
        parser,
        riddle_parse_stix_pattern(parser, pattern, is_empty(label) ? indicated_name : label),
        indicator->pattern.text);
}

void riddle_parse_stix(feed_parser *parser) {
    stix_bundle bundle = {.parser = parser};
    strftime(bundle.now, sizeof bundle.now, "%FT%T",
             gmtime_r(&(time_t){time(nullptr)}, &(struct tm){}));
    riddle_check_status(parser, riddle_map_new(&bundle.ids, RIDDLE_KEYS_BYTES, nullptr));
    json_tokenizer json = {.remaining = parser->document};
    while (!has_failed(parser) && riddle_has_json_value(&json))
        collect_objects(&bundle, &json);
    riddle_check_json(parser, &json);
    for (size_t i = 0; i < ARRAY_COUNT(&bundle.relationships, stix_relationship); i++) {
        stix_relationship relationship = ARRAY_ITEMS(&bundle.relationships, stix_relationship)[i];
        uint64_t name_number = get_id_value(&bundle, relationship.target_id);
        if (name_number && name_number != REVOKED &&
            !set_id_value(&bundle, relationship.source_id, name_number))
            riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    }
    for (size_t i = 0; i < ARRAY_COUNT(&bundle.indicators, stix_indicator) && !has_failed(parser);
         i++)
        emit_indicator(&bundle, &ARRAY_ITEMS(&bundle.indicators, stix_indicator)[i]);
    array_free(&bundle.indicators);
    array_free(&bundle.relationships);
    array_free(&bundle.names);
    riddle_map_free(bundle.ids);
}
