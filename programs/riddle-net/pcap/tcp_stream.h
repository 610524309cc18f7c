/* One direction of a TCP connection. Its bytes go to two consumers:
 *
 *  - a range_set, which scans them for text and digests on arrival, in any order;
 *  - a message_reader, which parses them in order, so that segments after a gap are queued for it.
 *
 * In HTTP and MIME, a segment after a gap may belong to an encoded body, which must be scanned only
 * once and in its decoded form. There, the range_set too gets a segment only when the reader does.
 *
 * Where segments overlap, the bytes that were captured first are kept. */
#ifndef RIDDLE_PCAP_TCP_STREAM_H
#define RIDDLE_PCAP_TCP_STREAM_H

#include "pcap/stream_context.h"

typedef struct tcp_stream tcp_stream;

/* `segment` is any segment of the stream, and is not added. */
tcp_stream *new_stream(stream_context *context, const packet *segment);
void add_segment(stream_context *context, tcp_stream *stream, const packet *segment);

void prefetch_streams(const stream_context *context, const tcp_stream *const *streams,
                      size_t count);

/* A list of only addresses needs no more than the segments that start like a message. While a
 * stream is idle, the caller may withhold each next segment that leaves it so, which saves the
 * cache misses on the stream. It must then call resume_stream before it adds another. */
bool is_stream_idle(const stream_context *context, const tcp_stream *stream,
                    const flow_endpoints *endpoints, uint32_t *next_sequence);
bool leaves_stream_idle(const packet *segment);
void resume_stream(tcp_stream *stream, uint32_t next_sequence);

/* Returns whether every byte from the SYN to the FIN has arrived. */
bool is_stream_complete(const tcp_stream *stream);

/* Returns whether the list needs the stream's next bytes. `stream` is nullptr before any data. */
bool needs_next_bytes(const stream_context *context, const tcp_stream *stream,
                      const flow_endpoints *endpoints);

/* Searches what waited for more bytes, and frees the stream. Returns whether it was HTTP/2, and the
 * list needed that decoded. */
bool finish_stream(stream_context *context, tcp_stream *stream, const flow_endpoints *endpoints);

#endif
