#include "record/excerpt.h"

#include "text/utf8.h"

text_excerpt riddle_make_excerpt(span text) {
    text_excerpt excerpt = {};
    char *output = excerpt.text,
         *limit = excerpt.text + sizeof excerpt.text - UTF8_MAX_SIZE - sizeof "...";
    while (!is_empty(text) && output < limit) {
        utf8_char next = utf8_decode_first(text.start, span_size(text));
        bool is_safe = utf8_is_printable(next);
        if (is_safe)
            output = mempcpy(output, text.start, next.size);
        else
            *output++ = *text.start == '\t' ? ' ' : '?';
        text.start += is_safe ? next.size : 1;
    }
    if (!is_empty(text))
        memcpy(output, "...", sizeof "...");
    return excerpt;
}
