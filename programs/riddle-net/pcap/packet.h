/* Types that all of `riddle pcap` shares. Its files, in the order of the data flow:
 *
 *   pcap.c            options, and the loop over captures
 *   pipeline.c        the stages of one capture, and their threads
 *   capture.c         files, pipes and interfaces; record_reader.c parses pcap and pcapng
 *   decode.c          from a frame to its transport payload, with link.c, tunnel.c and fragments.c
 *   flows.c           the flow table and its memory limits; pool.c allocates the flows
 *   tcp_stream.c      one direction of TCP, with range_set.c and reorder_queue.c
 *   message_reader.c  a stream's bytes in order; framing.c finds the messages in them
 *   resync.c          where parsing resumes after unrecognized bytes
 *   dns.c, tls.c, http.c, http_body.c, websocket.c, mime.c, proxy.c, quic.c, icmp.c   the protocols
 *   content_scanner.c a decoded body, part or message; decoder_chain.c decompresses it
 *   search.c          what the list needs, and where each type of entry is searched
 *   scan_batch.c      bulk scans of raw payloads; field_batch.c does names, URLs and cleartext
 *   report.c          prints the matches; packet_writer.c and flow_log.c save packets */
#ifndef RIDDLE_PCAP_PACKET_H
#define RIDDLE_PCAP_PACKET_H

#include <assert.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/message.h"
#include "text/span.h"

typedef struct {
    int64_t microseconds; /* since 1970 */
    uint32_t captured_size, original_size;
    uint16_t link_type;   /* a LINKTYPE value, as in capture files */
    bool has_mixed_links; /* the capture has declared several link types by this frame */
} frame_header;

/* A copy of a frame, retained while a match that -w must save can still refer to it. */
typedef struct {
    atomic_size_t reference_count;
    bool is_written;
    frame_header header;
    uint8_t bytes[];
} retained_frame;

typedef struct {
    uint64_t number;
    int64_t microseconds;
    retained_frame *retained; /* nullptr without -w */
} frame_reference;

static inline frame_reference retain_frame(frame_reference frame) {
    if (frame.retained)
        frame.retained->reference_count++;
    return frame;
}

static inline size_t get_retained_size(frame_reference frame) {
    return frame.retained ? sizeof *frame.retained + frame.retained->header.captured_size : 0;
}

static inline void release_frame(frame_reference frame) {
    assert(!frame.retained || frame.retained->reference_count > 0);
    if (frame.retained && --frame.retained->reference_count == 0)
        free(frame.retained);
}

/* The struct has no padding, because its bytes are a hash map key. */
typedef struct {
    uint8_t addresses[2][16]; /* the source's, then the destination's */
    uint16_t ports[2];
    uint8_t protocol, address_size;
    bool has_ports;
    uint8_t tunnel_depth; /* the number of tunnels around the packet */
} flow_endpoints;

static_assert(sizeof(flow_endpoints) == 40);

/* See repeat_filter.h. */
typedef enum : uint8_t { SCAN_ONCE, SCAN_PROVISIONAL, SCAN_REPEATED } scan_pass;

typedef struct {
    flow_endpoints endpoints;
    frame_reference frame;
    span payload;
    size_t truncated_size; /* bytes of the payload that were not captured */
    uint32_t sequence;
    bool is_syn : 1, is_fin : 1;
    bool is_icmp_error : 1;
    bool lacks_fragments : 1; /* which are counted as such, and explain any `truncated_size` */
    scan_pass scan_pass;
} packet;

/* False for a bare acknowledgement. */
static inline bool occupies_sequence_space(const packet *decoded) {
    return !is_empty(decoded->payload) || decoded->truncated_size || decoded->is_syn ||
           decoded->is_fin;
}

static inline bool uses_port(const flow_endpoints *endpoints, uint16_t port) {
    return endpoints->ports[0] == port || endpoints->ports[1] == port;
}

/* For a flow whose start is missing: HTTPS and QUIC, DNS over those, IPsec, or WireGuard. This only
 * decides whether lost bytes count as unsearched; the captured bytes are searched anyway. */
static inline bool has_encrypted_port(const flow_endpoints *endpoints) {
    return uses_port(endpoints, 443) || uses_port(endpoints, 853) ||
           (endpoints->protocol == IPPROTO_UDP &&
            (uses_port(endpoints, 4500) || uses_port(endpoints, 51820)));
}

/* For a stream that has shown no HTTP header: whether it is likely to be HTTP all the same. */
static inline bool has_http_port(const flow_endpoints *endpoints) {
    return uses_port(endpoints, 80) || uses_port(endpoints, 3128) || uses_port(endpoints, 8000) ||
           uses_port(endpoints, 8080);
}

static inline bool has_mail_port(const flow_endpoints *endpoints) {
    return uses_port(endpoints, 25) || uses_port(endpoints, 587) || uses_port(endpoints, 143);
}

/* Counts of the traffic that the list needed but that was not searched. */
typedef struct {
    uint64_t undecoded, truncated, dropped_by_kernel, incomplete_datagrams;
    uint64_t gaps, late_segments, oversized_messages, undecoded_bodies, incomplete_handshakes;
    uint64_t partial_bodies, undecoded_websockets, undecoded_mail, http2_connections, evicted_flows,
        expired_flows;
} drop_counters;

static inline void count_truncated_packet(drop_counters *drops, const packet *truncated) {
    drops->truncated += !truncated->lacks_fragments;
}

static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const uint8_t *)start + offset);
    __builtin_prefetch((const uint8_t *)start + size - 1);
}

static inline unsigned read_be16(const uint8_t *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static inline uint32_t read_be32(const uint8_t *bytes) {
    return (uint32_t)read_be16(bytes) << 16 | read_be16(bytes + 2);
}

static inline unsigned read_le16(const uint8_t *bytes) {
    return (unsigned)bytes[1] << 8 | bytes[0];
}

static inline uint32_t read_le32(const uint8_t *bytes) {
    return (uint32_t)read_le16(bytes + 2) << 16 | read_le16(bytes);
}

/* The last bytes of a stream, the latest in the lowest 8 bits. */
typedef uint32_t byte_history;

enum : byte_history { CRLF_HISTORY = '\r' << 8 | '\n' };

static inline byte_history extend_history(byte_history history, span text) {
    if (span_size(text) >= sizeof history)
        return read_be32(text.end - sizeof history);
    for (; !is_empty(text); text.start++)
        history = history << 8 | *text.start;
    return history;
}

/* Consumes `size` bytes and returns their start. Returns nullptr if `text` is shorter. */
static inline const uint8_t *consume_bytes(span *text, size_t size) {
    if (span_size(*text) < size)
        return nullptr;
    text->start += size;
    return text->start - size;
}

/* Consumes and returns `size` bytes, or all of `text` if it is shorter. */
static inline span consume_up_to(span *text, size_t size) {
    span consumed = {text->start, text->start + min_size(size, span_size(*text))};
    text->start = consumed.end;
    return consumed;
}

/* Whether `text` starts with `prefix`, or could once more bytes arrive. */
static inline bool may_start_with(span text, const void *prefix, size_t prefix_size) {
    return is_empty(text) || (*text.start == *(const uint8_t *)prefix &&
                              !memcmp(text.start, prefix, min_size(span_size(text), prefix_size)));
}

#endif
