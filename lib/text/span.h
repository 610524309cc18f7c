/* Spans: byte ranges without a terminator, and the primitives for parsing them. */
#ifndef RIDDLE_TEXT_SPAN_H
#define RIDDLE_TEXT_SPAN_H

#include <string.h>

#include "base/bits.h"
#include "riddle/base.h"
#include "text/ascii.h"

typedef struct {
    const uint8_t *start, *end;
} span;

static inline span span_from_bytes(riddle_bytes bytes) {
    const uint8_t *start = bytes.data ? bytes.data : "";
    return (span){start, start + bytes.size};
}

static inline span span_from_string(const char *text) {
    return span_from_bytes((riddle_bytes){text, strlen(text)});
}

static inline size_t span_size(span text) {
    return (size_t)(text.end - text.start);
}

static inline riddle_bytes span_to_bytes(span text) {
    return (riddle_bytes){text.start, span_size(text)};
}

static inline bool is_empty(span text) {
    return text.start == text.end;
}

static inline bool are_spans_equal(span first, span second) {
    return span_size(first) == span_size(second) &&
           bytes_equal(first.start, second.start, span_size(first));
}

static inline span trim_blanks(span text) {
    while (!is_empty(text) && is_blank(*text.start))
        text.start++;
    while (!is_empty(text) && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Returns the first occurrence of `byte`, or text.end. */
static inline const uint8_t *find_byte(span text, int byte) {
    const uint8_t *found = memchr(text.start, byte, span_size(text));
    return found ? found : text.end;
}

/* Returns the first occurrence of `byte` or NUL, or text.end. */
static inline const uint8_t *find_byte_or_nul(span text, uint8_t byte) {
    for (u8x16 bytes; span_size(text) >= sizeof bytes; text.start += sizeof bytes) {
        memcpy(&bytes, text.start, sizeof bytes);
        u8x16 found = (u8x16)((bytes == byte) | (bytes == 0));
        if (any_byte_is_set(found))
            return text.start + find_first_set_byte(found);
    }
    while (!is_empty(text) && *text.start && *text.start != byte)
        text.start++;
    return text.start;
}

/* For a short `needle`, where the setup of memmem costs more than the search. */
static inline bool contains_text(span text, const char *needle) {
    size_t size = strlen(needle);
    for (; text.start = find_byte(text, *needle), span_size(text) >= size; text.start++)
        if (memcmp(text.start, needle, size) == 0)
            return true;
    return false;
}

/* These four ignore ASCII case. The consume functions also remove what they match. */
static inline bool starts_with(span text, const char *prefix) {
    size_t size = strlen(prefix);
    if (span_size(text) < size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (to_lower(text.start[i]) != to_lower((uint8_t)prefix[i]))
            return false;
    return true;
}

static inline bool span_equals_nocase(span text, const char *word) {
    return span_size(text) == strlen(word) && starts_with(text, word);
}

static inline bool consume_prefix(span *text, const char *prefix) {
    bool found = starts_with(*text, prefix);
    text->start += found ? strlen(prefix) : 0;
    return found;
}

static inline bool consume_suffix(span *text, const char *suffix) {
    size_t size = strlen(suffix);
    bool found =
        span_size(*text) >= size && starts_with((span){text->end - size, text->end}, suffix);
    text->end -= found ? size : 0;
    return found;
}

/* Consumes 1 to `max_digits` decimal digits and returns their value, or -1 if there is none. */
static inline long consume_number(span *text, size_t max_digits) {
    long value = 0;
    size_t count = 0;
    for (; count < max_digits && !is_empty(*text) && is_digit(*text->start); count++)
        value = 10 * value + (*text->start++ - '0');
    return count ? value : -1;
}

/* `bytes` must be a string literal, so that these inline to a few comparisons. strchr took a
 * quarter of the time of parsing a feed. */
ALWAYS_INLINE bool is_one_of(uint8_t byte, const char *bytes) {
    bool found = false;
    for (size_t i = 0; i < strlen(bytes); i++)
        found |= byte == (uint8_t)bytes[i];
    return found;
}

ALWAYS_INLINE span skip_any(span text, const char *bytes) {
    while (!is_empty(text) && is_one_of(*text.start, bytes))
        text.start++;
    return text;
}

/* Returns the index of the first of `bytes` in `text`, or its size. Fields are short, so the
 * last two words overlap instead of leaving a scalar tail. */
ALWAYS_INLINE size_t find_any(span text, const char *bytes) {
    typedef uint64_t two_words __attribute__((vector_size(16)));
    size_t size = span_size(text), done = 0;
    for (; size >= 8 && done < size; done += 16) {
        size_t first = min_size(done, size - 8), second = min_size(done + 8, size - 8);
        u8x16 found = {}, block = (u8x16)(two_words){load_u64(text.start + first),
                                                     load_u64(text.start + second)};
        for (size_t i = 0; i < strlen(bytes); i++)
            found |= (u8x16)(block == (uint8_t)bytes[i]);
        if (any_byte_is_set(found)) {
            size_t index = find_first_set_byte(found);
            return index < 8 ? first + index : second + index - 8;
        }
    }
    while (done < size && !is_one_of(text.start[done], bytes))
        done++;
    return min_size(done, size);
}

ALWAYS_INLINE span consume_until(span *text, const char *bytes) {
    span consumed = {text->start, text->start + find_any(*text, bytes)};
    text->start = consumed.end;
    return consumed;
}

/* Consumes a line that ends in LF, CRLF or CR, and returns it without the terminator. */
static inline span consume_line(span *text) {
    span line = consume_until(text, "\r\n");
    consume_prefix(text, "\r");
    consume_prefix(text, "\n");
    return line;
}

#endif
