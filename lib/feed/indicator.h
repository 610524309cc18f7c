/* Parses one indicator (a domain, address, digest, URL or e-mail address) as feeds and reports
 * write it: quoted, in brackets, with a port or an algorithm's name. */
#ifndef RIDDLE_FEED_INDICATOR_H
#define RIDDLE_FEED_INDICATOR_H

#include "list/key.h"

/* `key` may point into `buffer`, so do not copy it. */
typedef struct {
    list_key key;
    uint8_t buffer[KEY_BUFFER_SIZE];
} parsed_indicator;

/* Accepts only the forms that riddle_list_add does, and no text entry. */
static inline bool parse_bare_indicator(riddle_kind kind, span text, parsed_indicator *indicator) {
    if (!riddle_parse_key(kind, text, &indicator->key, indicator->buffer))
        return false;
    /* 192.0.2.1–192.0.2.9, with a typographic dash, would pass as an international domain. */
    if (indicator->key.type == RIDDLE_DOMAIN && is_digit(*text.start) &&
        consume_ipv4(&text, &(uint32_t){}))
        return !starts_with(text, "\xe2\x80");
    return indicator->key.type != RIDDLE_TEXT;
}

bool riddle_parse_indicator(riddle_kind kind, span text, parsed_indicator *indicator);

/* For a rule that can only name a domain, where a single label is a top-level domain. */
bool riddle_parse_rule_domain(riddle_kind kind, span name, parsed_indicator *indicator);

/* Consumes a digest that is written as pairs of hex digits with ':', '-' or ' ' between them. */
bool riddle_consume_fingerprint(span *text, parsed_indicator *indicator);

/* The narrowest kind of list that accepts `type`. */
static inline riddle_kind get_kind_of_type(riddle_entry_type type) {
    return entry_types[type].kind;
}

/* Returns a pasted key in the form that look-ups accept: refanged, unpadded, and a domain without
 * its port. The result lies in `key` or in `buffer`, which has capacity for the size of `key`. */
span riddle_normalize_query(uint8_t *buffer, span key);

#endif
