/* A prefilter for lists whose entries end in a separator and a short word: domains, e-mail
 * addresses, file names.
 *
 * A "mark" is a separator that is followed by a letter, which excludes the dots in numbers. An
 * entry's "tail" is the bytes after its last mark. A scan finds the marks of the text, and looks up
 * the four bytes after each to get the sizes of the tails that could start there. */
#ifndef RIDDLE_MATCH_TAIL_TABLE_H
#define RIDDLE_MATCH_TAIL_TABLE_H

#include "match/plan.h"

enum {
    BYTE_PAIR_COUNT = 1 << 10, /* a pair is indexed by the low five bits of each byte */
    LONG_TAIL_SIZE = 16,
    LETTER_BIT = 0x40, /* set in all letters and a few symbols, but in no digit */
};

typedef struct {
    uint32_t max_tail_size; /* below MAX_WINDOW; 0 if the list has no tail table */
    uint16_t separator;
    uint16_t omits_outliers; /* the table is valid only for PREFILTER_MAIN */
    /* By a tail's first and second pair of bytes. Bit i is set if such a tail has i + 1 bytes, and
     * the last bit if it has at least LONG_TAIL_SIZE. */
    uint16_t sizes[2][BYTE_PAIR_COUNT];
} tail_table;

/* Returns the indices of the two pairs in four little-endian `bytes`, in the halves of the result.
 */
ALWAYS_INLINE uint32_t get_pair_indices(uint32_t bytes) {
    return (bytes & 0x001f001f) | (bytes >> 3 & 0x03e003e0);
}

/* Fills the zeroed `table` if the list suits it. `prefilters` must be complete. */
void riddle_build_tail_table(tail_table *table, const prefilter prefilters[PREFILTER_COUNT],
                             const riddle_entries *entries);

#endif
