/* URLs in canonical form, HOST[:PORT]/PATH[?QUERY]:
 *
 * - There is no scheme, user name or fragment, and no port 80 or 443.
 * - The host is a normalized domain, an IPv4 address, or an IPv6 address in brackets.
 * - The path has no empty, "." or ".." segment, and ends in a slash only if that is all of it.
 * - All escapes are decoded. Then the bytes that cannot be literal are percent-escaped. */
#ifndef RIDDLE_TEXT_URL_H
#define RIDDLE_TEXT_URL_H

#include "text/domain.h"

enum { MAX_URL_SIZE = 8192, URL_BUFFER_SIZE = MAX_URL_SIZE + 64 };

typedef struct {
    span text;     /* within the buffer; empty if the input was no URL */
    span scheme;   /* within the input; empty if it had none */
    bool has_path; /* whether the input had a path, query or fragment */
    bool has_space;
    bool is_whole; /* false if leading labels, trailing segments or the query had to be dropped */
} normalized_url;

/* `text` may be percent-escaped as a whole, as inside another URL's query. It may not hold control
 * bytes, nor a space before another URL. */
normalized_url riddle_normalize_url(span text, uint8_t buffer[URL_BUFFER_SIZE]);

/* The parts are adjacent, except that `path` omits the slash that is all of a root path. `port` and
 * `query` include their delimiters, and are empty if absent. */
typedef struct {
    span host, port, path, query;
} url_parts;

/* `url` should be normalized; the parts of any other text are arbitrary, but lie within it. */
url_parts riddle_split_url(span url);

/* For the host of a normalized URL. */
bool riddle_is_address_host(span host);

/* Consumes SCHEME:// in any escaped form, and returns the scheme; or returns an empty span. Raises
 * `*depth` to the number of times that the delimiters are percent-escaped. */
span riddle_consume_url_scheme(span *text, unsigned *depth);

/* Whether a URL can hold `value`, a byte or code point, only as a percent-escape, so that the
 * literal character ends a URL in text. */
static inline bool is_url_terminator(uint32_t value) {
    return value <= ' ' || (value < 0x80 && is_one_of((uint8_t)value, "\"<>\\`\x7f"));
}

#endif
