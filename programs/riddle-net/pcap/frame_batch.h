/* A batch of consecutive captured frames. */
#ifndef RIDDLE_PCAP_FRAME_BATCH_H
#define RIDDLE_PCAP_FRAME_BATCH_H

#include "pcap/packet.h"

/* A batch and its payloads should stay in a core's cache until they are scanned. */
enum { FRAME_BATCH_SIZE = 192 << 10 };

typedef struct {
    frame_header header;
    frame_reference reference;
    size_t offset; /* in frame_batch.bytes */
} captured_frame;

/* A zero-initialized batch is empty. */
typedef struct {
    buffer frames; /* of captured_frame */
    buffer bytes;
} frame_batch;

static inline span get_frame_bytes(const frame_batch *batch, const captured_frame *frame) {
    const uint8_t *start = buffer_data(&batch->bytes) + frame->offset;
    return (span){start, start + frame->header.captured_size};
}

static inline void free_frame_batch(frame_batch *batch) {
    buffer_free(&batch->frames);
    buffer_free(&batch->bytes);
}

#endif
