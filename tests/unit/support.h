/* cmocka, and the helpers that the unit tests share. */
#ifndef RIDDLE_TESTS_SUPPORT_H
#define RIDDLE_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "inputs.h"

#define assert_ok(call) assert_int_equal(call, RIDDLE_OK)

#define assert_bytes_equal(actual, expected)                                                       \
    do {                                                                                           \
        riddle_bytes actual_bytes = (actual), expected_bytes = (expected);                         \
        assert_int_equal(actual_bytes.size, expected_bytes.size);                                  \
        assert_memory_equal(actual_bytes.data, expected_bytes.data, actual_bytes.size);            \
    } while (false)

/* CTest runs a program that calls this once for each kernel, and counts status 77 as skipped. */
static inline void skip_unless_kernel_is_supported(void) {
    const char *requested = getenv("RIDDLE_KERNEL");
    if (requested && strcmp(requested, riddle_kernel_name()) != 0)
        exit(77);
}

#endif
