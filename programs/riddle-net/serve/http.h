/* HTTP/1.1 messages, without I/O. Requests are parsed by the http-parser library. Parsing stops
 * between the header and the body, so that the server can reject a request before it buffers any of
 * the body. */
#ifndef RIDDLE_SERVE_HTTP_H
#define RIDDLE_SERVE_HTTP_H

#include <http_parser.h>

#include "common/buffer.h"
#include "text/span.h"

enum { MAX_HEADER_SIZE = 16 << 10, MAX_BODY_SIZE = 16 << 20, MAX_RESPONSE_SIZE = 64 << 20 };

typedef enum {
    REQUEST_IN_HEADER,
    REQUEST_BEFORE_BODY, /* the header is complete, and announces a body */
    REQUEST_IN_BODY,
    REQUEST_COMPLETE,
    REQUEST_INVALID,
} request_state;

typedef struct {
    request_state state;
    http_parser parser;
    buffer target, field_text, field_offsets, body;
    bool is_in_field_name;
    span path, query;      /* parts of `target`, still percent-encoded */
    unsigned error_status; /* an http_status; these two describe REQUEST_INVALID */
    const char *error_message;
} http_request;

typedef struct {
    enum http_status status;
    const char *content_type;
    buffer fields; /* further header lines, each with its CRLF */
    buffer text;   /* the body, unless `external_body` has data */
    riddle_bytes external_body;
} http_response;

/* Sets the parser's process-wide limit. Call it before any thread parses. */
void init_http_parser(void);

/* Prepares a zero-initialized or used object for the next message, and keeps its allocations. */
void reset_request(http_request *request);
void reset_response(http_response *response);
void destroy_request(http_request *request);
void destroy_response(http_response *response);

/* Consumes `input` until it is exhausted or request->state changes. */
void parse_request(http_request *request, span *input);

/* Returns the first value of the header field `name`, or an empty span. */
span get_header(const http_request *request, const char *name);

/* Returns how many query parameters are called `name`, and decodes the first into `value`. */
size_t get_query_parameter(const http_request *request, const char *name, buffer *value);

/* Appends `encoded` to `decoded`, with its percent escapes decoded. */
void append_percent_decoded(buffer *decoded, span encoded);

/* Whether the connection can carry another request after the response to this one. */
bool is_keep_alive(const http_request *request);

/* Whether the client waits for "100 Continue" before it sends the body. */
bool expects_continue(const http_request *request);

void add_header(http_response *response, const char *name, const char *value);

/* Replaces the body with {"error": MESSAGE}. */
PRINTF_LIKE(3)
void set_error(http_response *response, enum http_status status, const char *format, ...);

/* Appends the status line and header to `output`, and returns the body to send after them. */
riddle_bytes serialize_response(const http_request *request, const http_response *response,
                                buffer *output);

#endif
