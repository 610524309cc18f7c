/* The sink that fills report_results. Worker threads turn matches into occurrences, which includes
 * parsing timestamps; the searcher then delivers them in order, to be aggregated serially. */
#ifndef RIDDLE_REPORT_SINK_H
#define RIDDLE_REPORT_SINK_H

#include <stdatomic.h>

#include "report/results.h"
#include "riddle/search.h"

typedef struct {
    report_results *results;
    int64_t start_time;
    /* By entry ID, if the results keep details: bit `is_suppressed` is set once no more samples are
     * needed, so that workers stop sending them. */
    atomic_uchar *has_all_samples;
    const char *current_path; /* of the current file, until it is added to the results */
} report_sink;

riddle_sink init_report_sink(report_sink *sink, report_results *results);
void destroy_report_sink(report_sink *sink);

#endif
