/* Domain names in canonical form: lower-case ASCII, with punycode for other labels. */
#ifndef RIDDLE_TEXT_DOMAIN_H
#define RIDDLE_TEXT_DOMAIN_H

#include "text/span.h"

/* The buffer size is no power of two, so that an array of buffers spreads over the cache sets. */
enum { MAX_DOMAIN_SIZE = 253, DOMAIN_BUFFER_SIZE = 320 };

static inline bool is_label_byte(uint8_t byte) {
    return is_ascii_word_byte(byte) || byte == '-';
}

/* Distinguishes a name from an address or a number. A scan considers only such names. */
static inline bool has_letter_after_dot(span name) {
    for (size_t i = span_size(name); i > 1; i--)
        if (name.start[i - 2] == '.' && is_letter(name.start[i - 1]))
            return true;
    return false;
}

typedef struct {
    span name;     /* within the buffer */
    bool is_whole; /* no label was dropped */
} normalized_domain;

/* Normalizes as many of the last labels of `text` as are valid and fit, since no entry can have the
 * others. A final dot is dropped. `text` may have length prefixes: (3)bad(4)test(0). */
normalized_domain riddle_normalize_domain(span text, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Which names a domain entry matches. Its key is NAME, NAME. or .NAME, in this order. */
typedef enum { DOMAIN_WITH_SUBDOMAINS, DOMAIN_ONLY, SUBDOMAINS_ONLY } domain_scope;

static inline domain_scope get_domain_scope(span key) {
    return is_empty(key)        ? DOMAIN_WITH_SUBDOMAINS
           : *key.start == '.'  ? SUBDOMAINS_ONLY
           : key.end[-1] == '.' ? DOMAIN_ONLY
                                : DOMAIN_WITH_SUBDOMAINS;
}

static inline span get_domain_name(span key) {
    domain_scope scope = get_domain_scope(key);
    return (span){key.start + (scope == SUBDOMAINS_ONLY), key.end - (scope == DOMAIN_ONLY)};
}

/* Returns the key of `name` with `scope`, in `buffer`, where `name` may lie. */
span riddle_set_domain_scope(span name, domain_scope scope, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Returns the key to look up for `domain`, which is in `buffer`. If labels were dropped, that is
 * the key of a subdomain. */
span riddle_mark_dropped_labels(normalized_domain domain, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Returns the name with length prefixes that `text` ends with, as the Windows DNS log writes it; or
 * an empty span. */
span riddle_find_length_prefixed_name(span text);

/* The role of a character beside or inside a name in text. */
typedef enum {
    NAME_CHAR_LETTER, /* always part of the name that it touches */
    /* A symbol, an emoji, or a letter of a script that has no spaces between words. A name may hold
     * it, but may also start or end beside it. */
    NAME_CHAR_UNSPACED,
    NAME_CHAR_WIDE_DOT,    /* a full stop of East Asian text, which IDNA maps to a dot */
    NAME_CHAR_PUNCTUATION, /* never part of a name; also an invalid byte */
} name_char_class;

/* `code` is 0 for an invalid byte. Every other ASCII character counts as a letter. */
name_char_class riddle_classify_name_char(uint32_t code);

#endif
