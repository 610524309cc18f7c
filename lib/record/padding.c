#include "record/padding.h"

#include "text/utf8.h"

static bool is_padding(uint32_t code) {
    return code == ' ' || code == '\t' || is_unicode_space(code) || is_invisible_mark(code);
}

span riddle_trim_padding(span text) {
    /* Indentation varies in length, so a loop over its bytes would mispredict. */
    if (span_size(text) >= sizeof(u8x16)) {
        u8x16 bytes;
        memcpy(&bytes, text.start, sizeof bytes);
        u8x16 others = (u8x16)((bytes != ' ') & (bytes != '\t'));
        text.start += any_byte_is_set(others) ? find_first_set_byte(others) : sizeof bytes;
    }
    text = trim_blanks(text);
    if (is_evidently_trimmed(text))
        return text;
    while (!is_empty(text)) {
        utf8_char first = utf8_decode_first(text.start, span_size(text));
        if (!is_padding(first.code))
            break;
        text.start += first.size;
    }
    while (!is_empty(text)) {
        utf8_char last = utf8_decode_last(text.start, span_size(text));
        if (!is_padding(last.code))
            break;
        text.end -= last.size;
    }
    return text;
}
