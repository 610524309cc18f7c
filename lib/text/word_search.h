/* Finds a byte in eight bytes at once, without vector instructions. */
#ifndef RIDDLE_TEXT_WORD_SEARCH_H
#define RIDDLE_TEXT_WORD_SEARCH_H

#include "base/bits.h"

/* Bit 8 * i + 7 is set if byte i of `word` equals `byte`. */
ALWAYS_INLINE uint64_t find_equal_bytes(uint64_t word, uint8_t byte) {
    const uint64_t ones = UINT64_C(0x0101010101010101), low_bits = 0x7f * ones;
    word ^= byte * ones;
    return ~(((word & low_bits) + low_bits) | word | low_bits);
}

/* Bit i is set if end[i - 8] equals `byte`. */
ALWAYS_INLINE uint64_t find_in_last_word(const uint8_t *end, uint8_t byte) {
    return find_equal_bytes(load_u64(end - 8), byte) * UINT64_C(0x0002040810204081) >> 56;
}

#endif
