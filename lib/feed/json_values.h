/* What the JSON feed formats share: decoding values, and reporting malformed text. */
#ifndef RIDDLE_FEED_JSON_VALUES_H
#define RIDDLE_FEED_JSON_VALUES_H

#include "feed/parser.h"
#include "record/json_tokenizer.h"

static inline bool is_json_text(json_value value) {
    return value.type == JSON_STRING || value.type == JSON_NUMBER || value.type == JSON_BOOLEAN;
}

/* Returns a string, number or boolean as text of one line, in the document or in `scratch`. Any
 * other value gives an empty span. */
span riddle_get_json_text(feed_parser *parser, json_value value, riddle_array *scratch);

/* If `key` is `keys[i]`, sets `values[i]`. `keys` ends in nullptr. */
ALWAYS_INLINE void store_json_member(const char *const *keys, json_value *values, json_value key,
                                     json_value value) {
#pragma GCC unroll 16 /* so that each key is a constant */
    for (size_t i = 0; keys[i]; i++)
        if (json_equals(key, keys[i]))
            values[i] = value;
}

/* Reads the rest of an object that was entered, and stores its members in the same way. */
ALWAYS_INLINE void read_json_members(json_tokenizer *json, const char *const *keys,
                                     json_value *values) {
    for (json_value key; riddle_next_json_member(json, &key);)
        store_json_member(keys, values, key, riddle_read_json_value(json));
}

/* Fails the parser, with the line of the cause, if the tokenizer has failed. */
void riddle_check_json(feed_parser *parser, const json_tokenizer *json);

#endif
