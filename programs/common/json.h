/* Writes JSON Lines directly into a buffer. A library that builds a tree for each object would
 * take several times as long as the search. */
#ifndef RIDDLE_COMMON_JSON_H
#define RIDDLE_COMMON_JSON_H

#include "common/buffer.h"
#include "riddle/base.h"

/* The short writers are inline, since their keys are constants. A key must need no escaping, and is
 * nullptr within an array. */

ALWAYS_INLINE void json_begin_object(buffer *out) {
    buffer_append_byte(out, '{');
}

ALWAYS_INLINE void json_end_object(buffer *out) {
    buffer_append_text(out, "}\n");
}

ALWAYS_INLINE void json_start_member(buffer *out, const char *key) {
    uint8_t last = buffer_data(out)[out->size - 1];
    if (last != '{' && last != '[')
        buffer_append_byte(out, ',');
    if (key) {
        buffer_append_byte(out, '"');
        buffer_append_text(out, key);
    }
}

/* Writes `literal` unescaped: "null", or "{" or "[", which the caller then closes. */
ALWAYS_INLINE void json_write_literal(buffer *out, const char *key, const char *literal) {
    json_start_member(out, key);
    buffer_append_text(out, key ? "\":" : "");
    buffer_append_text(out, literal);
}

ALWAYS_INLINE void json_write_bool(buffer *out, const char *key, bool value) {
    if (value)
        json_write_literal(out, key, "true");
    else
        json_write_literal(out, key, "false");
}

void json_write_number(buffer *out, const char *key, uint64_t value);
void json_write_real(buffer *out, const char *key, double value);

/* Ends a key whose text was just written, and writes its value. */
void json_write_value_after_key(buffer *out, riddle_bytes value);

/* A value that is not UTF-8 goes in base64, under `key` plus "_base64". */
ALWAYS_INLINE void json_write_bytes(buffer *out, const char *key, riddle_bytes value) {
    json_start_member(out, key);
    json_write_value_after_key(out, value);
}

ALWAYS_INLINE void json_write_string(buffer *out, const char *key, const char *value) {
    json_write_bytes(out, key, (riddle_bytes){value, strlen(value)});
}

#endif
