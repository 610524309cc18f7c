/* Searches and digests decoded content that arrives in order: an HTTP body, a MIME part or a
 * WebSocket message. */
#ifndef RIDDLE_PCAP_CONTENT_SCANNER_H
#define RIDDLE_PCAP_CONTENT_SCANNER_H

#include "pcap/stream_context.h"

typedef struct content_scanner content_scanner;

/* `scans_literals` is false if the same bytes are scanned for LITERAL_TYPES as raw payload. */
content_scanner *new_content_scanner(stream_context *context, const char *location,
                                     bool scans_literals);

void scan_content(stream_context *context, content_scanner *scanner, const packet *source,
                  span content);
void digest_content(stream_context *context, content_scanner *scanner, const packet *source,
                    span content);

/* Searches what waited for more bytes, and frees `*scanner`, which may be nullptr. The digests are
 * reported at `digest_location`, or discarded if that is nullptr. */
void finish_content(stream_context *context, content_scanner **scanner,
                    const flow_endpoints *endpoints, const char *digest_location);

#endif
