/* Recognizes keys in another encoding than the list's, for which "not listed" would mislead. */
#ifndef RIDDLE_LISTS_KEY_ENCODING_H
#define RIDDLE_LISTS_KEY_ENCODING_H

#include "text/lines.h"
#include "text/span.h"
#include "text/utf8.h"

/* Returns whether `text` is valid UTF-8 without NUL bytes.
 * Keys are nearly always ASCII, which one branch-free vector pass confirms. */
static inline bool is_utf8_text(span text) {
    u8x16 is_nul_or_non_ascii = {};
    span tail = text;
    for (u8x16 block; span_size(tail) >= sizeof block; tail.start += sizeof block) {
        memcpy(&block, tail.start, sizeof block);
        is_nul_or_non_ascii |= (block - 1) | block;
    }
    span unchecked = any_byte_is_set(is_nul_or_non_ascii & 0x80) ? text : tail;
    return find_byte(unchecked, '\0') == unchecked.end &&
           utf8_is_valid(unchecked.start, span_size(unchecked));
}

#endif
