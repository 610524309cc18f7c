/* Decodes one character of a URL that may be percent-, JSON- or HTML-escaped, several times over.
 */
#ifndef RIDDLE_TEXT_URL_ESCAPE_H
#define RIDDLE_TEXT_URL_ESCAPE_H

#include "text/span.h"

enum { MAX_ESCAPE_LAYERS = 8 };

typedef struct {
    uint32_t value;
    uint8_t size;       /* in the text; 0 at its end */
    uint8_t depth;      /* the number of layers that were percent-escapes */
    bool is_code_point; /* otherwise `value` is a byte */
} url_char;

url_char riddle_decode_url_escape(span text);

ALWAYS_INLINE url_char decode_url_char(span text) {
    if (is_empty(text))
        return (url_char){};
    return is_one_of(*text.start, "%\\&") ? riddle_decode_url_escape(text)
                                          : (url_char){.value = *text.start, .size = 1};
}

/* Consumes `expected` in any escaped form, and raises `*max_depth` to the depth of that form. */
static inline bool consume_url_char(span *text, uint8_t expected, unsigned *max_depth) {
    url_char next = decode_url_char(*text);
    if (next.value != expected)
        return false;
    text->start += next.size;
    *max_depth = (unsigned)max_size(*max_depth, next.depth);
    return true;
}

/* As consume_number, for digits in any escaped form. */
static inline long consume_url_number(span *text, size_t max_digits) {
    long value = -1;
    for (url_char next; max_digits-- && (next = decode_url_char(*text)).value - '0' < 10;
         text->start += next.size)
        value = (value < 0 ? 0 : 10 * value) + (next.value - '0');
    return value;
}

/* Consumes exactly `digit_count` hex digits and returns their value; or returns -1. */
static inline long consume_hex_number(span *text, size_t digit_count) {
    long value = 0;
    for (size_t i = 0; i < digit_count; i++) {
        if (i == span_size(*text) || digit_value(text->start[i]) >= 16)
            return -1;
        value = 16 * value + digit_value(text->start[i]);
    }
    text->start += digit_count;
    return value;
}

#endif
