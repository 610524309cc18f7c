#include "list/key.h"

#include "text/digest.h"
#include "text/email.h"
#include "text/hex.h"
#include "text/token_escape.h"

list_key riddle_key_from_range(address_range range, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    /* Both stores are 16 bytes wide; for IPv4 the second overwrites the first one's padding. */
    memcpy(buffer, &range.first, sizeof range.first);
    memcpy(buffer + range.size, &range.last, sizeof range.last);
    return (list_key){
        range.size == IPV4_SIZE ? RIDDLE_IPV4 : RIDDLE_IPV6, {buffer, 2 * range.size}, range};
}

/* As parse_hex_digest, for pairs of digits with colons between them. */
static size_t parse_fingerprint(span text, uint8_t digest[MAX_DIGEST_SIZE]) {
    size_t pair_count = (span_size(text) + 1) / 3;
    if (span_size(text) + 1 != 3 * pair_count || pair_count > MAX_DIGEST_SIZE)
        return 0;
    uint8_t digits[2 * MAX_DIGEST_SIZE];
    for (size_t i = 0; i < pair_count; i++) {
        if (i && text.start[3 * i - 1] != ':')
            return 0;
        memcpy(digits + 2 * i, text.start + 3 * i, 2);
    }
    return parse_hex_digest((span){digits, digits + 2 * pair_count}, digest);
}

bool riddle_parse_digest(span text, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    size_t size = span_size(text) > 2 && text.start[2] == ':' ? parse_fingerprint(text, buffer)
                                                              : parse_hex_digest(text, buffer);
    riddle_entry_type type = RIDDLE_MD5;
    while (type < RIDDLE_SHA512 && get_type_size(type) != size)
        type++;
    *key = (list_key){.type = type, .bytes = {buffer, size}};
    return size != 0;
}

static bool parse_range(span text, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    address_range range = riddle_parse_range(text);
    if (range.size)
        *key = riddle_key_from_range(range, buffer);
    return range.size != 0;
}

/* A top-level domain needs a leading dot, since a bare word is more likely a column header. */
static bool parse_domain(span text, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    /* Rejects hosts lines and URLs faster than normalizing them would. */
    if (find_byte(text, ' ') != text.end || find_byte(text, '/') != text.end)
        return false;
    bool is_exact = consume_prefix(&text, "=");
    bool has_leading_dot = consume_prefix(&text, "*.") || consume_prefix(&text, ".");
    normalized_domain domain = riddle_normalize_domain(text, buffer);
    if (!domain.is_whole)
        return false;
    *key = (list_key){.type = RIDDLE_DOMAIN, .bytes = span_to_bytes(domain.name)};
    bool is_valid =
        has_letter_after_dot(domain.name) || (has_leading_dot && is_letter(*domain.name.start) &&
                                              find_byte(domain.name, '.') == domain.name.end);
    if (is_exact)
        narrow_domain_key(key, has_leading_dot ? SUBDOMAINS_ONLY : DOMAIN_ONLY, buffer);
    return is_valid;
}

/* Whether `url` has the form of ADDRESS/LENGTH or ADDRESS/MASK. */
static bool resembles_cidr(span url) {
    return span_size(url) <= strlen("255.255.255.255/255.255.255.255") && !is_empty(url) &&
           url.end[-1] != '/' && is_empty(skip_any(url, "0123456789./"));
}

bool riddle_is_evident_url(span text, const normalized_url *url) {
    return !is_empty(url->text) &&
           (!is_empty(url->scheme) ||
            (find_byte(text, '/') < text.end && !url->has_space && !resembles_cidr(text)));
}

/* In a mixed list, a URL with a scheme other than HTTP's is text. */
static bool parse_url(riddle_kind kind, span text, bool allows_space, list_key *key,
                      uint8_t buffer[KEY_BUFFER_SIZE]) {
    if (kind == RIDDLE_KIND_MIXED && find_byte(text, '/') == text.end)
        return false;
    normalized_url url = riddle_normalize_url(text, buffer);
    *key = (list_key){.type = RIDDLE_URL, .bytes = span_to_bytes(url.text)};
    if (is_empty(url.text) || !url.is_whole || (url.has_space && !allows_space))
        return false;
    return kind == RIDDLE_KIND_URL ||
           (riddle_is_evident_url(text, &url) &&
            (is_empty(url.scheme) || span_equals_nocase(url.scheme, "https") ||
             span_equals_nocase(url.scheme, "http")));
}

bool riddle_parse_spaced_url(riddle_kind kind, span text, list_key *key,
                             uint8_t buffer[KEY_BUFFER_SIZE]) {
    return parse_url(kind, trim_blanks(text), true, key, buffer);
}

static bool parse_email(span text, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    span email = riddle_normalize_email(text, buffer);
    *key = (list_key){.type = RIDDLE_EMAIL, .bytes = span_to_bytes(email)};
    return !is_empty(email);
}

bool riddle_parse_simple_key(riddle_kind kind, span text, list_key *key,
                             uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    if (kind >= RIDDLE_KIND_GLOB) {
        /* These entries are stored as they are written. */
        riddle_entry_type type = kind == RIDDLE_KIND_GLOB  ? RIDDLE_GLOB
                                 : kind == RIDDLE_KIND_DNA ? RIDDLE_DNA
                                                           : RIDDLE_PASSAGE;
        *key = (list_key){.type = type, .bytes = span_to_bytes(text)};
        return !is_empty(text);
    }
    text = trim_blanks(text);
    return (kind_has_type(kind, RIDDLE_MD5) && riddle_parse_digest(text, key, buffer)) ||
           (kind_has_type(kind, RIDDLE_IPV4) && parse_range(text, key, buffer)) ||
           (kind_has_type(kind, RIDDLE_DOMAIN) && parse_domain(text, key, buffer));
}

bool riddle_parse_key(riddle_kind kind, span text, list_key *key, uint8_t buffer[KEY_BUFFER_SIZE]) {
    if (kind != RIDDLE_KIND_TEXT &&
        (riddle_parse_simple_key(kind, text, key, buffer) ||
         (kind_has_type(kind, RIDDLE_URL) &&
          parse_url(kind, trim_blanks(text), false, key, buffer)) ||
         (kind_has_type(kind, RIDDLE_EMAIL) && parse_email(trim_blanks(text), key, buffer))))
        return true;
    *key = (list_key){.type = RIDDLE_TEXT, .bytes = span_to_bytes(text)};
    return kind_has_type(kind, RIDDLE_TEXT);
}

void riddle_parse_url_host(span url, list_key *key, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    span host = riddle_split_url(url).host;
    if (!riddle_is_address_host(host) || !parse_range(host, key, buffer))
        *key = (list_key){.type = RIDDLE_DOMAIN,
                          .bytes = {memmove(buffer, host.start, span_size(host)), span_size(host)}};
}

bool riddle_parse_host(span text, list_key *key, uint8_t buffer[KEY_BUFFER_SIZE]) {
    uint8_t unescaped[MAX_UNESCAPED_KEY_SIZE];
    text = riddle_unescape_token(trim_blanks(text), unescaped, sizeof unescaped);
    if (find_any(text, "/:?#%\\&") < span_size(text)) {
        span url = riddle_normalize_url(text, buffer).text;
        if (!is_empty(url)) {
            riddle_parse_url_host(url, key, buffer);
            return true;
        }
    }
    const uint8_t *at_sign = memrchr(text.start, '@', span_size(text));
    text.start = at_sign ? at_sign + 1 : text.start;
    consume_prefix(&text, "=");
    span domain = riddle_mark_dropped_labels(riddle_normalize_domain(text, buffer), buffer);
    *key = (list_key){.type = RIDDLE_DOMAIN, .bytes = span_to_bytes(domain)};
    return !is_empty(domain);
}

bool riddle_parse_matched_key(riddle_entry_type type, span text, list_key *key,
                              uint8_t buffer[KEY_BUFFER_SIZE]) {
    if (type == RIDDLE_URL) {
        span url = riddle_normalize_url(trim_blanks(text), buffer).text;
        *key = (list_key){.type = RIDDLE_URL, .bytes = span_to_bytes(url)};
        return !is_empty(url);
    }
    uint8_t unescaped[MAX_UNESCAPED_KEY_SIZE];
    text = riddle_unescape_token(text, unescaped, sizeof unescaped);
    bool is_parsed =
        type != RIDDLE_DOMAIN && riddle_parse_key(entry_types[type].kind, text, key, buffer);
    if (!is_parsed && (type == RIDDLE_DOMAIN || is_address_type(type)))
        is_parsed = riddle_parse_host(text, key, buffer);
    return is_parsed && key->type == type;
}

riddle_u128 riddle_get_url_breadth(span url) {
    size_t host_size = find_any(url, "/");
    return (riddle_u128)saturating_sub(URL_BUFFER_SIZE, span_size(url) - host_size) << 16 |
           saturating_sub(URL_BUFFER_SIZE, host_size);
}

static const char *get_domain_prefix(span key) {
    domain_scope scope = get_domain_scope(key);
    return scope == DOMAIN_ONLY             ? "="
           : scope == SUBDOMAINS_ONLY       ? "=*."
           : find_byte(key, '.') == key.end ? "*."
                                            : nullptr;
}

riddle_bytes riddle_format_key(const list_key *key, char buffer[MAX_DOMAIN_SIZE + 2]) {
    if (is_address_type(key->type))
        return (riddle_bytes){buffer, riddle_format_range(key->range, buffer)};
    if (get_type_size(key->type)) {
        write_hex(buffer, key->bytes.data, key->bytes.size);
        return (riddle_bytes){buffer, 2 * key->bytes.size};
    }
    span text = span_from_bytes(key->bytes);
    const char *prefix = key->type == RIDDLE_DOMAIN                        ? get_domain_prefix(text)
                         : key->type == RIDDLE_URL && resembles_cidr(text) ? "http://"
                                                                           : nullptr;
    if (!prefix)
        return key->bytes;
    text = key->type == RIDDLE_DOMAIN ? get_domain_name(text) : text;
    memcpy(stpcpy(buffer, prefix), text.start, span_size(text));
    return (riddle_bytes){buffer, strlen(prefix) + span_size(text)};
}
