/* The body of an HTTP/1 message: removes its chunking and content codings, then searches and
 * digests the content and its MIME parts as they stream. */
#ifndef RIDDLE_PCAP_HTTP_BODY_H
#define RIDDLE_PCAP_HTTP_BODY_H

#include "pcap/http.h"
#include "pcap/stream_context.h"

typedef struct http_body http_body;

typedef enum { BODY_INCOMPLETE, BODY_COMPLETE, BODY_MALFORMED } body_result;

/* Whether the list needs no more of such a body than a scan of its bytes as they are. */
bool is_plain_body(const search_context *search, const body_format *format);

http_body *new_http_body(stream_context *context, const body_format *format);

/* Whether the body scans its next byte for LITERAL_TYPES itself, so that the caller must not. */
bool is_next_byte_encoded(const http_body *body);

/* Consumes bytes of `text` up to the end of the body, or until is_next_byte_encoded may change. */
body_result read_http_body(stream_context *context, http_body *body, const packet *source,
                           span *text);

/* Searches what waited for more bytes, and the digests if `is_complete`. Frees the body. */
void finish_http_body(stream_context *context, http_body *body, const flow_endpoints *endpoints,
                      bool is_complete);

#endif
