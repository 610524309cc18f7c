/* Passes a capture through its stages, one frame batch at a time: read, decode, scan, report. The
 * stages run in parallel, and all but the scan process batches in capture order. */
#ifndef RIDDLE_PCAP_PIPELINE_H
#define RIDDLE_PCAP_PIPELINE_H

#include "pcap/capture.h"
#include "pcap/report.h"
#include "pcap/search.h"

typedef struct {
    search_context *search;
    report *output; /* its flow log, if any, also receives the flows */
    drop_counters *drops;
    size_t threads;
    /* Optional, and called after each read. Returning true ends the search as the end of the
     * capture would, but leaves the remaining frames to another call. */
    bool (*should_pause)(void *context);
    void *context;
} capture_search;

/* `source` must be open. Returns whether the search was paused. */
bool search_capture(capture *source, const capture_search *options);

#endif
