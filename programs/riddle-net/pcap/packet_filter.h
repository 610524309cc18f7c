/* Applies --filter to the frames of a capture file, whose link types may differ. */
#ifndef RIDDLE_PCAP_PACKET_FILTER_H
#define RIDDLE_PCAP_PACKET_FILTER_H

#include "pcap/packet.h"

/* Zero-initialize the filter, then set `expression`. */
typedef struct {
    const char *expression; /* in tcpdump's syntax */
    buffer programs;        /* one for each link type seen */
} packet_filter;

/* Ends the process if the expression is invalid for the link type. */
void compile_filter(packet_filter *filter, uint16_t link_type);
bool passes_filter(packet_filter *filter, const frame_header *header, const uint8_t *bytes);

void destroy_packet_filter(packet_filter *filter);

#endif
