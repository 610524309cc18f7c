#include "base/bit_positions.h"

/* The position of the n-th set bit equals the number of low-order prefixes with at most n set
 * bits. */
#define HAS_AT_MOST(byte, mask, n) (__builtin_popcount((byte) & (mask)) <= (n))
#define POSITION(b, n)                                                                             \
    (HAS_AT_MOST(b, 1, n) + HAS_AT_MOST(b, 3, n) + HAS_AT_MOST(b, 7, n) + HAS_AT_MOST(b, 15, n) +  \
     HAS_AT_MOST(b, 31, n) + HAS_AT_MOST(b, 63, n) + HAS_AT_MOST(b, 127, n))
#define ROW(b)                                                                                     \
    {POSITION(b, 0), POSITION(b, 1), POSITION(b, 2), POSITION(b, 3),                               \
     POSITION(b, 4), POSITION(b, 5), POSITION(b, 6), POSITION(b, 7)}
#define ROWS_4(b) ROW(b), ROW((b) + 1), ROW((b) + 2), ROW((b) + 3)
#define ROWS_16(b) ROWS_4(b), ROWS_4((b) + 4), ROWS_4((b) + 8), ROWS_4((b) + 12)
#define ROWS_64(b) ROWS_16(b), ROWS_16((b) + 16), ROWS_16((b) + 32), ROWS_16((b) + 48)

alignas(16) const uint16_t riddle_bit_positions[256][8] = {ROWS_64(0), ROWS_64(64), ROWS_64(128),
                                                           ROWS_64(192)};
