/* The header section of an HTTP/1 message (RFC 9112): its host, its URL, and its body's framing. */
#ifndef RIDDLE_PCAP_HTTP_H
#define RIDDLE_PCAP_HTTP_H

#include "pcap/content_decoder.h"
#include "pcap/search.h"

enum { MIN_METHOD_SIZE = 3, MAX_METHOD_SIZE = 20 };

typedef struct {
    uint64_t size;          /* UINT64_MAX if it ends at the close of the connection; 0 if chunked */
    uint32_t boundary_hash; /* of a multipart body; otherwise 0 */
    content_coding codings[MAX_CODINGS]; /* in the order in which the sender applied them */
    uint8_t coding_count;
    bool is_chunked : 1, ends_at_close : 1;
    bool is_optional : 1; /* whether it is sent depends on the other direction */
    bool is_partial : 1;  /* a range of a file, not all of it */
    bool is_mail : 1;     /* message/rfc822 */
    bool is_archive : 1;  /* which a browser may save without removing its coding */
    bool precedes_websocket : 1;
} body_format;

static inline bool has_body(const body_format *format) {
    return format->size || format->is_chunked;
}

/* Returns true also if `text` is too short to decide. */
bool may_be_http_request(span text);

/* `head` holds whole lines, from the start line on. A request line may have only its version. */
body_format search_http_request(search_context *search, const packet *source, span head);
body_format search_http_response(search_context *search, const packet *source, span head);

#endif
