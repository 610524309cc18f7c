#include "text/token_escape.h"

#include "text/url_escape.h"

/* Decodes a UTF-8 sequence in which each byte has its own escape, as in %C3%BC. */
static utf8_char consume_escaped_utf8(span *text) {
    uint8_t bytes[UTF8_MAX_SIZE];
    for (size_t size = 1; size <= UTF8_MAX_SIZE; size++) {
        url_char next = decode_url_char(*text);
        if (next.size <= 1 || next.is_code_point || next.value < (size == 1 ? 0xc2 : 0x80))
            break;
        bytes[size - 1] = (uint8_t)next.value;
        text->start += next.size;
        utf8_char decoded = utf8_decode_first(bytes, size);
        if (decoded.size)
            return decoded;
    }
    return (utf8_char){};
}

token_char riddle_decode_token_escape(span text) {
    text.end = text.start + min_size(span_size(text), MAX_TOKEN_ESCAPE_SIZE);
    url_char first = decode_url_char(text);
    if (first.size <= 1)
        return (token_char){};
    if (first.value < 0x80)
        return is_token_byte((uint8_t)first.value)
                   ? (token_char){first.size, 1, {(uint8_t)first.value}}
                   : (token_char){};
    span rest = {text.start + (first.is_code_point ? first.size : 0), text.end};
    uint32_t code = first.is_code_point ? first.value : consume_escaped_utf8(&rest).code;
    if (riddle_classify_name_char(code) == NAME_CHAR_PUNCTUATION)
        return (token_char){};
    token_char decoded = {.escaped_size = (uint8_t)(rest.start - text.start),
                          .size = (uint8_t)utf8_encoded_size(code)};
    utf8_encode(decoded.bytes, code);
    return decoded;
}

span riddle_unescape_token(span token, uint8_t *buffer, size_t capacity) {
    if (find_any(token, "%\\&=") == span_size(token))
        return token;
    size_t size = 0;
    for (span rest = token; !is_empty(rest);) {
        token_char next = decode_quoted_printable(rest) == '.' ? (token_char){3, 1, {'.'}}
                                                               : riddle_decode_token_escape(rest);
        if (!next.escaped_size)
            next = (token_char){1, 1, {*rest.start}};
        if (next.size > capacity - size)
            return token;
        memcpy(buffer + size, next.bytes, next.size);
        size += next.size;
        rest.start += next.escaped_size;
    }
    return size < span_size(token) ? (span){buffer, buffer + size} : token;
}
