/* Searches a stream of cleartext for TOKEN_TYPES. The stream is split only between tokens, so that
 * no byte is scanned twice: `*carry_over` holds the unfinished token, and starts as nullptr. */
#ifndef RIDDLE_PCAP_CLEARTEXT_H
#define RIDDLE_PCAP_CLEARTEXT_H

#include "pcap/stream_context.h"

void stream_cleartext(stream_context *context, stream_buffer **carry_over, const packet *source,
                      const char *location, span text);

/* Ends the stream: searches the unfinished token, and frees `*carry_over`. */
void flush_cleartext(stream_context *context, stream_buffer **carry_over,
                     const flow_endpoints *endpoints, const char *location);

#endif
