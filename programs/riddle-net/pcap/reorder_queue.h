/* Segments that arrived out of order, sorted by offset. Where they overlap, the bytes that were
 * added first are kept. nullptr is an empty queue. */
#ifndef RIDDLE_PCAP_REORDER_QUEUE_H
#define RIDDLE_PCAP_REORDER_QUEUE_H

#include "pcap/stream_context.h"

/* Insertion is linear in the number of segments, so callers must drain a queue that has more. */
enum { MAX_QUEUED_SEGMENTS = 4096 };

typedef struct queued_segment {
    struct queued_segment *next;
    uint64_t offset;
    frame_reference frame;
    uint32_t size;
    uint32_t truncated_size; /* of the bytes after it that its packet lost to the snapshot length */
    bool is_scanned;         /* for LITERAL_TYPES */
    bool lacks_fragments;    /* as in its packet */
    uint8_t bytes[];
} queued_segment;

typedef struct {
    queued_segment *first;
    queued_segment *last_inserted; /* or nullptr; the next segment usually follows it */
    size_t size;                   /* of all payloads */
    uint32_t count, unscanned_count;
} reorder_queue;

static inline span get_segment_bytes(const queued_segment *segment) {
    return (span){segment->bytes, segment->bytes + segment->size};
}

void enqueue_segment(stream_context *context, reorder_queue **queue, const packet *segment,
                     uint64_t offset, bool is_scanned);

/* Returns the first segment at or after `offset`, or nullptr. */
queued_segment *find_segment(const reorder_queue *queue, uint64_t offset);

/* Frees `segment`, and the queue if it is then empty. */
void remove_segment(stream_context *context, reorder_queue **queue, queued_segment *segment);

void free_reorder_queue(stream_context *context, reorder_queue **queue);

#endif
