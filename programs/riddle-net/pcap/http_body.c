#include "pcap/http_body.h"

#include "pcap/content_scanner.h"
#include "pcap/decoder_chain.h"
#include "pcap/mime.h"

static const char body_location[] = "http-body";

typedef enum : uint8_t {
    BEFORE_CHUNK_SIZE, /* which follows the line end of the previous chunk */
    IN_CHUNK_SIZE,
    IN_CHUNK_EXTENSION,
    IN_DATA,
} body_phase;

struct http_body {
    body_phase phase;
    bool is_chunked, is_partial;
    bool is_encoded;         /* so that the raw bytes are not scanned for LITERAL_TYPES */
    uint64_t remaining_size; /* of the chunk, or else of the body */
    content_scanner *content;
    content_scanner *archive; /* for the digests of the compressed bytes; or nullptr */
    mime_reader *parts;       /* or nullptr */
    decoder_chain codings;
};

static bool has_parts(const body_format *format) {
    return format->boundary_hash || format->is_mail;
}

bool is_plain_body(const search_context *search, const body_format *format) {
    return !format->is_chunked && !searches_for(search, DIGEST_TYPES) &&
           (!needs_payloads(search) || !(format->coding_count || has_parts(format)));
}

http_body *new_http_body(stream_context *context, const body_format *format) {
    http_body *body = allocate_counted(context, sizeof *body);
    bool is_needed = needs_payloads(context->search);
    uint8_t coding_count = is_needed ? format->coding_count : 0;
    *body = (http_body){.phase = format->is_chunked ? BEFORE_CHUNK_SIZE : IN_DATA,
                        .is_chunked = format->is_chunked,
                        .is_partial = format->is_partial,
                        .is_encoded = format->is_chunked || coding_count || has_parts(format),
                        .remaining_size = format->size,
                        .codings.count = coding_count};
    for (size_t i = 0; i < coding_count; i++)
        body->codings.decoders[i].coding = format->codings[coding_count - 1 - i];
    body->content = new_content_scanner(context, coding_count ? body_location : LOCATION_PAYLOAD,
                                        body->is_encoded);
    if (coding_count && format->is_archive)
        body->archive = new_content_scanner(context, body_location, false);
    if (is_needed && has_parts(format))
        body->parts =
            new_mime_reader(context, (mime_format){.boundary_hash = format->boundary_hash});
    return body;
}

/* An extension is not content, so it is left to the scan of the raw stream. */
bool is_next_byte_encoded(const http_body *body) {
    return body->is_encoded && body->phase != IN_CHUNK_EXTENSION;
}

static void search_content(stream_context *context, http_body *body, const packet *source,
                           span content) {
    digest_content(context, body->content, source, content);
    while (body->parts && !is_empty(content)) {
        const uint8_t *start = content.start;
        bool is_scanned_as_part = is_in_quoted_printable(body->parts);
        read_mime(context, body->parts, source, &content);
        if (!is_scanned_as_part)
            scan_content(context, body->content, source, (span){start, content.start});
    }
    scan_content(context, body->content, source, content);
}

static void decode_data(stream_context *context, http_body *body, const packet *source, span data) {
    if (body->archive)
        digest_content(context, body->archive, source, data);
    feed_decoders(&body->codings, data);
    for (span content; !is_empty(content = read_decoded(context, &body->codings));)
        search_content(context, body, source, content);
}

static body_result read_data(stream_context *context, http_body *body, const packet *source,
                             span *text) {
    span data = consume_up_to(text, body->remaining_size);
    assert(!is_empty(data));
    if (body->codings.count)
        decode_data(context, body, source, data);
    else
        search_content(context, body, source, data);
    body->remaining_size -= span_size(data);
    if (body->remaining_size)
        return BODY_INCOMPLETE;
    body->phase = BEFORE_CHUNK_SIZE;
    return body->is_chunked ? BODY_INCOMPLETE : BODY_COMPLETE;
}

static body_result end_size_line(http_body *body) {
    body->phase = IN_DATA;
    return body->remaining_size ? BODY_INCOMPLETE : BODY_COMPLETE;
}

static body_result read_chunk_size(http_body *body, span *text) {
    for (; !is_empty(*text); text->start++) {
        uint8_t byte = *text->start;
        if (digit_value(byte) < 16) {
            body->remaining_size = body->remaining_size > UINT64_MAX / 16
                                       ? UINT64_MAX
                                       : 16 * body->remaining_size + digit_value(byte);
            body->phase = IN_CHUNK_SIZE;
        } else if (body->phase == BEFORE_CHUNK_SIZE) {
            if (byte != '\r' && byte != '\n')
                return BODY_MALFORMED;
        } else if (byte == '\n') {
            text->start++;
            return end_size_line(body);
        } else if (byte != '\r') {
            body->phase = IN_CHUNK_EXTENSION;
            break;
        }
    }
    return BODY_INCOMPLETE;
}

body_result read_http_body(stream_context *context, http_body *body, const packet *source,
                           span *text) {
    if (body->phase == IN_DATA)
        return read_data(context, body, source, text);
    if (body->phase != IN_CHUNK_EXTENSION)
        return read_chunk_size(body, text);
    text->start = find_byte(*text, '\n');
    return consume_prefix(text, "\n") ? end_size_line(body) : BODY_INCOMPLETE;
}

void finish_http_body(stream_context *context, http_body *body, const flow_endpoints *endpoints,
                      bool is_complete) {
    if (body->parts)
        finish_mime(context, body->parts, endpoints);
    finish_content(context, &body->content, endpoints, is_complete ? body_location : nullptr);
    /* A body that is not in its declared coding has only one digest. */
    bool has_two_digests = is_complete && body->codings.decoders[0].codec;
    finish_content(context, &body->archive, endpoints, has_two_digests ? body_location : nullptr);
    context->drops->undecoded_bodies += !close_decoders(context, &body->codings);
    context->drops->partial_bodies +=
        (body->is_partial || !is_complete) && searches_for(context->search, DIGEST_TYPES);
    free_counted(context, body, sizeof *body);
}
