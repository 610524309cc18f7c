#ifndef RIDDLE_BASE_BIT_POSITIONS_H
#define RIDDLE_BASE_BIT_POSITIONS_H

#include <stdint.h>

/* For each byte value, the positions of its set bits in ascending order. */
extern const uint16_t riddle_bit_positions[256][8] __attribute__((visibility("hidden")));

#endif
