/* The entry point of a fuzzer, and assertions that abort, so that libFuzzer saves the input. */
#ifndef RIDDLE_FUZZ_H
#define RIDDLE_FUZZ_H

#include <stdio.h>

#include "inputs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void check_condition(bool condition, const char *text, const char *file, int line) {
    if (condition)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    abort();
}

#define CHECK(condition) check_condition((condition), #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == RIDDLE_OK)

#endif
