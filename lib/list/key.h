/* A key: an entry or a query, parsed into the bytes that a list stores and compares. */
#ifndef RIDDLE_LIST_KEY_H
#define RIDDLE_LIST_KEY_H

#include "list/entry_type.h"
#include "text/url.h"

/* The capacity for a parsed key of any type that is normalized. */
enum { KEY_BUFFER_SIZE = URL_BUFFER_SIZE };

/* The capacity for a key other than a URL, with its escapes decoded but not yet normalized. */
enum { MAX_UNESCAPED_KEY_SIZE = 1024 };

typedef struct {
    riddle_entry_type type;
    /* The text; a normalized domain with its scope; a normalized URL or e-mail address; a digest;
     * or the first and the last address. */
    riddle_bytes bytes;
    address_range range; /* for an address type */
} list_key;

/* These may write the key's bytes to `buffer`, and return false if `text` is no such key. */
bool riddle_parse_digest(span text, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]);
bool riddle_parse_key(riddle_kind kind, span text, list_key *key, uint8_t buffer[KEY_BUFFER_SIZE]);

/* As riddle_parse_key, but not for text, URLs and e-mail addresses. */
bool riddle_parse_simple_key(riddle_kind kind, span text, list_key *key,
                             uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* As riddle_parse_key, but only for a URL, whose path and query may have spaces. */
bool riddle_parse_spaced_url(riddle_kind kind, span text, list_key *key,
                             uint8_t buffer[KEY_BUFFER_SIZE]);

/* `key` is a domain of scope DOMAIN_WITH_SUBDOMAINS. */
static inline void narrow_domain_key(list_key *key, domain_scope scope,
                                     uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    span name = span_from_bytes(key->bytes);
    /* A single label was written as `.zip`, which stands for its subdomains. */
    if (scope == DOMAIN_ONLY && find_byte(name, '.') == name.end)
        scope = SUBDOMAINS_ONLY;
    key->bytes = span_to_bytes(riddle_set_domain_scope(name, scope, buffer));
}

/* Whether a URL is one even where other types may occur: not a bare host, nor a malformed CIDR. */
bool riddle_is_evident_url(span text, const normalized_url *url);

/* Sets `key` to the domain or address of a normalized URL's host. */
void riddle_parse_url_host(span url, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Sets `key` to the host of a URL, an e-mail address or a bare name. */
bool riddle_parse_host(span text, list_key *key, uint8_t buffer[KEY_BUFFER_SIZE]);

/* Parses a query or token that has matched an entry of `type`. Of a domain, only the trailing
 * labels need be valid. A URL or an e-mail address gives its host for a domain or address type. */
bool riddle_parse_matched_key(riddle_entry_type type, span text, list_key *key,
                              uint8_t buffer[KEY_BUFFER_SIZE]);

list_key riddle_key_from_range(address_range range, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Returns the key as text that riddle_parse_key accepts, which may be in `buffer`. */
riddle_bytes riddle_format_key(const list_key *key, char buffer[MAX_DOMAIN_SIZE + 2]);

/* A longer path or query makes a URL narrower, and then a longer host does. */
riddle_u128 riddle_get_url_breadth(span url);

/* The domain of a URL's host is wider than any URL. */
enum : uint64_t { MIN_DOMAIN_BREADTH = UINT64_C(1) << 32 };

/* Within one name, the name alone is narrowest, and then its subdomains alone. */
static inline uint64_t get_domain_breadth(span key) {
    domain_scope scope = get_domain_scope(key);
    return MIN_DOMAIN_BREADTH + 4 * (MAX_DOMAIN_SIZE - span_size(get_domain_name(key))) +
           (scope == DOMAIN_WITH_SUBDOMAINS ? 3 : scope);
}

/* The size of the name that has this breadth. */
static inline size_t get_domain_size(riddle_u128 breadth) {
    return MAX_DOMAIN_SIZE - (size_t)(breadth - MIN_DOMAIN_BREADTH) / 4;
}

/* Of two entries that cover one key, the narrower has the smaller breadth. It is 0 for a type that
 * matches only exactly. */
static inline riddle_u128 get_key_breadth(const list_key *key) {
    if (key->type == RIDDLE_DOMAIN)
        return get_domain_breadth(span_from_bytes(key->bytes));
    if (key->type == RIDDLE_URL)
        return riddle_get_url_breadth(span_from_bytes(key->bytes));
    return is_address_type(key->type) ? key->range.last - key->range.first : 0;
}

#endif
