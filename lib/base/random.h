#ifndef RIDDLE_BASE_RANDOM_H
#define RIDDLE_BASE_RANDOM_H

#include "riddle/base.h"

/* Fills `bytes` from the operating system. */
riddle_status riddle_random_bytes(void *bytes, size_t size);

/* Fills `words` from `*seed`, or from the operating system for nullptr. */
riddle_status riddle_random_words(uint64_t *words, size_t count, const uint64_t *seed);

/* The next word of the SplitMix64 sequence, which any `*state` starts. Not for secrets. */
static inline uint64_t next_random(uint64_t *state) {
    uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

#endif
