/* The state that all streams of a capture share, and the buffer that counts against its limit. */
#ifndef RIDDLE_PCAP_STREAM_CONTEXT_H
#define RIDDLE_PCAP_STREAM_CONTEXT_H

#include "pcap/body_digests.h"
#include "pcap/pool.h"

typedef struct {
    search_context *search;
    drop_counters *drops;
    size_t buffered_bytes;   /* allocated with malloc for any flow, or retained for -w */
    object_pool memory;      /* of tcp_stream objects */
    size_t grown_since_trim; /* bytes of streams allocated without reusing a freed object */
    buffer newlines;         /* stand in for bytes that are scanned only in their decoded form */
    buffer decoder_output;
    uintptr_t last_decoder; /* the address of the decoder_chain that is in the cache */
    digest_algorithms digest_algorithms;
} stream_context;

/* All streams must have been finished. */
void destroy_stream_context(stream_context *context);

/* As malloc and free, for memory that counts against the limit. */
void *allocate_counted(stream_context *context, size_t size);
void free_counted(stream_context *context, void *memory, size_t size);

/* Replaces the frame that `*holder` retains. */
void replace_frame(stream_context *context, frame_reference *holder, frame_reference frame);

/* Bytes that wait for the rest of their message or token. nullptr is an empty buffer. */
typedef struct {
    frame_reference last_frame;
    uint32_t size, capacity;
    uint8_t bytes[];
} stream_buffer;

static inline span get_buffered_bytes(const stream_buffer *buffered) {
    return buffered ? (span){buffered->bytes, buffered->bytes + buffered->size}
                    : span_from_string("");
}

void append_to_stream_buffer(stream_context *context, stream_buffer **buffered, span bytes,
                             frame_reference frame);
void free_stream_buffer(stream_context *context, stream_buffer **buffered);

#endif
