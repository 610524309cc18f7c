/* Collects payloads and fields to search them in bulk: one packet is too short for the vector
 * kernels. Threads may scan different batches in parallel. Matches are reported in order. */
#ifndef RIDDLE_PCAP_SCAN_BATCH_H
#define RIDDLE_PCAP_SCAN_BATCH_H

#include "pcap/field_batch.h"
#include "pcap/origins.h"

/* A digest may follow an escape such as \u003c, which is then part of its context. */
enum { MAX_ESCAPE_SIZE = 8 };

/* Zero-initialize the batch, then set its first three fields. */
typedef struct {
    const match_rules *rules;
    /* Blocks until all earlier batches are reported. Called when this batch is full. */
    void (*wait_for_predecessors)(void *owner);
    void *owner;

    type_scanner scanner;
    buffer bytes, chunks, matches;
    origin_list *origins; /* of all `bytes` if needs_match_context; otherwise of some prefixes */
    size_t frame_bytes;   /* that chunks and fields retain for -w */
    size_t next_chunk;
    field_batch fields;
} scan_batch;

/* Contiguous bytes to scan for LITERAL_TYPES: `new_data` and its context. A match is reported with
 * the chunk whose `new_data` completes the match and its context, and therefore only once. */
typedef struct {
    span prefix, new_data, suffix;
    const char *location;
    /* The end of `prefix` and the start of `suffix`, in the coordinates of the origin lists. */
    uint64_t prefix_end, suffix_start;
    const origin_list *prefix_origins, *suffix_origins;
    bool is_start_closed, is_end_closed; /* no more bytes will come beyond that edge */
    /* The chunk has only a `prefix`, to report the matches that waited on a now closed edge. */
    bool is_flush;
} payload_chunk;

void add_payload(scan_batch *batch, const packet *source, const payload_chunk *chunk);

/* See append_field. A continued field must be followed by another cleartext field. */
void add_field(scan_batch *batch, const packet *source, const field_description *description,
               span text, bool is_continued);

/* Calling both, in this order, empties the batch. */
void search_batch(scan_batch *batch);
void report_batch(scan_batch *batch);

void free_batch(scan_batch *batch);

#endif
