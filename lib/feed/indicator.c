#include "feed/indicator.h"

#include "feed/defang.h"
#include "feed/fields.h"
#include "record/padding.h"
#include "text/digest.h"
#include "text/hex.h"

static span strip_enclosure(span text) {
    text = trim_padding(strip_quotes(text));
    span inner = text;
    if (consume_prefix(&inner, "<") ? consume_suffix(&inner, ">")
                                    : consume_prefix(&inner, "“") && consume_suffix(&inner, "”"))
        return inner;
    return text;
}

/* A mixed list holds a URL whose scheme is not HTTP's as text. */
static bool parse_url_as_text(span text, parsed_indicator *indicator) {
    indicator->key = (list_key){.type = RIDDLE_TEXT, .bytes = span_to_bytes(text)};
    consume_until(&text, ":/ \t");
    return starts_with(text, "://") && find_byte(text, ' ') == text.end;
}

bool riddle_parse_indicator(riddle_kind kind, span text, parsed_indicator *indicator) {
    /* Most labels leave here: short, and without a colon or a dot (which may be a CJK one). */
    if (span_size(text) < 32 && find_any(text, ".:\xe3\xef") == span_size(text))
        return false;
    const uint8_t *start = text.start;
    text = strip_enclosure(text);
    if (is_empty(text))
        return false;
    if (parse_bare_indicator(kind, text, indicator))
        return true;
    /* Within quotes, a space starts no label. */
    if (text.start > start && kind_has_type(kind, RIDDLE_URL) &&
        riddle_parse_spaced_url(kind, text, &indicator->key, indicator->buffer))
        return true;
    if (kind == RIDDLE_KIND_MIXED && parse_url_as_text(text, indicator))
        return true;
    if (kind_has_type(kind, RIDDLE_EMAIL) && consume_prefix(&text, "mailto:"))
        return parse_bare_indicator(RIDDLE_KIND_EMAIL, text, indicator);
    if (kind_has_type(kind, RIDDLE_MD5)) {
        if (consume_prefix(&text, "md5:") || consume_prefix(&text, "sha1:") ||
            consume_prefix(&text, "sha256:") || consume_prefix(&text, "sha512:") ||
            consume_prefix(&text, "\\") ||
            (starts_with(text, "0x") && find_byte(text, '.') == text.end &&
             consume_prefix(&text, "0x")))
            return parse_bare_indicator(RIDDLE_KIND_DIGEST, text, indicator);
        span rest = text;
        if (riddle_consume_fingerprint(&rest, indicator))
            return is_empty(rest);
    }
    /* A URL with a path says nothing about its whole host. */
    if (kind == RIDDLE_KIND_DOMAIN &&
        (consume_prefix(&text, "http://") || consume_prefix(&text, "https://")))
        consume_suffix(&text, "/");
    span host = consume_until(&text, ":");
    bool has_port = consume_prefix(&text, ":") && consume_number(&text, 5) >= 0 && is_empty(text);
    return (has_port || host.end == text.end) && kind_has_type(kind, RIDDLE_DOMAIN) &&
           parse_bare_indicator(RIDDLE_KIND_DOMAIN, host, indicator);
}

bool riddle_parse_rule_domain(riddle_kind kind, span name, parsed_indicator *indicator) {
    if (find_byte(name, '/') < name.end)
        return false;
    if (parse_bare_indicator(kind, name, indicator))
        return true;
    uint8_t dotted[DOMAIN_BUFFER_SIZE] = ".";
    size_t size = min_size(span_size(name), sizeof dotted - 1);
    memcpy(dotted + 1, name.start, size);
    return parse_bare_indicator(kind, (span){dotted, dotted + size + 1}, indicator);
}

static bool starts_with_hex_pair(span text) {
    return span_size(text) >= 2 && digit_value(text.start[0]) < 16 &&
           digit_value(text.start[1]) < 16 &&
           (span_size(text) == 2 || !is_ascii_word_byte(text.start[2]));
}

bool riddle_consume_fingerprint(span *text, parsed_indicator *indicator) {
    if (span_size(*text) < 3 * 16 - 1 || !is_one_of(text->start[2], ":- "))
        return false;
    uint8_t separator = text->start[2], digits[2 * MAX_DIGEST_SIZE], *output = digits;
    const uint8_t *end = text->start;
    for (span rest = *text; starts_with_hex_pair(rest); rest.start = end + 1) {
        if (output == digits + sizeof digits)
            return false;
        output = mempcpy(output, rest.start, 2);
        end = rest.start + 2;
        if (end == rest.end || *end != separator)
            break;
    }
    if (!parse_bare_indicator(RIDDLE_KIND_DIGEST, (span){digits, output}, indicator))
        return false;
    text->start = end;
    return true;
}

span riddle_normalize_query(uint8_t *buffer, span key) {
    span plain = riddle_refang(buffer, trim_padding(key)), bare = strip_enclosure(plain);
    parsed_indicator indicator;
    if (!riddle_parse_indicator(RIDDLE_KIND_MIXED, plain, &indicator))
        return plain;
    if (indicator.key.type == RIDDLE_DOMAIN)
        return (span){bare.start, find_byte(bare, ':')};
    if (get_kind_of_type(indicator.key.type) != RIDDLE_KIND_DIGEST)
        return bare;
    write_hex((char *)buffer, indicator.key.bytes.data, indicator.key.bytes.size);
    return (span){buffer, buffer + 2 * indicator.key.bytes.size};
}
