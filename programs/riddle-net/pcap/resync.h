/* Examines the bytes of an unsynchronized stream: finds where parsing can resume, however the
 * stream is segmented, and recognizes what cannot be decoded without the stream's start. */
#ifndef RIDDLE_PCAP_RESYNC_H
#define RIDDLE_PCAP_RESYNC_H

#include "pcap/packet.h"

typedef enum {
    MARKER_NONE,
    MARKER_INCOMPLETE,
    /* "HTTP/1.x", which starts a status line or ends a request line, and then a header field. */
    MARKER_HTTP_VERSION,
    MARKER_MIME_FIELD,
    MARKER_BASE64_LITERAL, /* a line of base64 at the start of an IMAP literal */
} marker_type;

/* Identifies the marker at the start of `text`, which is not empty and follows `history`. */
marker_type identify_marker(byte_history history, span text);

/* The same, without MARKER_HTTP_VERSION. */
marker_type identify_line_marker(byte_history history, span line);

/* Returns the first position where identify_marker finds a marker, possibly an incomplete one, or
 * the end of `text`. */
const uint8_t *find_marker(byte_history history, span text);

/* For an HTTP version at `marker`: returns the start of the request line that it ends, if that lies
 * at or after `limit`, and otherwise `marker`. */
const uint8_t *find_request_start(const uint8_t *limit, const uint8_t *marker);

/* Whether `segment` starts with HTTP/2 frames (RFC 9113) that carry a header or a body. */
bool has_http2_frames(span segment);

/* Whether `segment` shows mail whose parts cannot be decoded: an SMTP BDAT command or an IMAP
 * range, which may interrupt a part anywhere; IMAP compression; or a header whose lines lack their
 * CR. */
bool has_undecodable_mail(span segment);

/* Whether `segment` ends in bytes that no text has, as compressed or masked data does. */
bool has_binary_tail(span segment);

/* Whether `segment` starts with a gzip or zstd stream, possibly after the size of a chunk. */
bool starts_compressed_body(span segment);

#endif
