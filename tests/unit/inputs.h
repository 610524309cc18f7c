/* Helpers that build inputs. The fuzzers share them, and cannot include cmocka.h, whose macro
 * `fail` has the name of a function in the programs. */
#ifndef RIDDLE_TESTS_INPUTS_H
#define RIDDLE_TESTS_INPUTS_H

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/random.h"
#include "riddle/base.h"

[[gnu::returns_nonnull]] static inline void *checked_calloc(size_t count, size_t size) {
    void *memory = calloc(max_size(count, 1), size);
    if (!memory)
        abort();
    return memory;
}

/* Returns a number in [low, high]. */
static inline size_t random_between(uint64_t *state, size_t low, size_t high) {
    return low + next_random(state) % (high - low + 1);
}

static inline riddle_bytes bytes_from_string(const char *text) {
    return (riddle_bytes){text, strlen(text)};
}

#endif
