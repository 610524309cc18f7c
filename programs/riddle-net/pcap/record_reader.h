/* Parses pcap and pcapng in place, from large reads.
 *
 * libpcap is not used for this: it copies each record twice, and rejects valid pcapng files whose
 * interfaces differ in link type or snapshot length, or whose sections differ in byte order. */
#ifndef RIDDLE_PCAP_RECORD_READER_H
#define RIDDLE_PCAP_RECORD_READER_H

#include "pcap/frame_batch.h"

typedef enum { FORMAT_UNKNOWN, FORMAT_CLASSIC, FORMAT_PCAPNG } capture_format;

/* Zero-initialize the reader, then set its first two fields. */
typedef struct {
    /* Reads up to `capacity` bytes, blocking only for the first. Returns 0 at the end. */
    size_t (*read)(void *context, uint8_t *bytes, size_t capacity);
    void *context;

    capture_format format;
    bool is_swapped;           /* the section's byte order is not the host's */
    bool may_swap_sizes;       /* before version 2.4, a record's two sizes came in either order */
    size_t record_header_size; /* of the classic format */
    buffer interfaces;         /* of the current section */
    bool has_link_type, has_mixed_links;
    uint16_t first_link_type;
    uint64_t frame_count;
    buffer carry_over; /* the start of a record that the last read did not complete */
    size_t skip_size;  /* of the rest of a large block that holds no packet */
    const char *error; /* why the capture is invalid, or nullptr */
} record_reader;

/* Replaces the contents of `batch` with the next frames, reading only while it has none. Returns
 * false if they are the last, because the input has ended or `reader->error` is set. */
bool read_records(record_reader *reader, frame_batch *batch);

void destroy_record_reader(record_reader *reader);

#endif
