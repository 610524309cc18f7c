#include "record/json_tokenizer.h"

#include "text/utf8.h"

static bool fail_tokenizer(json_tokenizer *json, const char *failure) {
    if (!json->failure)
        json->failure = is_empty(json->remaining) ? "the text ends inside a value" : failure;
    return false;
}

bool riddle_has_json_value(json_tokenizer *json) {
    if (json->failure)
        return false;
    json->remaining = skip_any(json->remaining, " \n\r\t");
    return !is_empty(json->remaining);
}

static bool consume_token(json_tokenizer *json, char token) {
    bool is_next = riddle_has_json_value(json) && *json->remaining.start == (uint8_t)token;
    json->remaining.start += is_next;
    return is_next;
}

/* Returns the first quote, backslash or control character, or the end. */
static const uint8_t *find_string_delimiter(span text) {
    for (; span_size(text) >= sizeof(u8x16); text.start += sizeof(u8x16)) {
        u8x16 bytes;
        memcpy(&bytes, text.start, sizeof bytes);
        u8x16 found = (u8x16)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (any_byte_is_set(found))
            return text.start + find_first_set_byte(found);
    }
    while (!is_empty(text) && *text.start >= ' ' && !is_one_of(*text.start, "\"\\"))
        text.start++;
    return text.start;
}

/* Consumes \uXXXX and returns its code unit, or else returns -1. */
static long consume_code_unit(span *text) {
    if (span_size(*text) < 6 || text->start[0] != '\\' || text->start[1] != 'u')
        return -1;
    long unit = 0;
    for (size_t i = 2; i < 6; i++) {
        unsigned digit = digit_value(text->start[i]);
        if (digit >= 16)
            return -1;
        unit = unit << 4 | digit;
    }
    text->start += 6;
    return unit;
}

static const char escape_letters[] = "\"\\/bfnrt", escaped_bytes[] = "\"\\/\b\f\n\r\t";

/* Reads a string whose opening quote has been consumed. */
static bool read_string(json_tokenizer *json, json_value *value) {
    span *rest = &json->remaining;
    *value = (json_value){.type = JSON_STRING, .text.start = rest->start};
    for (;; value->has_escapes = true) {
        value->text.end = rest->start = find_string_delimiter(*rest);
        if (is_empty(*rest) || *rest->start < ' ')
            return fail_tokenizer(json, "a string is not closed, or has a control character");
        if (consume_prefix(rest, "\""))
            return true;
        if (span_size(*rest) >= 2 && is_one_of(rest->start[1], escape_letters))
            rest->start += 2;
        else if (consume_code_unit(rest) < 0)
            return fail_tokenizer(json, "a string has an invalid escape sequence");
    }
}

static bool consume_digits(span *text) {
    const uint8_t *start = text->start;
    while (!is_empty(*text) && is_digit(*text->start))
        text->start++;
    return text->start > start;
}

static bool consume_json_number(span *text) {
    consume_prefix(text, "-");
    if ((!consume_prefix(text, "0") && !consume_digits(text)) ||
        (consume_prefix(text, ".") && !consume_digits(text)))
        return false;
    if (!consume_prefix(text, "e"))
        return true;
    if (!consume_prefix(text, "-"))
        consume_prefix(text, "+");
    return consume_digits(text);
}

static bool consume_literal(span *text, const char *literal) {
    size_t size = strlen(literal);
    bool is_next = span_size(*text) >= size && memcmp(text->start, literal, size) == 0;
    text->start += is_next ? size : 0;
    return is_next;
}

bool riddle_enter_json(json_tokenizer *json, json_type type) {
    if (!consume_token(json, type == JSON_OBJECT ? '{' : '['))
        return false;
    json->is_at_first = true;
    static_assert(JSON_MAX_DEPTH == 512);
    return ++json->depth <= JSON_MAX_DEPTH ||
           fail_tokenizer(json, "objects and arrays are nested more than 512 deep");
}

static bool advance_in_container(json_tokenizer *json, char closing_bracket, const char *failure) {
    bool is_at_first = json->is_at_first;
    json->is_at_first = false;
    if (consume_token(json, closing_bracket)) {
        json->depth--;
        return false;
    }
    return (is_at_first && !json->failure) || consume_token(json, ',') ||
           fail_tokenizer(json, failure);
}

bool riddle_next_json_member(json_tokenizer *json, json_value *key) {
    return advance_in_container(json, '}', "expected ',' or '}'") &&
           (consume_token(json, '"') || fail_tokenizer(json, "expected a key in double quotes")) &&
           read_string(json, key) &&
           (consume_token(json, ':') || fail_tokenizer(json, "expected ':'"));
}

bool riddle_next_json_element(json_tokenizer *json) {
    return advance_in_container(json, ']', "expected ',' or ']'");
}

// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
json_value riddle_read_json_value(json_tokenizer *json) {
    json_value value = {};
    if (consume_token(json, '"'))
        return read_string(json, &value) ? value : (json_value){};
    span *rest = &json->remaining;
    const uint8_t *start = rest->start;
    if (riddle_enter_json(json, JSON_OBJECT)) {
        for (json_value key; riddle_next_json_member(json, &key);)
            riddle_read_json_value(json);
        value.type = JSON_OBJECT;
    } else if (riddle_enter_json(json, JSON_ARRAY)) {
        while (riddle_next_json_element(json))
            riddle_read_json_value(json);
        value.type = JSON_ARRAY;
    } else if (json->failure) {
        return value;
    } else if (consume_literal(rest, "true") || consume_literal(rest, "false")) {
        value.type = JSON_BOOLEAN;
    } else if (consume_literal(rest, "null")) {
        value.type = JSON_NULL;
    } else if (consume_json_number(rest)) {
        value.type = JSON_NUMBER;
    } else {
        fail_tokenizer(json, "expected a value");
    }
    value.text = (span){start, rest->start};
    return json->failure ? (json_value){} : value;
}

uint32_t riddle_consume_json_escape(span *text) {
    long first_unit = consume_code_unit(text);
    if (first_unit < 0) {
        const char *letter = span_size(*text) < 2 || !text->start[1]
                                 ? nullptr
                                 : strchr(escape_letters, text->start[1]);
        text->start += letter ? 2 : 1;
        return letter ? (uint8_t)escaped_bytes[letter - escape_letters] : '\\';
    }
    uint32_t unit = (uint32_t)first_unit;
    if (unit < 0xd800 || unit >= 0xe000)
        return unit;
    span rest = *text;
    long low = consume_code_unit(&rest);
    if (unit >= 0xdc00 || low < 0xdc00 || low >= 0xe000)
        return 0xfffd;
    *text = rest;
    return 0x10000 + ((unit - 0xd800) << 10) + ((uint32_t)low - 0xdc00);
}

span riddle_decode_json_scalar(json_value value, uint8_t *buffer) {
    if (!value.has_escapes)
        return value.text;
    uint8_t *output = buffer;
    for (span rest = value.text; !is_empty(rest);) {
        if (*rest.start != '\\') {
            *output++ = *rest.start++;
            continue;
        }
        uint32_t code = riddle_consume_json_escape(&rest);
        utf8_encode(output, code);
        output += utf8_encoded_size(code);
    }
    return (span){buffer, output};
}

bool riddle_json_equals_escaped(json_value value, const char *text) {
    uint8_t buffer[64 * sizeof "u0000"];
    if (span_size(value.text) > sizeof buffer)
        return false;
    span decoded = riddle_decode_json_scalar(value, buffer);
    return span_size(decoded) == strlen(text) && memcmp(decoded.start, text, strlen(text)) == 0;
}
