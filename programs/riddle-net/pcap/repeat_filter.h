/* Segments that arrive before their message's header are scanned as raw bytes at once, and again in
 * decoded form when the header has come. This drops the matches that the second scan repeats. */
#ifndef RIDDLE_PCAP_REPEAT_FILTER_H
#define RIDDLE_PCAP_REPEAT_FILTER_H

#include "pcap/packet.h"
#include "riddle/map.h"

/* A zero-initialized filter is empty. */
typedef struct {
    riddle_map *counts; /* of provisional matches, by flow direction and entry */
} repeat_filter;

/* Call it for the matches in the order of their scans. `pass` is not SCAN_ONCE. */
bool is_repeated_match(repeat_filter *filter, const flow_endpoints *endpoints, uint32_t entry,
                       scan_pass pass);

void clear_repeat_filter(repeat_filter *filter);

#endif
