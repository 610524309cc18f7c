/* Escapes that hide a character of a token (a domain, address, digest or e-mail address), such as
 * the dots of bad%2Etest, bad\u002etest and bad&#46;test. */
#ifndef RIDDLE_TEXT_TOKEN_ESCAPE_H
#define RIDDLE_TEXT_TOKEN_ESCAPE_H

#include "text/domain.h"
#include "text/utf8.h"

/* Four bytes of UTF-8, each percent-escaped twice over in full, take 36. */
enum { MAX_TOKEN_ESCAPE_SIZE = 48 };

static inline bool is_token_byte(uint8_t byte) {
    return is_label_byte(byte) || byte >= 0x80 || is_one_of(byte, ".:@+'[]");
}

typedef struct {
    uint8_t escaped_size; /* 0 if there is no such escape */
    uint8_t size;
    uint8_t bytes[UTF8_MAX_SIZE];
} token_char;

/* Decodes the escapes of the one character that starts `text`, if that can be part of a token. */
token_char riddle_decode_token_escape(span text);

/* Returns `token` with those escapes and the quoted-printable dot decoded. The result is in
 * `buffer`; or it is `token`, if that has no such escape or the result does not fit. */
span riddle_unescape_token(span token, uint8_t *buffer, size_t capacity);

/* The size of the quoted-printable soft line break that starts `text`, or 0. */
static inline size_t measure_soft_line_break(span text) {
    return starts_with(text, "=\n") ? 2 : starts_with(text, "=\r\n") ? 3 : 0;
}

/* The byte of the quoted-printable escape that starts `text`, or -1. Its digits are upper case. */
static inline int decode_quoted_printable(span text) {
    if (span_size(text) < 3 || *text.start != '=' || text.start[1] > 'F' || text.start[2] > 'F')
        return -1;
    unsigned high = digit_value(text.start[1]), low = digit_value(text.start[2]);
    return high < 16 && low < 16 ? (int)(16 * high + low) : -1;
}

#endif
