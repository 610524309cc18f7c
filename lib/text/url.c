#include "text/url.h"

#include <stdio.h>

#include "text/address.h"
#include "text/url_escape.h"
#include "text/utf8.h"

enum { MAX_SCHEME_SIZE = 16, MAX_AUTHORITY_SIZE = 1024, MAX_PORT = 65535 };

span riddle_consume_url_scheme(span *text, unsigned *depth) {
    span scheme = {text->start, text->start};
    for (size_t i = 0; i < MAX_SCHEME_SIZE; i++) {
        url_char next = decode_url_char((span){scheme.end, text->end});
        if (next.value >= 0x80 || !is_letter((uint8_t)next.value))
            break;
        scheme.end += next.size;
    }
    span rest = {scheme.end, text->end};
    unsigned max_depth = *depth;
    if (is_empty(scheme) ||
        !(consume_prefix(&rest, "://") ||
          (consume_url_char(&rest, ':', &max_depth) && consume_url_char(&rest, '/', &max_depth) &&
           consume_url_char(&rest, '/', &max_depth))))
        return (span){text->start, text->start};
    *text = rest;
    *depth = max_depth;
    return scheme;
}

/* Writes up to UTF8_MAX_SIZE bytes, and returns their count. */
static size_t write_char(uint8_t *output, url_char character) {
    if (!character.is_code_point) {
        *output = (uint8_t)character.value;
        return 1;
    }
    utf8_encode(output, character.value);
    return utf8_encoded_size(character.value);
}

/* Consumes the text before the path, and returns it decoded and without a user name, or empty if it
 * is invalid. The result may be in `decoded`. */
static span consume_authority(span *text, bool allows_user, unsigned *depth,
                              uint8_t decoded[MAX_AUTHORITY_SIZE]) {
    span rest = *text, authority = consume_until(&rest, "/?#%\\&@");
    if (is_empty(rest) || *rest.start == '/') {
        *text = rest;
        return authority;
    }
    size_t size = 0;
    for (url_char next; (next = decode_url_char(*text)).size; text->start += next.size) {
        /* Browsers end the host at a backslash too: http://a.test\@b.test/ leads to a.test. */
        if (next.value == '/' || next.value == '?' || next.value == '#' ||
            (next.value == '\\' && next.depth == 0 && allows_user)) {
            *depth = (unsigned)max_size(*depth, next.depth);
            break;
        }
        if (size + UTF8_MAX_SIZE > MAX_AUTHORITY_SIZE || *text->start <= ' ' ||
            (next.value == '@' && !allows_user))
            return (span){decoded, decoded};
        size = next.value == '@' ? 0 : size + write_char(decoded + size, next);
    }
    return (span){decoded, decoded + size};
}

/* Removes the port from `authority` and returns it: 80 if there is none, or -1 if it is invalid. */
static long strip_port(span *authority) {
    const uint8_t *digits = authority->end;
    while (digits > authority->start && is_digit(digits[-1]))
        digits--;
    if (digits == authority->start || digits[-1] != ':')
        return 80;
    span rest = {digits, authority->end};
    authority->end = digits - 1;
    long port = is_empty(rest) ? 80 : consume_number(&rest, 5);
    return is_empty(rest) && port <= MAX_PORT ? port : -1;
}

bool riddle_is_address_host(span host) {
    uint32_t address;
    return starts_with(host, "[") || (consume_ipv4(&host, &address) && is_empty(host));
}

static uint8_t *write_ipv6_host(uint8_t *output, span bracketed) {
    if (!consume_prefix(&bracketed, "[") || !consume_suffix(&bracketed, "]"))
        return nullptr;
    address_range address = riddle_parse_address(bracketed);
    if (!address.size)
        return nullptr;
    char text[RANGE_TEXT_CAPACITY];
    riddle_format_range(address, text);
    return output + sprintf((char *)output, address.size == IPV6_SIZE ? "[%s]" : "%s", text);
}

/* Returns the end of the output, or nullptr if `authority` is invalid. */
static uint8_t *write_authority(uint8_t *output, span authority, bool *is_whole) {
    long port = strip_port(&authority);
    if (port < 0)
        return nullptr;
    *is_whole = true;
    if (starts_with(authority, "[")) {
        output = write_ipv6_host(output, authority);
    } else {
        consume_prefix(&authority, "*.");
        normalized_domain host = riddle_normalize_domain(authority, output);
        *is_whole = host.is_whole;
        if (!has_letter_after_dot(host.name) &&
            !(host.is_whole && riddle_is_address_host(host.name)))
            return nullptr;
        if (host.name.start != output)
            memmove(output, host.name.start, span_size(host.name));
        output += span_size(host.name);
    }
    return !output || port == 80 || port == 443 ? output
                                                : output + sprintf((char *)output, ":%ld", port);
}

/* Copies a path that is already normalized but for a final slash, 16 bytes at a time. Returns false
 * for any other path. */
static bool copy_plain_path(uint8_t *output, span path) {
    size_t size = span_size(path);
    if (size < 17 || *path.start != '/')
        return false;
    u8x16 faults = {};
    *output = '/';
    for (size_t done = 1; done < size; done += 16) {
        size_t offset = min_size(done, size - 16);
        u8x16 bytes, previous;
        memcpy(&bytes, path.start + offset, sizeof bytes);
        memcpy(&previous, path.start + offset - 1, sizeof previous);
        /* The range excludes the space and ! " # $ % &. The ORs pair < with >, and . with /. */
        faults |=
            (u8x16)((bytes - '\'' > '~' - '\'') | ((bytes | 2) == '>') | (bytes == '?') |
                    (bytes == '\\') | (bytes == '`') | ((previous == '/') & ((bytes | 1) == '/')));
        memcpy(output + offset, &bytes, sizeof bytes);
    }
    return !any_byte_is_set(faults);
}

static uint8_t *write_escaped_char(uint8_t *output, url_char character, bool is_in_query) {
    uint8_t bytes[UTF8_MAX_SIZE];
    for (size_t i = 0, size = write_char(bytes, character); i < size; i++) {
        uint8_t byte = bytes[i];
        if (byte >= 0x80 || is_url_terminator(byte) || byte == '#' ||
            (byte == '?' && !is_in_query)) {
            *output++ = '%';
            *output++ = (uint8_t)"0123456789ABCDEF"[byte >> 4];
            byte = (uint8_t)"0123456789ABCDEF"[byte & 15];
        }
        *output++ = byte;
    }
    return output;
}

/* Returns the start of the segment that ends at `end`. A slash precedes every segment. */
static uint8_t *find_segment_start(uint8_t *end) {
    while (end[-1] != '/')
        end--;
    return end;
}

/* Resolves the last segment of the path from `root` to `end`. Returns the path's new end, which
 * follows a slash. */
static uint8_t *finish_segment(const uint8_t *root, uint8_t *end) {
    uint8_t *start = find_segment_start(end);
    if (span_equals_nocase((span){start, end}, ".."))
        return start - 1 == root ? start : find_segment_start(start - 1);
    if (start == end || span_equals_nocase((span){start, end}, "."))
        return start;
    *end = '/';
    return end + 1;
}

/* These two consume their part of `text`, and return the end of the output. A delimiter that is
 * percent-escaped more than `depth` times is data. If the output passes `limit`, they drop what is
 * incomplete, consume all of `text`, and clear `*is_whole`. */

static uint8_t *write_path(uint8_t *root, const uint8_t *limit, span *text, unsigned depth,
                           bool *is_whole) {
    uint8_t *output = root;
    *output++ = '/';
    for (url_char next; (next = decode_url_char(*text)).size; text->start += next.size) {
        if ((next.value == '?' || next.value == '#') && next.depth <= depth)
            break;
        output = next.value == '/' ? finish_segment(root, output)
                                   : write_escaped_char(output, next, false);
        if (output > limit && next.value != '/') {
            output = find_segment_start(output);
            text->start = text->end;
            *is_whole = false;
            break;
        }
    }
    return finish_segment(root, output);
}

static uint8_t *write_query(uint8_t *start, const uint8_t *limit, span *text, unsigned depth,
                            bool *is_whole) {
    uint8_t *output = start;
    for (url_char next; (next = decode_url_char(*text)).size; text->start += next.size) {
        if (next.value == '#' && next.depth <= depth)
            break;
        if ((output = write_escaped_char(output, next, true)) > limit && output > start + 1) {
            *is_whole = false;
            return start;
        }
    }
    return output == start + 1 ? start : output;
}

static bool has_control_byte(span text) {
    bool found = false;
    for (size_t i = 0; i < span_size(text); i++)
        found |= text.start[i] < ' ';
    return found;
}

normalized_url riddle_normalize_url(span text, uint8_t buffer[URL_BUFFER_SIZE]) {
    unsigned depth = 0;
    normalized_url url = {.text = {buffer, buffer},
                          .scheme = riddle_consume_url_scheme(&text, &depth)};
    bool has_slashes = !is_empty(url.scheme) || consume_prefix(&text, "//");
    uint8_t decoded[MAX_AUTHORITY_SIZE];
    span authority = consume_authority(&text, has_slashes, &depth, decoded);
    uint8_t *root = write_authority(buffer, authority, &url.is_whole), *end;
    const uint8_t *limit = buffer + MAX_URL_SIZE;
    if (!root)
        return url;
    url.has_path = !is_empty(text);
    if (span_size(text) <= (size_t)(limit - root) && copy_plain_path(root, text)) {
        end = root + span_size(text);
        text.start = text.end;
    } else {
        url.has_space = find_byte(text, ' ') < text.end;
        if (has_control_byte(text) || (url.has_space && contains_text(text, " http")))
            return url;
        end = write_path(root, limit, &text, depth, &url.is_whole);
    }
    end -= end[-1] == '/' && end > root + 1;
    url.text.end = write_query(end, limit, &text, depth, &url.is_whole);
    return url;
}

url_parts riddle_split_url(span url) {
    span authority = consume_until(&url, "/"), host = authority;
    if (!is_empty(host) && is_digit(host.end[-1]))
        strip_port(&host);
    span path = consume_until(&url, "?");
    path.end -= span_size(path) == 1;
    return (url_parts){host, {host.end, authority.end}, path, url};
}
