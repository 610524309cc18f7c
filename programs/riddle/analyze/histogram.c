/* The bins of the histograms of chain lengths. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyze/analyze.h"

/* The bins cover the likely chain lengths; the first and last also take the outliers. */
void choose_bins(analysis *report) {
    double load = (double)report->keys->count / (double)report->buckets;
    double low = fmax(0, floor(load - 3.5 * sqrt(load))), high = ceil(load + 3.5 * sqrt(load)) + 1;
    double width = ceil((high - low + 1) / MAX_BINS);
    report->bin_count = (size_t)ceil((high - low + 1) / width);
    for (size_t bin = 1; bin < report->bin_count; bin++)
        report->bin_starts[bin] = (uint64_t)(low + (double)bin * width);
}

size_t find_bin(const analysis *report, uint64_t length) {
    size_t bin = 0;
    for (size_t i = 1; i < report->bin_count; i++)
        bin += length >= report->bin_starts[i];
    return bin;
}

short_text format_bin_label(const analysis *report, size_t bin) {
    short_text label;
    uint64_t first = report->bin_starts[bin];
    if (bin + 1 == report->bin_count)
        snprintf(label.text, sizeof label.text, "%" PRIu64 "+", first);
    else if (report->bin_starts[bin + 1] == first + 1)
        snprintf(label.text, sizeof label.text, "%" PRIu64, first);
    else
        snprintf(label.text, sizeof label.text, "%" PRIu64 "-%" PRIu64, first,
                 report->bin_starts[bin + 1] - 1);
    return label;
}

double get_max_bin_height(const analysis *report, const family_result *result) {
    double max_height = 0;
    for (size_t bin = 0; bin < report->bin_count; bin++)
        max_height = fmax(max_height, fmax(result->chains[bin], report->theory.chains[bin]));
    return max_height;
}
