/* MD5, SHA-1, SHA-256 and SHA-512 digests, parsed from hex. */
#ifndef RIDDLE_TEXT_DIGEST_H
#define RIDDLE_TEXT_DIGEST_H

#include "text/span.h"

enum { MAX_DIGEST_SIZE = 64 };

/* Decodes 16 hex digits into 8 bytes. The result is nonzero in each lane that is no hex digit. */
ALWAYS_INLINE u8x16 decode_16_hex_digits(const uint8_t *text, uint8_t *bytes) {
    typedef uint16_t digit_pairs __attribute__((vector_size(16)));
    typedef uint8_t packed_bytes __attribute__((vector_size(8)));
    u8x16 digits;
    memcpy(&digits, text, sizeof digits);
    u8x16 letters = (u8x16)((digits | 0x20) - 'a' < 6), numerals = (u8x16)(digits - '0' < 10);
    digit_pairs nibbles = (digit_pairs)((digits & 15) + (letters & 9));
    packed_bytes packed = __builtin_convertvector(nibbles << 4 | nibbles >> 8, packed_bytes);
    memcpy(bytes, &packed, sizeof packed);
    return ~(letters | numerals);
}

/* Returns the size of `digest` (16, 20, 32 or 64), or 0 if `text` is no digest in hex. */
static inline size_t parse_hex_digest(span text, uint8_t digest[MAX_DIGEST_SIZE]) {
    size_t digit_count = span_size(text), size = digit_count / 2;
    if (digit_count != 32 && digit_count != 40 && digit_count != 64 && digit_count != 128)
        return 0;
    u8x16 invalid = {};
    for (size_t decoded = 0; decoded < size; decoded += 8) {
        size_t offset = min_size(decoded, size - 8);
        invalid |= decode_16_hex_digits(text.start + 2 * offset, digest + offset);
    }
    return any_byte_is_set(invalid) ? 0 : size;
}

#endif
