/* Prints the matches and the summary of `riddle pcap`, and passes matches on to -w and
 * --write-flows. */
#ifndef RIDDLE_PCAP_REPORT_H
#define RIDDLE_PCAP_REPORT_H

#include "common/quantity.h"
#include "pcap/flow_log.h"
#include "pcap/match.h"
#include "pcap/packet_writer.h"

/* The caller sets the fields above `set`, and zeroes the rest. */
typedef struct {
    bool json, tallies, shows_names;
    bool is_quiet;         /* standard output carries packets instead of matches */
    packet_writer *writer; /* for -w, or nullptr */
    flow_log *log;         /* for --write-flows, or nullptr */
    const char *capture_name;

    const list_set *set;
    uint64_t match_count, suppressed_count;
    riddle_region counts; /* of uint64_t, for each entry of `set` */
    buffer text;
    int64_t second;       /* of the last match */
    short_text timestamp; /* the formatted time of the last match, or empty */
} report;

/* Matches refer to `set` between these two calls. The second prints the tally. */
void begin_list_report(report *output, const list_set *set);
void end_list_report(report *output);

/* The callback for match_rules, whose context is the report. */
void report_match(void *context, const traffic_match *match);
void flush_report(report *output);

/* Prints the counts of suppressed matches and of unsearched traffic, and frees the report. Returns
 * whether all traffic was searched. */
bool close_report(report *output, const drop_counters *drops);

#endif
