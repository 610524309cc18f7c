#include "pcap/message_reader.h"

#include "pcap/cleartext.h"
#include "pcap/dns.h"
#include "pcap/tls.h"

enum {
    MAX_MESSAGE_SIZE = (64 << 10) + 2,
    /* STARTTLS and its like start a handshake after a short cleartext exchange, not always at the
     * start of a segment. A ClientHello is looked for anywhere in this many bytes. */
    HELLO_SEARCH_SIZE = 4 << 10,
    IMAP_PORT = 143,
};

void start_reader(message_reader *reader) {
    reader->framing.state = FRAMING_MESSAGE;
    reader->framing.may_have_preamble = true;
    reader->framing.history = CRLF_HISTORY;
    reader->framing.hello_search_size = HELLO_SEARCH_SIZE;
}

/* Whether the stream lacks its SYN, and has had no orphan bytes yet. */
static bool may_be_orphan_body(const framing_state *framing) {
    return !framing->has_stream_start && !framing->has_orphan_bytes && !framing->has_encrypted_port;
}

static bool seeks_markers(const stream_context *context, const framing_state *framing) {
    return needs_payloads(context->search) && !framing->is_encrypted;
}

/* `segment` starts no message. */
static void check_orphan_bytes(const search_context *search, framing_state *framing, span segment) {
    /* A keep-alive probe may carry one arbitrary byte. */
    if (!may_be_orphan_body(framing) || !needs_payloads(search) || span_size(segment) <= 1)
        return;
    framing->has_orphan_body = starts_compressed_body(segment);
    framing->has_orphan_bytes =
        framing->has_orphan_body || searches_for(search, DIGEST_TYPES) || has_binary_tail(segment);
}

void try_to_synchronize(stream_context *context, message_reader *reader, const packet *segment,
                        span prefix) {
    framing_state *framing = &reader->framing;
    bool is_needed = needs_payloads(context->search);
    if (*prefix.start == 0 && (!is_synchronized(reader) || framing->may_have_preamble) &&
        is_needed && !framing->is_encrypted && !is_dns(&segment->endpoints))
        framing->is_http2 |= has_http2_frames(segment->payload);
    if (is_synchronized(reader) || (framing->is_server && !is_needed))
        return;
    if (may_start_message(framing, segment, prefix)) {
        framing->state = FRAMING_MESSAGE;
    } else if (framing->may_have_preamble && is_needed && !framing->has_encrypted_port &&
               has_only_websocket_frames(segment->payload)) {
        framing->state = FRAMING_WEBSOCKET;
        reader->websocket = new_websocket_reader(context, true);
    } else {
        framing->may_have_preamble = false;
        check_orphan_bytes(context->search, framing, segment->payload);
    }
}

static void scan_as_cleartext(stream_context *context, message_reader *reader, const packet *source,
                              span text) {
    if (!reader->framing.is_encrypted && searches_for(context->search, TOKEN_TYPES))
        stream_cleartext(context, &reader->carry_over, source, LOCATION_PAYLOAD, text);
}

bool try_to_skip_segment(stream_context *context, message_reader *reader, const packet *segment) {
    framing_state *framing = &reader->framing;
    span payload = segment->payload;
    if (!is_reader_idle(reader) || *payload.start == 0 ||
        (may_be_first_byte(*payload.start) && may_start_message(framing, segment, payload)))
        return false;
    if (!seeks_markers(context, framing))
        return true;
    if (framing->may_be_mail || find_marker(framing->history, payload) < payload.end)
        return false;
    check_orphan_bytes(context->search, framing, payload);
    scan_as_cleartext(context, reader, segment, payload);
    framing->history = extend_history(framing->history, payload);
    return true;
}

static void end_cleartext(stream_context *context, message_reader *reader,
                          const flow_endpoints *endpoints) {
    if (reader->carry_over)
        flush_cleartext(context, &reader->carry_over, endpoints, LOCATION_PAYLOAD);
}

static void skip_unrecognized(stream_context *context, message_reader *reader, const packet *source,
                              span *text) {
    framing_state *framing = &reader->framing;
    const uint8_t *marker = seeks_markers(context, framing) && !is_dns(&source->endpoints)
                                ? find_marker(framing->history, *text)
                                : text->end;
    size_t size = (size_t)(marker - text->start);
    if (marker < text->end) {
        bool is_version = identify_marker(0, (span){marker, text->end}) == MARKER_HTTP_VERSION;
        framing->state = is_version ? FRAMING_MESSAGE : FRAMING_MARKER;
        if (is_version && !framing->is_server)
            size = (size_t)(find_request_start(text->start, marker) - text->start);
    }
    if (framing->hello_search_size) {
        size_t window_size = min_size(size, framing->hello_search_size);
        size_t offset = find_client_hello(*text, window_size);
        framing->hello_search_size -= (uint16_t)offset;
        if (offset < window_size) {
            framing->state = FRAMING_MESSAGE;
            size = offset;
        }
    }
    scan_as_cleartext(context, reader, source, consume_up_to(text, size));
}

static void skip_known_size(stream_context *context, message_reader *reader, const packet *source,
                            span *text) {
    framing_state *framing = &reader->framing;
    span skipped = consume_up_to(text, framing->body.size);
    scan_as_cleartext(context, reader, source, skipped);
    framing->body.size -= span_size(skipped);
    if (framing->body.size == 0) {
        end_cleartext(context, reader, &source->endpoints);
        framing->state = FRAMING_MESSAGE;
    }
}

static void read_body(stream_context *context, message_reader *reader, const packet *source,
                      span *text) {
    body_result result = read_http_body(context, reader->body, source, text);
    if (result == BODY_INCOMPLETE)
        return;
    finish_http_body(context, reader->body, &source->endpoints, result == BODY_COMPLETE);
    reader->body = nullptr;
    context->drops->undecoded_bodies += result == BODY_MALFORMED && needs_payloads(context->search);
    if (result == BODY_MALFORMED)
        desynchronize(&reader->framing);
    else
        reader->framing.state = reader->framing.body.is_chunked ? FRAMING_TRAILER : FRAMING_MESSAGE;
}

static void read_mime_bytes(stream_context *context, message_reader *reader, const packet *source,
                            span *text) {
    const uint8_t *start = text->start;
    bool is_scanned_as_part = is_in_quoted_printable(reader->mime);
    read_mime(context, reader->mime, source, text);
    if (!is_scanned_as_part)
        scan_as_cleartext(context, reader, source, (span){start, text->start});
}

/* Ends the body, the WebSocket frames or the MIME entity, if the reader is in one. */
static void finish_decoding(stream_context *context, message_reader *reader,
                            const flow_endpoints *endpoints) {
    if (is_in_mime(reader))
        finish_mime(context, reader->mime, endpoints);
    else if (reader->framing.state == FRAMING_WEBSOCKET)
        finish_websocket(context, reader->websocket, endpoints);
    else if (reader->body)
        finish_http_body(context, reader->body, endpoints, reader->framing.body.ends_at_close);
    reader->body = nullptr;
    desynchronize(&reader->framing);
}

/* Creates the decoder that the framing's new state needs, if any. */
static void start_decoding(stream_context *context, message_reader *reader, const packet *source) {
    framing_state *framing = &reader->framing;
    framing->may_be_mail |= is_in_mime(reader);
    if (is_in_mime(reader))
        reader->mime = new_mime_reader(
            context, (mime_format){.starts_in_base64 = framing->state == FRAMING_BASE64,
                                   .has_dot_stuffing = !uses_port(&source->endpoints, IMAP_PORT)});
    else if (framing->state == FRAMING_WEBSOCKET)
        reader->websocket = new_websocket_reader(context, false);
    else if (framing->state == FRAMING_BODY && is_plain_body(context->search, &framing->body))
        framing->state = FRAMING_SKIP;
    else if (framing->state == FRAMING_BODY)
        reader->body = new_http_body(context, &framing->body);
}

/* Consumes a message, or one byte of anything else, or changes the state. With PARSE_INCOMPLETE it
 * consumes nothing, and returns false. */
static bool consume_message(stream_context *context, message_reader *reader, const packet *source,
                            span *text, bool is_last) {
    framing_state *framing = &reader->framing;
    const uint8_t *start = text->start;
    bool has_checked_marker = framing->state == FRAMING_MARKER;
    parse_result result = parse_message(context->search, framing, source, text, is_last);
    if (result == PARSE_INCOMPLETE && span_size(*text) > MAX_MESSAGE_SIZE) {
        result = parse_message(context->search, framing, source, text, true);
        context->drops->oversized_messages +=
            result == PARSE_TRUNCATED && needs_payloads(context->search);
    }
    if (result == PARSE_INCOMPLETE)
        return false;
    context->drops->oversized_messages += result == PARSE_OVERSIZED;
    /* HTTP/2 compresses its headers, which hides their names and URLs from the scans. */
    framing->is_http2 |= starts_with((span){start, text->start}, "PRI * HTTP/2.0\r\n") &&
                         needs_payloads(context->search);
    framing->required_size = 0;
    if (text->start > start)
        end_cleartext(context, reader, &source->endpoints);
    if (result == PARSE_OK) {
        start_decoding(context, reader, source);
    } else {
        desynchronize(framing);
        if (text->start == start && !has_checked_marker && seeks_markers(context, framing) &&
            identify_line_marker(framing->history, *text) != MARKER_NONE)
            framing->state = FRAMING_MARKER;
        else
            scan_as_cleartext(context, reader, source, consume_up_to(text, 1));
    }
    framing->history = extend_history(framing->history, (span){start, text->start});
    return true;
}

/* Consumes some of `text`, or changes the state. No message is buffered. */
static void advance(stream_context *context, message_reader *reader, const packet *source,
                    span *text, bool is_last) {
    assert(!reader->message);
    const uint8_t *start = text->start;
    switch (reader->framing.state) {
    case FRAMING_UNSYNCHRONIZED:
        skip_unrecognized(context, reader, source, text);
        break;
    case FRAMING_SKIP:
        skip_known_size(context, reader, source, text);
        break;
    case FRAMING_BODY:
        read_body(context, reader, source, text);
        break;
    case FRAMING_WEBSOCKET:
        if (!read_websocket(context, reader->websocket, source, text))
            finish_decoding(context, reader, &source->endpoints);
        break;
    case FRAMING_MIME:
    case FRAMING_BASE64:
        read_mime_bytes(context, reader, source, text);
        if (is_between_entities(reader->mime))
            finish_decoding(context, reader, &source->endpoints);
        break;
    default:
        assert(!reader->body);
        if (!consume_message(context, reader, source, text, is_last))
            append_to_stream_buffer(context, &reader->message, consume_up_to(text, SIZE_MAX),
                                    source->frame);
        return;
    }
    reader->framing.history = extend_history(reader->framing.history, (span){start, text->start});
}

/* Appends `text` to the buffered message. If that completes it, the bytes after the message are
 * left in `text`. */
static void continue_message(stream_context *context, message_reader *reader, const packet *source,
                             span *text) {
    size_t old_size = reader->message->size;
    append_to_stream_buffer(context, &reader->message, *text, source->frame);
    stream_buffer *message = reader->message;
    span rest = get_buffered_bytes(message);
    bool is_worth_parsing =
        message->size >= min_size(reader->framing.required_size, MAX_MESSAGE_SIZE);
    if (!is_worth_parsing || !consume_message(context, reader, source, &rest, false)) {
        text->start = text->end;
        return;
    }
    reader->message = nullptr;
    const uint8_t *old_end = message->bytes + old_size;
    if (rest.start >= old_end)
        text->start += rest.start - old_end;
    else
        for (rest.end = old_end; !is_empty(rest);)
            advance(context, reader, source, &rest, false);
    free_stream_buffer(context, &message);
}

size_t read_stream_bytes(stream_context *context, message_reader *reader, const packet *source,
                         span text) {
    span rest = text;
    bool is_skipped = skips_raw_scan(context, reader);
    do {
        if (reader->message)
            continue_message(context, reader, source, &rest);
        else
            advance(context, reader, source, &rest, false);
    } while (!is_empty(rest) && skips_raw_scan(context, reader) == is_skipped);
    framing_state *framing = &reader->framing;
    if (framing->may_be_mail && seeks_markers(context, framing))
        framing->has_undecodable_mail |= has_undecodable_mail((span){text.start, rest.start});
    return (size_t)(rest.start - text.start);
}

void interrupt_reader(stream_context *context, message_reader *reader,
                      const flow_endpoints *endpoints) {
    reader->framing.hello_search_size = 0;
    stream_buffer *message = reader->message;
    if (message) {
        reader->message = nullptr;
        packet source = {.endpoints = *endpoints, .frame = message->last_frame};
        for (span rest = get_buffered_bytes(message); !is_empty(rest);)
            advance(context, reader, &source, &rest, true);
        free_stream_buffer(context, &message);
    }
    reader->framing.follows_tls_record = false;
    reader->framing.history = CRLF_HISTORY;
    finish_decoding(context, reader, endpoints);
    end_cleartext(context, reader, endpoints);
}

bool may_await_address(const message_reader *reader) {
    span text = get_buffered_bytes(reader->message);
    return !is_empty(text) && !reader->framing.is_server && !may_be_client_hello(text) &&
           (*text.start == '\r' || find_byte(text, '\n') == text.end);
}
