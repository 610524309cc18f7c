/* UTF-8 decoding and encoding of single characters. mbrtowc is ten times as slow, and depends on
 * the locale. */
#ifndef RIDDLE_TEXT_UTF8_H
#define RIDDLE_TEXT_UTF8_H

#include "text/span.h"

enum { UTF8_MAX_SIZE = 4 };

typedef struct {
    uint32_t code;
    uint32_t size; /* 0 for an invalid sequence */
} utf8_char;

static inline bool utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

static inline uint32_t utf8_encoded_size(uint32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/* The first character of text that is not empty. */
static inline utf8_char utf8_decode_first(const uint8_t *text, size_t size) {
    if (text[0] < 0x80)
        return (utf8_char){text[0], 1};
    uint32_t expected_size = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    if (text[0] < 0xc0 || text[0] >= 0xf8 || size < expected_size)
        return (utf8_char){};
    uint32_t code = text[0] & 0x7fU >> expected_size;
    for (size_t i = 1; i < expected_size; i++) {
        if (!utf8_is_continuation(text[i]))
            return (utf8_char){};
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    if (utf8_encoded_size(code) != expected_size || is_surrogate || code > 0x10ffff)
        return (utf8_char){};
    return (utf8_char){code, expected_size};
}

/* The last character of text that is not empty. */
static inline utf8_char utf8_decode_last(const uint8_t *text, size_t size) {
    size_t back = 1;
    while (back < min_size(size, UTF8_MAX_SIZE) && utf8_is_continuation(text[size - back]))
        back++;
    utf8_char last = utf8_decode_first(text + size - back, back);
    return last.size == back ? last : (utf8_char){};
}

static inline void utf8_encode(uint8_t *bytes, uint32_t code) {
    uint32_t size = utf8_encoded_size(code);
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
    bytes[0] = (uint8_t)(size == 1 ? code : 0xff00U >> size | code);
}

/* These shorten `text` to at most `size_limit` bytes without splitting a character. */
static inline span utf8_keep_prefix(span text, size_t size_limit) {
    const uint8_t *end = text.start + min_size(span_size(text), size_limit);
    for (size_t i = 1;
         i < UTF8_MAX_SIZE && end > text.start && end < text.end && utf8_is_continuation(*end); i++)
        end--;
    return (span){text.start, end};
}

static inline span utf8_keep_suffix(span text, size_t size_limit) {
    const uint8_t *start = text.end - min_size(span_size(text), size_limit);
    for (size_t i = 1; i < UTF8_MAX_SIZE && start > text.start && start < text.end &&
                       utf8_is_continuation(*start);
         i++)
        start++;
    return (span){start, text.end};
}

/* Returns whether a terminal shows `character` as text, and cannot take it for a command. */
static inline bool utf8_is_printable(utf8_char character) {
    return character.size && character.code >= ' ' &&
           (character.code < 0x7f || character.code >= 0xa0);
}

static inline bool utf8_is_valid(const uint8_t *text, size_t size) {
    for (size_t position = 0; position < size;) {
        if (size - position >= 8 && !(load_u64(text + position) & UINT64_C(0x8080808080808080))) {
            position += 8;
            continue;
        }
        uint32_t step = utf8_decode_first(text + position, size - position).size;
        if (step == 0)
            return false;
        position += step;
    }
    return true;
}

#endif
