/* Reads one direction of TCP in order. It buffers incomplete messages for framing.c, and passes the
 * bytes between messages to http_body.c, websocket.c, mime.c or the cleartext scan. */
#ifndef RIDDLE_PCAP_MESSAGE_READER_H
#define RIDDLE_PCAP_MESSAGE_READER_H

#include "pcap/framing.h"
#include "pcap/http_body.h"
#include "pcap/mime.h"
#include "pcap/websocket.h"

/* A zero-initialized reader is unsynchronized: it resumes at the next segment that starts like a
 * message, or at a marker of resync.h, and scans the bytes before that as cleartext. */
typedef struct {
    framing_state framing;
    stream_buffer *message;    /* the start of an incomplete message */
    stream_buffer *carry_over; /* of the cleartext scan */
    union {                    /* by `framing.state`; nullptr in any other state */
        http_body *body;
        websocket_reader *websocket;
        mime_reader *mime;
    };
} message_reader;

/* Declares that the next byte is the first of the stream. */
void start_reader(message_reader *reader);

/* Call it before each segment, with the segment's first bytes as `prefix`. */
void try_to_synchronize(stream_context *context, message_reader *reader, const packet *segment,
                        span prefix);

/* Consumes bytes of `text` until skips_raw_scan changes, and returns their number. */
size_t read_stream_bytes(stream_context *context, message_reader *reader, const packet *source,
                         span text);

/* For a gap or the end of the stream: searches what is buffered, and frees it. */
void interrupt_reader(stream_context *context, message_reader *reader,
                      const flow_endpoints *endpoints);

static inline bool is_synchronized(const message_reader *reader) {
    return reader->framing.state != FRAMING_UNSYNCHRONIZED;
}

/* Whether the stream started within an HTTP body, and the list needed that decoded or digested. */
static inline bool has_undecoded_start(const message_reader *reader) {
    const framing_state *framing = &reader->framing;
    return framing->has_orphan_bytes && !framing->is_encrypted && !framing->is_http2 &&
           (framing->has_orphan_body || framing->has_http_port || framing->is_client ||
            framing->is_server);
}

/* For a segment that is not DNS: if the reader is unsynchronized and would stay so, reads the whole
 * payload and returns true. */
bool try_to_skip_segment(stream_context *context, message_reader *reader, const packet *segment);

/* Whether only a segment that starts like a message could change the reader's state. */
static inline bool is_reader_idle(const message_reader *reader) {
    return !is_synchronized(reader) && !reader->framing.hello_search_size &&
           !reader->framing.may_have_preamble;
}

static inline bool is_in_mime(const message_reader *reader) {
    return reader->framing.state == FRAMING_MIME || reader->framing.state == FRAMING_BASE64;
}

/* Whether the next bytes are scanned for every entry type in their decoded form. */
static inline bool is_in_encoded_body(const message_reader *reader) {
    return reader->body &&
           (is_in_mime(reader)                      ? is_in_quoted_printable(reader->mime)
            : reader->framing.state == FRAMING_BODY ? is_next_byte_encoded(reader->body)
                                                    : true);
}

/* Whether the next bytes need no scan for LITERAL_TYPES as they are. Only text is searched in
 * ciphertext: the hex digits of a digest do not occur by chance. */
static inline bool skips_raw_scan(const stream_context *context, const message_reader *reader) {
    return is_in_encoded_body(reader) ||
           (reader->framing.is_encrypted && reader->framing.state == FRAMING_SKIP &&
            !searches_for(context->search, TEXT_TYPES));
}

/* Whether the stream is HTTP or MIME, or has yet to show its protocol. */
static inline bool may_have_encoded_body(const message_reader *reader) {
    const framing_state *framing = &reader->framing;
    return !framing->is_encrypted &&
           (reader->body || framing->is_client || framing->is_server || framing->has_http_port ||
            (is_synchronized(reader) && (framing->is_http || framing->may_have_preamble)));
}

/* Whether skipping a gap, instead of waiting for it to fill, could lose a match. */
static inline bool needs_ordered_bytes(const stream_context *context,
                                       const message_reader *reader) {
    if (reader->framing.is_encrypted)
        return reader->message;
    return is_synchronized(reader) || reader->framing.hello_search_size ||
           searches_for(context->search, TOKEN_TYPES) ||
           (needs_payloads(context->search) && !reader->framing.has_encrypted_port);
}

/* Whether the incomplete message could be a request line, a PROXY header or a SOCKS request. */
bool may_await_address(const message_reader *reader);

#endif
