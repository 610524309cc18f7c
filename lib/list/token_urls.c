#include "list/token_urls.h"

#include "list/token_context.h"
#include "text/url_escape.h"
#include "text/utf8.h"

/* These limit the bytes that are read after a host. The smaller one applies from the
 * MAX_NESTED_URLS-th URL that starts inside another. */
enum { MAX_TAIL_SIZE = 2 * MAX_URL_SIZE, MAX_NESTED_TAIL_SIZE = 256, MAX_NESTED_URLS = 16 };

enum { MAX_USER_SIZE = 256, MAX_ESCAPED_SCHEME_SIZE = 72 };

/* The ends of \/, %2F, \u002f, &#47;, %25%32%46 and %3A// */
static bool may_end_escaped_scheme(span text) {
    return consume_suffix(&text, "\\/") || consume_suffix(&text, "//") ||
           consume_suffix(&text, "2F") || consume_suffix(&text, ";") ||
           consume_suffix(&text, "%46");
}

static bool starts_with_http(span text) {
    for (const char *letter = "http"; *letter; letter++) {
        url_char next = decode_url_char(text);
        if ((next.value | 0x20) != (uint8_t)*letter)
            return false;
        text.start += next.size;
    }
    return true;
}

/* Returns the start of the scheme that ends at `position`, or nullptr. */
static const uint8_t *find_scheme_start(span text, const uint8_t *position, unsigned *depth) {
    span before = {text.start, position};
    if (consume_suffix(&before, "://") && !consume_suffix(&before, "http") &&
        !consume_suffix(&before, "https")) {
        const uint8_t *colon = before.end;
        while (!is_empty(before) && colon - before.end < 8 && is_letter(before.end[-1]))
            before.end--;
        return before.end < colon ? before.end : nullptr;
    }
    if (before.end < position)
        return before.end;
    if (!may_end_escaped_scheme(before))
        return nullptr;
    for (size_t size = 8; size <= min_size(span_size(before), MAX_ESCAPED_SCHEME_SIZE); size++) {
        span rest = {position - size, position};
        if (starts_with_http(rest) && !is_empty(riddle_consume_url_scheme(&rest, depth)))
            return is_empty(rest) ? position - size : nullptr;
    }
    return nullptr;
}

static bool ends_with_at_sign(span text) {
    enum { MAX_ESCAPED_SIZE = 16 };
    /* The ends of @, %40, &#64; and &#64 */
    if (is_empty(text) || !is_one_of(text.end[-1], "@0;4"))
        return false;
    for (size_t size = 1; size <= min_size(span_size(text), MAX_ESCAPED_SIZE); size++) {
        url_char last = decode_url_char((span){text.end - size, text.end});
        if (last.value == '@' && last.size == size)
            return true;
    }
    return false;
}

/* Returns the start of USER[:PASSWORD]@ before `host_start`, or `host_start`. */
static const uint8_t *find_user_start(span text, const uint8_t *host_start) {
    const uint8_t *start = host_start;
    if (get_nearby_byte(text, host_start, -1) == '@')
        while (start > text.start && host_start - start < MAX_USER_SIZE &&
               !is_url_terminator(start[-1]) && !is_one_of(start[-1], "/?#"))
            start--;
    return start;
}

/* Consumes the final dot of a fully qualified host, and the port. */
static void consume_port(span *tail) {
    span rest = *tail;
    unsigned depth = 0;
    if (consume_url_char(&rest, '.', &depth) &&
        (decode_url_char(rest).value == '/' || decode_url_char(rest).value == ':'))
        *tail = rest;
    rest = *tail;
    long port = consume_url_char(&rest, ':', &depth) ? consume_url_number(&rest, 5) : -1;
    if (port >= 0 && port <= 65535 && (is_empty(rest) || !is_ascii_word_byte(*rest.start)))
        *tail = rest;
}

typedef struct {
    url_token *url;
    const uint8_t *path_start, *last_escape_end;
    /* The delimiter before the URL, which may also end it: '_', '+', or '%' for a percent-escape.
     */
    uint8_t opening_delimiter;
    bool has_escaped_parameters; /* so that a literal & belongs to an enclosing query */
    bool is_quoted, is_in_query, has_likeliest_end;
    size_t open_bracket_count;
} end_finder;

static bool ends_with_parent_segment(span path) {
    return consume_suffix(&path, "/..") || consume_suffix(&path, "%2F..");
}

/* Adds `end` without the punctuation that ends a sentence. The last two slots are kept for the ends
 * of the whole token. */
static void add_end(end_finder *finder, const uint8_t *end, bool is_likely, bool is_last) {
    url_token *url = finder->url;
    if (!is_last && url->end_count >= MAX_URL_ENDS - 2)
        return;
    const uint8_t *previous = url->end_count ? url->ends[url->end_count - 1] : finder->path_start;
    const uint8_t *trimmed = end;
    const char *marks = finder->opening_delimiter == '_' ? ".:;,!?_" : ".:;,!?";
    while (trimmed > previous && trimmed != finder->last_escape_end &&
           is_one_of(trimmed[-1], marks) && !ends_with_parent_segment((span){previous, trimmed}))
        trimmed--;
    if (url->end_count == 0 || trimmed > previous)
        url->ends[url->end_count++] = trimmed;
    if (is_likely && !finder->has_likeliest_end) {
        url->likeliest_end_index = url->end_count - 1;
        finder->has_likeliest_end = true;
    }
    if (is_last && trimmed < end)
        url->ends[url->end_count++] = end;
}

/* `byte` is the decoded ASCII character at `position`. */
static void visit_ascii_char(end_finder *finder, const uint8_t *position, uint8_t byte) {
    finder->is_in_query |= byte == '?';
    finder->open_bracket_count += is_one_of(byte, "([{");
    if (byte == '+' && finder->opening_delimiter == '+')
        add_end(finder, position, true, false);
    if (!is_url_punctuation(byte) ||
        (byte == '&' && finder->is_in_query && !finder->has_escaped_parameters))
        return;
    bool is_closing = is_one_of(byte, ")]}"),
         is_balanced = is_closing && finder->open_bracket_count;
    finder->open_bracket_count -= is_balanced;
    add_end(finder, position,
            is_closing ? !is_balanced : !finder->is_quoted && is_one_of(byte, ",'|^&"), false);
}

/* Returns the size of the non-ASCII character that starts `tail`, or 0 if it is a space. */
static size_t visit_non_ascii_char(end_finder *finder, span tail) {
    utf8_char next = utf8_decode_first(tail.start, span_size(tail));
    if (next.code == 0xa0 || next.code == 0x3000)
        return 0;
    name_char_class class = riddle_classify_name_char(next.code);
    bool is_punctuation = class >= NAME_CHAR_WIDE_DOT;
    if (is_punctuation || (class == NAME_CHAR_UNSPACED && is_ascii_word_byte(tail.start[-1])))
        add_end(finder, tail.start, is_punctuation || !finder->is_quoted, false);
    return max_size(next.size, 1);
}

/* Skips the bytes that neither end a URL nor affect where it may end, 16 at a time. */
static span skip_plain_bytes(span tail) {
    for (u8x16 bytes; span_size(tail) >= sizeof bytes; tail.start += sizeof bytes) {
        memcpy(&bytes, tail.start, sizeof bytes);
        u8x16 others = ~(u8x16)(((bytes | 0x20) - 'a' < 26) | (bytes - '-' <= '9' - '-') |
                                (bytes == '_') | (bytes == '='));
        if (any_byte_is_set(others))
            return (span){tail.start + find_first_set_byte(others), tail.end};
    }
    return tail;
}

/* A character that is percent-escaped more than `depth` times is data. An ampersand that is escaped
 * fewer times starts the enclosing URL's next parameter. Returns the end of the token. */
static const uint8_t *find_ends(end_finder *finder, span text, span tail, unsigned depth) {
    for (size_t size; !is_empty(tail = skip_plain_bytes(tail)); tail.start += size) {
        if (*tail.start >= 0x80) {
            if (!(size = visit_non_ascii_char(finder, tail)))
                break;
            continue;
        }
        url_char next = decode_url_char(tail);
        size = next.size;
        /* In wget%20http://a.test/x%20-O only the spaces are escaped. */
        if (next.depth == depth + 1 && finder->opening_delimiter == '%' &&
            is_url_terminator(next.value))
            add_end(finder, tail.start, true, false);
        finder->has_escaped_parameters |= next.value == '=' && next.depth == depth + 1 &&
                                          finder->is_in_query && finder->opening_delimiter == '=';
        if (size > 1 &&
            (next.value >= 0x80 || is_label_byte((uint8_t)next.value) || next.value == '/'))
            finder->last_escape_end = tail.start + size; /* its semicolon ends no sentence */
        if (next.depth > depth || next.value >= 0x80)
            continue;
        if (is_url_terminator(next.value) || (next.value == '&' && next.depth < depth) ||
            (*tail.start == '#' && riddle_find_escape_end(text, tail.start + 1)))
            break;
        visit_ascii_char(finder, tail.start, (uint8_t)next.value);
    }
    add_end(finder, tail.start, true, true);
    return tail.start;
}

static uint8_t get_opening_delimiter(span text, const uint8_t *url_start) {
    span before = {text.start, url_start};
    return consume_suffix(&before, "%20") || consume_suffix(&before, "%22")
               ? '%'
               : get_nearby_byte(text, url_start, -1);
}

bool riddle_find_url_around(span text, span host, url_nesting *nesting, url_token *url) {
    unsigned depth = 0;
    const uint8_t *user_start = find_user_start(text, host.start);
    const uint8_t *scheme_start = find_scheme_start(text, user_start, &depth);
    span tail = {host.end, text.end};
    consume_port(&tail);
    url_char delimiter = decode_url_char(tail);
    *url = (url_token){.start = scheme_start ? scheme_start : host.start,
                       .has_scheme = scheme_start != nullptr,
                       .has_path = delimiter.value == '/' || delimiter.value == '?' ||
                                   (delimiter.value == '#' && scheme_start)};
    if (!url->has_path) {
        url->ends[url->end_count++] = tail.start;
        return delimiter.value != '@' &&
               (url->has_scheme || !ends_with_at_sign((span){text.start, host.start}));
    }
    nesting->count = nesting->end && host.start < nesting->end ? nesting->count + 1 : 0;
    tail.end = tail.start + min_size(span_size(tail), nesting->count < MAX_NESTED_URLS
                                                          ? MAX_TAIL_SIZE
                                                          : MAX_NESTED_TAIL_SIZE);
    end_finder finder = {.url = url,
                         .path_start = tail.start,
                         .opening_delimiter = get_opening_delimiter(text, url->start),
                         .is_quoted = is_one_of(get_nearby_byte(text, url->start, -1), "\"<")};
    const uint8_t *end = find_ends(&finder, text, tail, (unsigned)max_size(depth, delimiter.depth));
    if (!nesting->end || end > nesting->end)
        nesting->end = end;
    return true;
}
