/* Selects the frames for --write-flows.
 *
 * A flow may match long after its first frame. So the search logs the flow of every frame to a
 * temporary file, and the selected frames are then copied in a second pass over the capture. */
#ifndef RIDDLE_PCAP_FLOW_LOG_H
#define RIDDLE_PCAP_FLOW_LOG_H

#include <stdio.h>

#include "pcap/packet.h"

typedef struct {
    FILE *file;
    buffer matched_depths;  /* for each frame number, a bit for each tunnel depth with a match */
    buffer selected_frames; /* for each frame number, whether it is to be saved */
} flow_log;

void open_flow_log(flow_log *log);
void close_flow_log(flow_log *log);

/* Records that the packet at `tunnel_depth` in a frame belongs to the flow `flow_id`. */
void log_flow_packet(flow_log *log, uint64_t frame_number, uint8_t tunnel_depth, uint64_t flow_id);

/* Records that a frame holds a fragment of the datagram that was decoded as `datagram_number`. */
void log_fragment(flow_log *log, uint64_t frame_number, uint64_t datagram_number);

/* May run in parallel with the two functions above. */
void log_match(flow_log *log, uint64_t frame_number, uint8_t tunnel_depth);

/* Call it after the search, and before is_frame_selected. */
void select_matched_flows(flow_log *log);
bool is_frame_selected(const flow_log *log, uint64_t frame_number);

#endif
