/* Sets of bytes and tables indexed by byte, laid out for the shuffle instructions of every
 * kernel. */
#ifndef RIDDLE_BASE_BYTE_SET_H
#define RIDDLE_BASE_BYTE_SET_H

#include <stdint.h>

/* Exact for ASCII; the non-ASCII bytes are either all members or none. Zeroed memory is the
 * empty set. */
typedef struct {
    uint8_t rows[16]; /* bit h of rows[l] stands for the byte 0xhl */
    bool has_non_ascii;
} byte_set;

static inline void byte_set_add(byte_set *set, uint8_t byte) {
    if (byte < 128)
        set->rows[byte & 15] |= (uint8_t)(1U << (byte >> 4));
    else
        set->has_non_ascii = true;
}

static inline bool byte_set_has(const byte_set *set, uint8_t byte) {
    return byte < 128 ? set->rows[byte & 15] >> (byte >> 4) & 1 : set->has_non_ascii;
}

static inline void byte_set_add_all(byte_set *set, const byte_set *more) {
    for (int row = 0; row < 16; row++)
        set->rows[row] |= more->rows[row];
    set->has_non_ascii |= more->has_non_ascii;
}

/* Eight flags for each byte. A look-up returns a superset of the flags added for that byte. The
 * false positives depend on whether the kernel indexes by seven bits or by nibbles. */
typedef struct {
    uint8_t by_low_seven_bits[128];
    uint8_t by_low_nibble[16], by_high_nibble[16];
} byte_table;

static inline void byte_table_add(byte_table *table, uint8_t byte, uint8_t flags) {
    table->by_low_seven_bits[byte & 127] |= flags;
    table->by_low_nibble[byte & 15] |= flags;
    table->by_high_nibble[byte >> 4] |= flags;
}

#endif
