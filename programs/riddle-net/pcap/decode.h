/* Decodes frames down to their transport payload, and passes the packets to the flow table. */
#ifndef RIDDLE_PCAP_DECODE_H
#define RIDDLE_PCAP_DECODE_H

#include "pcap/flows.h"
#include "pcap/fragments.h"

typedef struct {
    drop_counters *drops;
    size_t queue_length;
    packet queue[PACKET_BATCH_SIZE];
    flow_table flows;
    fragment_table fragments;
} frame_decoder;

/* `log` is nullptr without --write-flows. The decoder must not be moved after this call. */
void init_decoder(frame_decoder *decoder, search_context *search, drop_counters *drops,
                  flow_log *log);

/* The frame's bytes must last until the decoder is drained or finished. `truncated_size` is the
 * number of its bytes that were not captured. */
void decode_frame(frame_decoder *decoder, unsigned link_type, span bytes, size_t truncated_size,
                  frame_reference frame);
void drain_decoder(frame_decoder *decoder);
void finish_decoder(frame_decoder *decoder);

#endif
