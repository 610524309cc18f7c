/* What surrounds a token in a log: the escapes that may precede it, and the port that may follow.
 */
#ifndef RIDDLE_LIST_TOKEN_CONTEXT_H
#define RIDDLE_LIST_TOKEN_CONTEXT_H

#include "text/span.h"

/* The byte at `position` + `distance`, or LF if that is outside `text`. */
ALWAYS_INLINE uint8_t get_nearby_byte(span text, const uint8_t *position, ptrdiff_t distance) {
    bool is_within =
        distance < 0 ? position - text.start >= -distance : text.end - position > distance;
    return is_within ? position[distance] : '\n';
}

static inline bool is_bracketed(span text, span token) {
    return get_nearby_byte(text, token.start, -1) == '[' &&
           get_nearby_byte(text, token.end, 0) == ']';
}

/* Whether `first`, which follows `before`, may be inside an escape that starts at `before`. */
ALWAYS_INLINE bool may_continue_escape(uint8_t before, uint8_t first) {
    return is_one_of(before, "%\\") || (is_one_of(before, "[;#=") && is_digit(first));
}

/* Returns the end of the escape that starts before `position` and extends at least to it; or
 * nullptr. The escapes are %2F, %252F, \x22, \u003c, \n, \r, \t, octal \011, rsyslog's #011,
 * quoted-printable =3D, and the end of an ANSI color code. */
const uint8_t *riddle_find_escape_end(span text, const uint8_t *position);

/* Returns `token` without the end of an escape that it starts with. */
span riddle_strip_escape(span text, span token);

/* Consumes a port number or a common service name. */
bool riddle_consume_port(span *rest);

/* Whether tcpdump or BSD netstat wrote `endpoint`, which then is HOST.PORT. Elsewhere the same form
 * is a version, an OID or a longer name. */
bool riddle_is_dotted_endpoint(span text, span endpoint);

#endif
