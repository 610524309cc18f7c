/* Finds the messages in a byte stream, and passes each to its protocol's parser. */
#ifndef RIDDLE_PCAP_FRAMING_H
#define RIDDLE_PCAP_FRAMING_H

#include "pcap/http.h"
#include "pcap/resync.h"

/* What the next bytes of the stream are. */
typedef enum : uint8_t {
    FRAMING_UNSYNCHRONIZED,
    FRAMING_MARKER, /* possibly one of resync.h */
    FRAMING_MESSAGE,
    FRAMING_OPTIONAL_BODY, /* the announced body, or the next message if the body is omitted */
    FRAMING_BODY,
    FRAMING_TRAILER, /* the fields after a chunked body */
    FRAMING_SKIP,    /* `body.size` bytes that need no decoding: a plain body or a TLS record */
    FRAMING_WEBSOCKET,
    FRAMING_MIME,   /* from a header on */
    FRAMING_BASE64, /* a MIME part without its header */
} framing_phase;

typedef struct {
    body_format body;
    uint32_t required_size; /* the buffered size below which parsing cannot make progress */
    byte_history history;
    uint16_t hello_search_size; /* see message_reader.c */
    framing_phase state;
    bool follows_socks_greeting;
    bool has_stream_start : 1;         /* the SYN was captured */
    bool may_have_preamble : 1;        /* only PROXY and SOCKS messages have been seen */
    bool is_http : 1;                  /* the last message was HTTP */
    bool is_client : 1, is_server : 1; /* of HTTP */
    bool is_encrypted : 1;
    bool follows_tls_record : 1;
    bool has_http_port : 1, has_encrypted_port : 1;
    bool is_http2 : 1;
    bool may_be_mail : 1; /* by its port, or since it had a MIME header */
    bool has_undecodable_mail : 1;
    /* Without the SYN, the bytes outside messages may belong to a body that the list needed
     * whole or decoded. The second flag says that they start like a compressed body. */
    bool has_orphan_bytes : 1, has_orphan_body : 1;
} framing_state;

typedef enum {
    PARSE_OK,
    PARSE_INCOMPLETE, /* pass the same bytes again, followed by new ones */
    PARSE_UNRECOGNIZED,
    PARSE_TRUNCATED, /* the available part of the message was searched */
    PARSE_OVERSIZED,
} parse_result;

/* In FRAMING_MARKER, FRAMING_MESSAGE, FRAMING_OPTIONAL_BODY or FRAMING_TRAILER: consumes and
 * searches one message of `text`, which is not empty, or only changes the state. `is_last` means
 * that no more bytes will follow, and rules out PARSE_INCOMPLETE. */
parse_result parse_message(search_context *search, framing_state *framing, const packet *source,
                           span *text, bool is_last);

/* A quick test that rules out most segments before may_start_message. Every message other than DNS
 * starts with a control character or a capital letter. */
static inline bool may_be_first_byte(uint8_t byte) {
    return byte < ' ' || (unsigned)byte - 'A' < 26;
}

/* `text` must not be empty. */
bool may_start_message(const framing_state *framing, const packet *source, span text);

void desynchronize(framing_state *framing);

#endif
