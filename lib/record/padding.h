/* Padding: the blanks, Unicode spaces and invisible marks that pasted text has around a value. */
#ifndef RIDDLE_RECORD_PADDING_H
#define RIDDLE_RECORD_PADDING_H

#include "text/span.h"

/* A space other than U+0020. */
static inline bool is_unicode_space(uint32_t code) {
    return code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 ||
           code == 0x202f || code == 0x205f || code == 0x3000;
}

/* A soft hyphen, zero-width space, direction mark, word joiner or byte order mark. */
static inline bool is_invisible_mark(uint32_t code) {
    return code == 0xad || code == 0x200b || code == 0x200e || code == 0x200f ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) ||
           code == 0xfeff;
}

span riddle_trim_padding(span text);

/* Whether a character that starts with this byte can be padding. */
static inline bool may_start_padding(uint8_t byte) {
    return byte <= ' ' || is_one_of(byte, "\xc2\xe2\xe3\xef");
}

/* A quick test, which is false for all padded text and for a little other text. */
static inline bool is_evidently_trimmed(span text) {
    size_t size = span_size(text);
    return size == 0 || (!may_start_padding(*text.start) &&
                         ((int8_t)text.end[-1] > ' ' ||
                          (size >= 3 && text.end[-1] >= 0x80 && !may_start_padding(text.end[-2]) &&
                           !may_start_padding(text.end[-3]))));
}

/* riddle_trim_padding, without a call for most text that has none. */
static inline span trim_padding(span text) {
    return is_evidently_trimmed(text) ? text : riddle_trim_padding(text);
}

#endif
