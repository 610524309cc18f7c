/* A histogram of times in constant memory. Its bins widen as the range of the times grows. */
#ifndef RIDDLE_REPORT_TIMELINE_H
#define RIDDLE_REPORT_TIMELINE_H

#include <stdint.h>

enum { TIMELINE_BIN_COUNT = 96 };

/* Zero-initialized, it is empty. The time t is counted in counts[t / width % TIMELINE_BIN_COUNT],
 * so the range can grow at either end without moving bins. */
typedef struct {
    int64_t width; /* in seconds; each width is a multiple of all smaller ones */
    int64_t first_bin, last_bin;
    uint64_t counts[TIMELINE_BIN_COUNT];
} timeline;

/* `seconds` must not be negative. */
void timeline_add(timeline *histogram, int64_t seconds);

static inline uint64_t timeline_get_count(const timeline *histogram, int64_t bin) {
    return histogram->counts[bin % TIMELINE_BIN_COUNT];
}

#endif
