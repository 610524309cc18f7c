#include "pcap/framing.h"

#include "pcap/dns.h"
#include "pcap/http_body.h"
#include "pcap/proxy.h"
#include "pcap/tls.h"
#include "pcap/websocket.h"

enum { MAX_REQUEST_LINE_SIZE = 8 << 10 };

static const char response_prefix[] = "HTTP/", ssh_banner_prefix[] = "SSH-2.0-";

static bool may_be_response(const framing_state *framing, span text) {
    return may_start_with(text, response_prefix, strlen(response_prefix)) && !framing->is_client;
}

/* Whether `head` starts at the version of a request line, whose start was not recognized. */
static bool lacks_request_start(span head) {
    return starts_with(head, "HTTP/1.1\r") || starts_with(head, "HTTP/1.0\r");
}

/* A client's upload may contain a response too. If the stream's start is unknown, a response
 * identifies its sender as the server only if that has the lower port. */
static bool is_response_from_server(const framing_state *framing, const packet *source) {
    return framing->has_stream_start || framing->is_server ||
           source->endpoints.ports[0] < source->endpoints.ports[1];
}

static parse_result parse_dns(search_context *search, framing_state *framing, const packet *source,
                              span *text, bool is_last) {
    framing->required_size = 2 + (span_size(*text) < 2 ? 0 : read_be16(text->start));
    if (span_size(*text) < framing->required_size && !is_last)
        return PARSE_INCOMPLETE;
    span message = consume_up_to(text, framing->required_size);
    consume_up_to(&message, 2);
    search_dns_message(search, source, message);
    return PARSE_OK;
}

static parse_result parse_client_hello(search_context *search, framing_state *framing,
                                       const packet *source, span *text, bool is_last) {
    hello_extent extent = measure_client_hello(*text);
    framing->required_size = (uint32_t)extent.size;
    if (extent.status == HELLO_INCOMPLETE && !is_last)
        return PARSE_INCOMPLETE;
    search_hello_records(search, source, consume_up_to(text, extent.size));
    framing->is_encrypted = framing->is_http = false;
    framing->hello_search_size = 0;
    return extent.status == HELLO_COMPLETE     ? PARSE_OK
           : extent.status == HELLO_INCOMPLETE ? PARSE_TRUNCATED
           : extent.status == HELLO_OVERSIZED  ? PARSE_OVERSIZED
                                               : PARSE_UNRECOGNIZED;
}

/* Following the records tells ciphertext from the cleartext that may come after it. */
static parse_result parse_record_header(framing_state *framing, span *text) {
    const uint8_t *header = consume_bytes(text, TLS_HEADER_SIZE);
    if (!header)
        return PARSE_INCOMPLETE;
    framing->is_encrypted |= header[0] != TLS_HANDSHAKE;
    framing->follows_tls_record = true;
    framing->is_http = false;
    framing->hello_search_size = 0;
    framing->body = (body_format){.size = read_be16(header + 3)};
    framing->state = framing->body.size ? FRAMING_SKIP : FRAMING_MESSAGE;
    return PARSE_OK;
}

/* Consumes a line with its terminator. Returns false, and consumes nothing, if it is incomplete. */
static bool consume_whole_line(framing_state *framing, span *text, span *line) {
    span unsearched = {text->start + saturating_sub(framing->required_size, 1), text->end};
    *line = (span){text->start, find_byte(unsearched, '\n')};
    framing->required_size = (uint32_t)span_size(*text) + 1;
    if (line->end == text->end)
        return false;
    text->start = ++line->end;
    return true;
}

static parse_result parse_ssh_banner(search_context *search, framing_state *framing,
                                     const packet *source, span *text) {
    span line;
    if (!consume_whole_line(framing, text, &line))
        return PARSE_INCOMPLETE;
    search_cleartext(search, source, line, (span){});
    framing->is_encrypted = true;
    framing->hello_search_size = 0;
    return PARSE_UNRECOGNIZED;
}

/* SMTP and FTP commands, and lines of access logs, start like a request line but do not end in the
 * HTTP version. */
static bool has_http_version(span line) {
    const uint8_t *slash = memrchr(line.start, '/', span_size(line));
    span before = {line.start, slash};
    return starts_with(line, response_prefix) ||
           (slash && consume_suffix(&before, "HTTP") &&
            is_empty(skip_any((span){slash + 1, line.end}, "0123456789. \t\r")));
}

/* Amid unrecognized bytes, a start line counts only if a field or an empty line follows it. */
static bool is_log_line(const framing_state *framing, span next_line) {
    return !framing->is_http && !framing->may_have_preamble && !is_empty(next_line) &&
           !is_letter(*next_line.start) && !is_one_of(*next_line.start, "\r\n");
}

static parse_result parse_http_head(search_context *search, framing_state *framing,
                                    const packet *source, span *text, bool is_last) {
    if (framing->is_client && starts_with(*text, response_prefix) && !lacks_request_start(*text) &&
        span_size(*text) > strlen("HTTP/1.x"))
        return PARSE_UNRECOGNIZED;
    if (framing->is_server && lacks_request_start(*text))
        return PARSE_UNRECOGNIZED;
    /* The empty line may have begun within the last three bytes of the previous attempt. */
    span rest = {text->start + saturating_sub(framing->required_size, 4), text->end};
    bool is_complete = false, is_first_line = true;
    while (!is_complete && (rest.start = find_byte(rest, '\n'), consume_prefix(&rest, "\n"))) {
        span before = {text->start, rest.start - 1};
        if (is_first_line && !memrchr(before.start, '\n', span_size(before)) &&
            (!has_http_version(before) || is_log_line(framing, rest)))
            return PARSE_UNRECOGNIZED;
        is_first_line = false;
        is_complete = consume_prefix(&rest, "\n") || consume_prefix(&rest, "\r\n");
    }
    framing->required_size = (uint32_t)span_size(*text) + 1;
    if (!is_complete && !is_last)
        return PARSE_INCOMPLETE;
    const uint8_t *last_newline =
        is_complete ? rest.start - 1 : memrchr(text->start, '\n', span_size(*text));
    if (!last_newline) {
        span after_method = {find_byte(*text, ' '), text->end};
        return starts_with(after_method, " /") ? PARSE_TRUNCATED : PARSE_UNRECOGNIZED;
    }
    span head = consume_up_to(text, (size_t)(last_newline + 1 - text->start));
    bool is_response = starts_with(head, response_prefix) && !lacks_request_start(head);
    framing->body = is_response ? search_http_response(search, source, head)
                                : search_http_request(search, source, head);
    framing->is_server = is_response && is_response_from_server(framing, source);
    /* If a client sent this response, skipping its body could hide later requests. */
    if (is_response && !framing->is_server && is_plain_body(search, &framing->body))
        framing->body.size = 0;
    framing->is_client = !is_response;
    framing->is_http = true;
    framing->is_encrypted = false;
    framing->hello_search_size = 0;
    if (has_body(&framing->body))
        framing->state = framing->body.is_optional ? FRAMING_OPTIONAL_BODY : FRAMING_BODY;
    return !is_complete                             ? PARSE_TRUNCATED
           : is_response && !needs_payloads(search) ? PARSE_UNRECOGNIZED
                                                    : PARSE_OK;
}

/* A request's body is omitted if the server rejects its Expect field, and a response's if the
 * request was HEAD or CONNECT. The other direction may be missing from the capture, so what shows
 * this is that the next message starts where the body should. Consumes nothing. */
static parse_result detect_omitted_body(framing_state *framing, span text, bool is_last) {
    bool is_omitted, is_undecided;
    if (framing->is_client) {
        span line = {text.start, find_byte(text, '\n')};
        is_omitted = may_be_http_request(text) && has_http_version(line);
        is_undecided = may_be_http_request(text) && line.end == text.end &&
                       span_size(text) < MAX_REQUEST_LINE_SIZE;
    } else {
        is_omitted = may_start_with(text, "HTTP/1.", 7) ||
                     (framing->body.ends_at_close && may_be_tls_record(text));
        is_undecided = is_omitted && span_size(text) < 7;
    }
    if (is_undecided && !is_last && span_size(text) != framing->body.size)
        return PARSE_INCOMPLETE;
    framing->state = is_omitted && !is_undecided ? FRAMING_MESSAGE : FRAMING_BODY;
    return PARSE_OK;
}

/* Trailer fields may follow the last chunk, up to an empty line. A missing empty line is tolerated.
 */
static parse_result parse_trailer_line(search_context *search, framing_state *framing,
                                       const packet *source, span *text) {
    span line;
    if (!consume_whole_line(framing, text, &line))
        return PARSE_INCOMPLETE;
    if (find_byte(line, ':') < find_byte(line, ' ') || is_blank(*line.start)) {
        search_cleartext(search, source, line, (span){});
    } else {
        text->start = line.start;
        framing->state = FRAMING_MESSAGE;
    }
    return PARSE_OK;
}

/* Consumes nothing. */
static parse_result check_marker(framing_state *framing, span text) {
    switch (identify_marker(framing->history, text)) {
    case MARKER_NONE:
        return PARSE_UNRECOGNIZED;
    case MARKER_INCOMPLETE:
        return PARSE_INCOMPLETE;
    case MARKER_HTTP_VERSION:
        framing->state = FRAMING_MESSAGE;
        break;
    case MARKER_MIME_FIELD:
        framing->state = FRAMING_MIME;
        break;
    case MARKER_BASE64_LITERAL:
        framing->state = FRAMING_BASE64;
    }
    return PARSE_OK;
}

static parse_result dispatch_message(search_context *search, framing_state *framing,
                                     const packet *source, span *text, bool is_last) {
    if (is_dns(&source->endpoints))
        return parse_dns(search, framing, source, text, is_last);
    if (framing->state == FRAMING_MARKER)
        return check_marker(framing, *text);
    if (framing->state == FRAMING_OPTIONAL_BODY)
        return detect_omitted_body(framing, *text, is_last);
    if (framing->state == FRAMING_TRAILER)
        return parse_trailer_line(search, framing, source, text);
    /* If the server has refused the upgrade, another request follows instead. */
    if (framing->body.precedes_websocket && needs_payloads(search) &&
        is_websocket_first_byte(*text->start)) {
        framing->state = FRAMING_WEBSOCKET;
        return PARSE_OK;
    }
    if (framing->may_have_preamble) {
        size_t size = measure_proxy_message(*text, framing->follows_socks_greeting);
        if (size > span_size(*text))
            return PARSE_INCOMPLETE;
        if (size) {
            search_proxy_message(search, source, consume_up_to(text, size),
                                 &framing->follows_socks_greeting);
            return PARSE_OK;
        }
    }
    if (consume_prefix(text, "\r") || consume_prefix(text, "\n"))
        return PARSE_OK;
    parse_result result = PARSE_UNRECOGNIZED;
    if (!framing->is_server && may_be_client_hello(*text))
        result = parse_client_hello(search, framing, source, text, is_last);
    else if (may_be_tls_record(*text))
        result = parse_record_header(framing, text);
    else if (framing->may_have_preamble && starts_with(*text, ssh_banner_prefix))
        result = parse_ssh_banner(search, framing, source, text);
    else if (may_start_with(*text, response_prefix, strlen(response_prefix)) ||
             (!framing->is_server && may_be_http_request(*text)))
        result = parse_http_head(search, framing, source, text, is_last);
    framing->may_have_preamble &= result == PARSE_INCOMPLETE;
    return result;
}

parse_result parse_message(search_context *search, framing_state *framing, const packet *source,
                           span *text, bool is_last) {
    assert(!is_empty(*text));
    /* A guess at the protocol may have asked for bytes that another parser must not skip. */
    if (framing->required_size > span_size(*text) || span_size(*text) <= MAX_METHOD_SIZE)
        framing->required_size = 0;
    parse_result result = dispatch_message(search, framing, source, text, is_last);
    return result == PARSE_INCOMPLETE && is_last ? PARSE_UNRECOGNIZED : result;
}

bool may_start_message(const framing_state *framing, const packet *source, span text) {
    if (is_dns(&source->endpoints))
        return may_be_dns_stream(text);
    return may_be_tls_record(text) || may_be_response(framing, text) ||
           (!framing->is_server && may_be_http_request(text)) ||
           (framing->may_have_preamble &&
            measure_proxy_message(text, framing->follows_socks_greeting));
}

void desynchronize(framing_state *framing) {
    /* What follows a TLS record and is not one is cleartext again. */
    framing->is_encrypted &= !framing->follows_tls_record;
    framing->state = FRAMING_UNSYNCHRONIZED;
    framing->required_size = 0;
    framing->body.precedes_websocket = false;
    framing->follows_tls_record = framing->may_have_preamble = framing->is_http = false;
}
