#ifndef RIDDLE_COMMON_CLOCK_H
#define RIDDLE_COMMON_CLOCK_H

#include <time.h>

/* Returns seconds since an arbitrary origin. */
static inline double get_monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
