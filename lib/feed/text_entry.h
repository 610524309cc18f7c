/* Text entries, and their variants: the other forms in which data may have the same text. */
#ifndef RIDDLE_FEED_TEXT_ENTRY_H
#define RIDDLE_FEED_TEXT_ENTRY_H

#include "feed/parser.h"

/* Returns the first non-ASCII byte of `text`, or its end. */
static inline const uint8_t *find_non_ascii(span text) {
    constexpr uint64_t HIGH_BITS = 0x8080808080808080;
    for (u8x16 block; span_size(text) >= sizeof block; text.start += sizeof block) {
        memcpy(&block, text.start, sizeof block);
        if (any_byte_is_set(block & 0x80))
            return text.start + find_first_set_byte(block & 0x80);
    }
    if (span_size(text) >= 8 && !((load_u64(text.start) | load_u64(text.end - 8)) & HIGH_BITS))
        return text.end;
    while (!is_empty(text) && *text.start < 0x80)
        text.start++;
    return text.start;
}

/* Emits a text entry and, unless the format is exact, its variants. Returns OUTCOME_READ. */
parse_outcome riddle_emit_text(feed_parser *parser, span text, span label);

/* Emits the variants of `text`, which is valid UTF-8 and the parser's last entry: its normal forms
 * NFC and NFD, and each of them with plain spaces and without invisible marks. */
void riddle_emit_variants(feed_parser *parser, span text);

/* The same for ASCII and most European text, several times as fast, and with validation. Returns
 * false, and emits nothing, for any other `text`. */
bool riddle_emit_simple_variant(feed_parser *parser, span text);

#endif
