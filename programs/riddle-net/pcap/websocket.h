/* One direction of a WebSocket connection (RFC 6455): removes the framing, the masking and
 * permessage-deflate (RFC 7692), then searches and digests each message. */
#ifndef RIDDLE_PCAP_WEBSOCKET_H
#define RIDDLE_PCAP_WEBSOCKET_H

#include "pcap/stream_context.h"

typedef struct websocket_reader websocket_reader;

bool is_websocket_first_byte(uint8_t byte);

/* For a connection whose handshake is missing: whether `text` consists of whole messages. */
bool has_only_websocket_frames(span text);

/* With `is_guess`, an invalid frame shows that the stream has another protocol, and is no loss. */
websocket_reader *new_websocket_reader(stream_context *context, bool is_guess);

/* Consumes some of `text`, which is not empty. Returns false, and consumes nothing, if it starts
 * with an invalid frame header. */
bool read_websocket(stream_context *context, websocket_reader *reader, const packet *source,
                    span *text);

/* Searches what waited for more bytes, and frees the reader. */
void finish_websocket(stream_context *context, websocket_reader *reader,
                      const flow_endpoints *endpoints);

#endif
