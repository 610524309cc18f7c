/* Each function below gets the text after an escape's first character, which an outer layer may
 * have escaped in turn. It returns the escape's value, or -1. */
#include "text/url_escape.h"

static bool is_surrogate(long code) {
    return code >= 0xd800 && code < 0xe000;
}

static long consume_utf16_escape(span *text) {
    long code = consume_hex_number(text, 4);
    if (!is_surrogate(code))
        return code;
    long low = code < 0xdc00 && consume_prefix(text, "\\u") ? consume_hex_number(text, 4) : -1;
    return is_surrogate(low) && low >= 0xdc00 ? 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff)
                                              : -1;
}

static long consume_backslash_escape(span *text, bool *is_code_point) {
    if (consume_prefix(text, "/"))
        return '/';
    if (consume_prefix(text, "\\"))
        return '\\';
    uint8_t letter = is_empty(*text) ? 0 : *text->start++;
    *is_code_point = letter == 'u';
    return letter == 'u'   ? consume_utf16_escape(text)
           : letter == 'x' ? consume_hex_number(text, 2)
                           : -1;
}

/* Where the percent sign was itself escaped, the digits may be too: %25%32%45. */
static long consume_percent_escape(span *text, bool is_nested, bool *is_code_point) {
    if ((*is_code_point = consume_prefix(text, "u"))) /* as JavaScript's escape() writes it */
        return consume_utf16_escape(text);
    long value = 0;
    for (size_t i = 0; i < 2; i++) {
        long digit = is_nested && consume_prefix(text, "%") ? consume_hex_number(text, 2)
                     : is_empty(*text)                      ? -1
                                                            : *text->start++;
        if (digit < 0 || digit_value((uint8_t)digit) >= 16)
            return -1;
        value = 16 * value + digit_value((uint8_t)digit);
    }
    return value;
}

static bool consume_semicolon(span *text) {
    return consume_prefix(text, ";") || consume_prefix(text, "%3B");
}

static long consume_numeric_entity(span *text) {
    enum { MAX_DIGIT_COUNT = 7, MAX_CODE_POINT = 0x10ffff };
    long code = -1;
    bool is_hex = consume_prefix(text, "x");
    if (!is_hex)
        code = consume_number(text, MAX_DIGIT_COUNT);
    for (size_t count = MAX_DIGIT_COUNT; is_hex && count && code < 0; count--)
        code = consume_hex_number(text, count);
    /* Browsers accept a missing semicolon, which only obfuscated names make use of. */
    bool is_terminated =
        consume_semicolon(text) || (!is_hex && is_one_of((uint8_t)code, ".@") && code < 0x80);
    return is_terminated && code <= MAX_CODE_POINT && !is_surrogate(code) ? code : -1;
}

static long consume_html_entity(span *text, bool is_nested) {
    static const struct {
        char name[7], value;
    } entities[] = {{"amp", '&'},   {"quot", '"'},   {"apos", '\''},  {"lt", '<'},
                    {"gt", '>'},    {"period", '.'}, {"commat", '@'}, {"colon", ':'},
                    {"plus", '+'},  {"percnt", '%'}, {"sol", '/'},    {"quest", '?'},
                    {"equals", '='}};
    if (consume_prefix(text, "#") || (is_nested && consume_prefix(text, "%23")))
        return consume_numeric_entity(text);
    for (size_t i = 0; i < COUNT_OF(entities) && !is_empty(*text); i++)
        if (to_lower(*text->start) == (uint8_t)entities[i].name[0] &&
            consume_prefix(text, entities[i].name))
            return consume_semicolon(text) ? entities[i].value : -1;
    return -1;
}

url_char riddle_decode_url_escape(span text) {
    url_char decoded = {.value = *text.start, .size = 1};
    for (size_t layer = 0; layer < MAX_ESCAPE_LAYERS; layer++) {
        span rest = {text.start + decoded.size, text.end};
        bool is_code_point = decoded.value == '&';
        long value = decoded.value == '%' ? consume_percent_escape(&rest, layer > 0, &is_code_point)
                     : decoded.value == '\\' ? consume_backslash_escape(&rest, &is_code_point)
                     : decoded.value == '&'  ? consume_html_entity(&rest, layer > 0)
                                             : -1;
        if (value < 0)
            break;
        decoded = (url_char){(uint32_t)value, (uint8_t)(rest.start - text.start),
                             (uint8_t)(decoded.depth + (decoded.value == '%')), is_code_point};
    }
    return decoded;
}
