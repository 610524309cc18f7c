/* A validating pull parser for JSON text in memory. It builds no tree and allocates nothing.
 *
 *     json_tokenizer json = {.remaining = text};
 *     if (riddle_enter_json(&json, JSON_OBJECT))
 *         for (json_value key; riddle_next_json_member(&json, &key);)
 *             value = riddle_read_json_value(&json);
 *
 * Failure is sticky: every later call returns false or JSON_NONE. Strings need not be UTF-8. */
#ifndef RIDDLE_RECORD_JSON_TOKENIZER_H
#define RIDDLE_RECORD_JSON_TOKENIZER_H

#include "text/span.h"

enum { JSON_MAX_DEPTH = 512 };

typedef enum {
    JSON_NONE, /* absent, or malformed */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_BOOLEAN,
    JSON_NULL,
} json_type;

typedef struct {
    json_type type;
    bool has_escapes;
    span text; /* as written; a string's is without its quotes */
} json_value;

typedef struct {
    span remaining; /* after a failure, it starts at the offending byte */
    size_t depth;
    bool is_at_first;    /* no member or element of the innermost container has been read */
    const char *failure; /* a static description, or nullptr */
} json_tokenizer;

/* Skips white space, and returns whether any text remains. */
bool riddle_has_json_value(json_tokenizer *json);

/* If the next value is a container of this type, consumes its opening bracket. */
bool riddle_enter_json(json_tokenizer *json, json_type type);

/* These advance to the next value in the innermost container, which the caller must then read or
 * enter. At the container's end they leave it, and return false. */
bool riddle_next_json_member(json_tokenizer *json, json_value *key);
bool riddle_next_json_element(json_tokenizer *json);

/* Consumes the next value. A container is validated, and its text can be tokenized again. */
json_value riddle_read_json_value(json_tokenizer *json);

/* Returns the text of a scalar: as written, or decoded in `buffer`, which has capacity for it.
 * An unpaired surrogate becomes U+FFFD. */
span riddle_decode_json_scalar(json_value value, uint8_t *buffer);

/* Consumes the escape sequence, or surrogate pair of them, that starts `text`, and returns its
 * code point. An invalid sequence gives its backslash. */
uint32_t riddle_consume_json_escape(span *text);

/* Compares a scalar with an ASCII `text` of at most 64 bytes. */
bool riddle_json_equals_escaped(json_value value, const char *text);

static inline bool json_equals(json_value value, const char *text) {
    if (value.has_escapes)
        return riddle_json_equals_escaped(value, text);
    return span_size(value.text) == strlen(text) && value.type != JSON_NONE &&
           memcmp(value.text.start, text, strlen(text)) == 0;
}

#endif
