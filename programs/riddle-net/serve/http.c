#include "serve/http.h"

#include <assert.h>
#include <curl/curl.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "common/json.h"

/* Bounds the memory of a request that has not authenticated yet. */
enum { MAX_FIELD_COUNT = 256 };

/* A header field, as offsets in http_request.field_text. */
typedef struct {
    size_t name_start, value_start, end;
} field_offsets;

void init_http_parser(void) {
    http_parser_set_max_header_size(MAX_HEADER_SIZE);
}

void reset_request(http_request *request) {
    request->state = REQUEST_IN_HEADER;
    request->target.size = request->field_text.size = request->field_offsets.size = 0;
    request->body.size = 0;
    request->is_in_field_name = false;
    http_parser_init(&request->parser, HTTP_REQUEST);
    request->parser.data = request;
}

void reset_response(http_response *response) {
    response->status = HTTP_STATUS_OK;
    response->content_type = "application/json";
    response->fields.size = response->text.size = 0;
    response->external_body = (riddle_bytes){};
}

void destroy_request(http_request *request) {
    buffer_free(&request->target);
    buffer_free(&request->field_text);
    buffer_free(&request->field_offsets);
    buffer_free(&request->body);
}

void destroy_response(http_response *response) {
    buffer_free(&response->fields);
    buffer_free(&response->text);
}

static size_t get_field_count(const http_request *request) {
    return BUFFER_COUNT(&request->field_offsets, field_offsets);
}

static span get_field_name(const http_request *request, size_t index) {
    const field_offsets *field = &BUFFER_ITEMS(&request->field_offsets, field_offsets)[index];
    const uint8_t *text = buffer_data(&request->field_text);
    return (span){text + field->name_start, text + field->value_start};
}

span get_header(const http_request *request, const char *name) {
    for (size_t i = 0; i < get_field_count(request); i++) {
        span field_name = get_field_name(request, i);
        size_t end = BUFFER_ITEMS(&request->field_offsets, field_offsets)[i].end;
        if (span_equals_nocase(field_name, name))
            return trim_blanks((span){field_name.end, buffer_data(&request->field_text) + end});
    }
    return span_from_string("");
}

/* Returns the value that makes http-parser stop. */
static int reject_request(http_request *request, enum http_status status, const char *message) {
    request->state = REQUEST_INVALID;
    request->error_status = status;
    request->error_message = message;
    return -1;
}

static int reject_large_body(http_request *request) {
    return reject_request(request, HTTP_STATUS_PAYLOAD_TOO_LARGE,
                          "the request body exceeds 16 MiB; split it into several requests");
}

static int on_target(http_parser *parser, const char *fragment, size_t size) {
    buffer_append(&((http_request *)parser->data)->target, fragment, size);
    return 0;
}

static int append_field_fragment(http_request *request, const char *fragment, size_t size,
                                 bool is_name) {
    if (request->state != REQUEST_IN_HEADER) /* trailer fields are ignored */
        return 0;
    if (is_name && !request->is_in_field_name) {
        if (get_field_count(request) == MAX_FIELD_COUNT)
            return reject_request(request, HTTP_STATUS_BAD_REQUEST,
                                  "the request has over 256 header fields");
        BUFFER_PUSH(&request->field_offsets, field_offsets).name_start = request->field_text.size;
    }
    request->is_in_field_name = is_name;
    buffer_append(&request->field_text, fragment, size);
    assert(get_field_count(request) > 0);
    field_offsets *field =
        &BUFFER_ITEMS(&request->field_offsets, field_offsets)[get_field_count(request) - 1];
    field->end = request->field_text.size;
    if (is_name)
        field->value_start = field->end;
    return 0;
}

static int on_field_name(http_parser *parser, const char *fragment, size_t size) {
    return append_field_fragment(parser->data, fragment, size, true);
}

static int on_field_value(http_parser *parser, const char *fragment, size_t size) {
    return append_field_fragment(parser->data, fragment, size, false);
}

static bool is_http_1_1(const http_request *request) {
    return request->parser.http_major == 1 && request->parser.http_minor > 0;
}

/* Applies the rules of RFC 9112 (3.2, 5.1 and 6.1) that http-parser leaves to its caller. A proxy
 * might delimit such a request differently. Returns an error message, or nullptr. */
static const char *validate_fields(const http_request *request) {
    size_t host_count = 0, coding_count = 0;
    for (size_t i = 0; i < get_field_count(request); i++) {
        span name = get_field_name(request, i);
        if (find_byte(name, ' ') < name.end)
            return "a header field's name contains a space";
        host_count += span_equals_nocase(name, "Host");
        coding_count += span_equals_nocase(name, "Transfer-Encoding");
    }
    if (host_count > 1 || (host_count == 0 && is_http_1_1(request)))
        return "the request needs exactly one Host header";
    bool is_chunked = coding_count == 1 && is_http_1_1(request) &&
                      (request->parser.flags & F_CHUNKED) &&
                      span_equals_nocase(get_header(request, "Transfer-Encoding"), "chunked");
    return coding_count && !is_chunked
               ? "the only supported Transfer-Encoding is chunked, in HTTP/1.1"
               : nullptr;
}

static span get_url_part(const buffer *target, const struct http_parser_url *url,
                         enum http_parser_url_fields part) {
    const uint8_t *start = buffer_data(target) + url->field_data[part].off;
    return (span){start, start + url->field_data[part].len};
}

static int on_header_complete(http_parser *parser) {
    http_request *request = parser->data;
    struct http_parser_url url = {};
    const char *message = validate_fields(request);
    if (!message && (parser->http_major != 1 ||
                     http_parser_parse_url((const char *)buffer_data(&request->target),
                                           request->target.size, false, &url) != 0))
        message = "invalid request line: expected METHOD /PATH HTTP/1.1";
    if (message)
        return reject_request(request, HTTP_STATUS_BAD_REQUEST, message);
    request->path = get_url_part(&request->target, &url, UF_PATH);
    request->query = get_url_part(&request->target, &url, UF_QUERY);
    uint64_t body_size = parser->flags & F_CONTENTLENGTH ? parser->content_length : 0;
    if (body_size > MAX_BODY_SIZE)
        return reject_large_body(request);
    if (body_size || (parser->flags & F_CHUNKED)) {
        request->state = REQUEST_BEFORE_BODY;
        http_parser_pause(parser, true);
    }
    return 0;
}

static int on_body(http_parser *parser, const char *fragment, size_t size) {
    http_request *request = parser->data;
    if (size > MAX_BODY_SIZE - request->body.size)
        return reject_large_body(request);
    buffer_append(&request->body, fragment, size);
    return 0;
}

static int on_message_complete(http_parser *parser) {
    ((http_request *)parser->data)->state = REQUEST_COMPLETE;
    http_parser_pause(parser, true);
    return 0;
}

void parse_request(http_request *request, span *input) {
    static const http_parser_settings callbacks = {.on_url = on_target,
                                                   .on_header_field = on_field_name,
                                                   .on_header_value = on_field_value,
                                                   .on_headers_complete = on_header_complete,
                                                   .on_body = on_body,
                                                   .on_message_complete = on_message_complete};
    assert(request->state < REQUEST_COMPLETE && !is_empty(*input));
    if (request->state == REQUEST_BEFORE_BODY) {
        request->state = REQUEST_IN_BODY;
        http_parser_pause(&request->parser, false);
    }
    input->start += http_parser_execute(&request->parser, &callbacks, (const char *)input->start,
                                        span_size(*input));
    enum http_errno error = HTTP_PARSER_ERRNO(&request->parser);
    if (error != HPE_OK && error != HPE_PAUSED && request->state != REQUEST_INVALID)
        reject_request(request, HTTP_STATUS_BAD_REQUEST,
                       error == HPE_HEADER_OVERFLOW ? "the request header exceeds 16 KiB"
                                                    : http_errno_description(error));
}

void append_percent_decoded(buffer *decoded, span encoded) {
    if (is_empty(encoded)) /* libcurl would call strlen */
        return;
    int size;
    char *text = check_allocation(
        curl_easy_unescape(nullptr, (const char *)encoded.start, (int)span_size(encoded), &size));
    buffer_append(decoded, text, (size_t)size);
    curl_free(text);
}

size_t get_query_parameter(const http_request *request, const char *name, buffer *value) {
    size_t count = 0;
    value->size = 0;
    for (span rest = request->query; !is_empty(rest); consume_prefix(&rest, "&")) {
        span parameter = consume_until(&rest, "&");
        if (!consume_prefix(&parameter, name) || !consume_prefix(&parameter, "=") || count++)
            continue;
        while (!is_empty(parameter)) {
            append_percent_decoded(value, consume_until(&parameter, "+"));
            if (consume_prefix(&parameter, "+"))
                buffer_append_byte(value, ' ');
        }
    }
    return count;
}

bool is_keep_alive(const http_request *request) {
    return request->state == REQUEST_COMPLETE && request->parser.method != HTTP_CONNECT &&
           http_should_keep_alive(&request->parser);
}

bool expects_continue(const http_request *request) {
    return is_http_1_1(request) &&
           span_equals_nocase(get_header(request, "Expect"), "100-continue");
}

static void append_field(buffer *output, const char *name, const char *value) {
    buffer_append_text(output, name);
    buffer_append_text(output, ": ");
    buffer_append_text(output, value);
    buffer_append_text(output, "\r\n");
}

void add_header(http_response *response, const char *name, const char *value) {
    append_field(&response->fields, name, value);
}

void set_error(http_response *response, enum http_status status, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    response->status = status;
    response->content_type = "application/json";
    response->text.size = 0;
    json_begin_object(&response->text);
    json_write_string(&response->text, "error", message);
    json_end_object(&response->text);
}

/* Cached, since gmtime_r takes a process-wide lock. */
static const char *format_current_date(void) {
    static thread_local time_t cached_time;
    static thread_local char text[40];
    time_t now = time(nullptr);
    if (now != cached_time)
        strftime(text, sizeof text, "%a, %d %b %Y %T GMT", gmtime_r(&now, &(struct tm){}));
    cached_time = now;
    return text;
}

riddle_bytes serialize_response(const http_request *request, const http_response *response,
                                buffer *output) {
    bool is_file = response->external_body.data;
    riddle_bytes body = is_file ? response->external_body : array_to_bytes(&response->text);
    buffer_append_text(output, "HTTP/1.1 ");
    buffer_append_number(output, response->status, 0);
    buffer_append_byte(output, ' ');
    buffer_append_text(output, http_status_str(response->status));
    buffer_append_text(output, "\r\n");
    append_field(output, "Date", format_current_date());
    append_field(output, "Content-Type", response->content_type);
    append_field(output, "Cache-Control", is_file ? "private, no-cache" : "no-store");
    append_field(output, "X-Content-Type-Options", "nosniff");
    if (!is_keep_alive(request) || !is_http_1_1(request))
        append_field(output, "Connection", is_keep_alive(request) ? "keep-alive" : "close");
    buffer_append(output, buffer_data(&response->fields), response->fields.size);
    bool has_body = response->status != HTTP_STATUS_NOT_MODIFIED;
    if (has_body) {
        buffer_append_text(output, "Content-Length: ");
        buffer_append_number(output, body.size, 0);
        buffer_append_text(output, "\r\n");
    }
    buffer_append_text(output, "\r\n");
    return has_body && request->parser.method != HTTP_HEAD ? body : (riddle_bytes){};
}
