#include "report/timeline.h"

#include <assert.h>

#include "base/bits.h"

/* Widths are round durations up to a day, and double from there. */
static int64_t get_next_width(int64_t width) {
    static const int64_t widths[] = {5, 15, 60, 300, 900, 1800, 3600, 10800};
    for (const int64_t *next = widths; next < widths + COUNT_OF(widths); next++)
        if (*next > width)
            return *next;
    return 2 * width;
}

static void widen_bins(timeline *histogram) {
    timeline wider = {.width = get_next_width(histogram->width)};
    int64_t factor = wider.width / histogram->width;
    wider.first_bin = histogram->first_bin / factor;
    wider.last_bin = histogram->last_bin / factor;
    for (int64_t bin = histogram->first_bin; bin <= histogram->last_bin; bin++)
        wider.counts[bin / factor % TIMELINE_BIN_COUNT] += timeline_get_count(histogram, bin);
    *histogram = wider;
}

void timeline_add(timeline *histogram, int64_t seconds) {
    assert(seconds >= 0);
    if (histogram->width == 0)
        *histogram = (timeline){.width = 1, .first_bin = seconds, .last_bin = seconds};
    int64_t bin = seconds / histogram->width;
    while (bin - histogram->first_bin >= TIMELINE_BIN_COUNT ||
           histogram->last_bin - bin >= TIMELINE_BIN_COUNT) {
        widen_bins(histogram);
        bin = seconds / histogram->width;
    }
    histogram->first_bin = bin < histogram->first_bin ? bin : histogram->first_bin;
    histogram->last_bin = bin > histogram->last_bin ? bin : histogram->last_bin;
    histogram->counts[bin % TIMELINE_BIN_COUNT]++;
}
