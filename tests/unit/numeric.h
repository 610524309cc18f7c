/* Assertions on numbers of any type, which report both values on failure. */
#ifndef RIDDLE_TESTS_NUMERIC_H
#define RIDDLE_TESTS_NUMERIC_H

#include <math.h>

#include "support.h"

#define assert_relation(left, operator, right)                                                     \
    do {                                                                                           \
        auto left_operand = (left);                                                                \
        auto right_operand = (right);                                                              \
        double left_value = (double)left_operand, right_value = (double)right_operand;             \
        if (!(left_value operator right_value))                                                    \
            fail_msg("expected %s %s %s, but the values are %g and %g", #left, #operator, #right,  \
                     left_value, right_value);                                                     \
    } while (false)

#define assert_less_than(actual, limit) assert_relation(actual, <, limit)
#define assert_at_most(actual, limit) assert_relation(actual, <=, limit)
#define assert_near(actual, expected, tolerance)                                                   \
    assert_at_most(fabs((actual) - (expected)), tolerance)

#endif
