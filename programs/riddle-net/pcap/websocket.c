#include "pcap/websocket.h"

#include "pcap/content_scanner.h"
#include "pcap/decoder_chain.h"

/* The bits of a frame's first byte, and of its second. */
enum { FINAL = 0x80, COMPRESSED = 0x40, RESERVED = 0x30, OPCODE = 0x0f };
enum { MASKED = 0x80, SHORT_SIZE = 0x7f };

enum { CONTINUATION = 0, BINARY = 2, CLOSE = 8, PONG = 10 };
enum { SIZE_IN_2_BYTES = 126, SIZE_IN_8_BYTES = 127 };
enum { MASK_SIZE = 4, MAX_HEADER_SIZE = 10 + MASK_SIZE, UNMASK_BUFFER_SIZE = 4 << 10 };

static const char location[] = "websocket";

struct websocket_reader {
    uint8_t header[MAX_HEADER_SIZE], header_size;
    bool is_compressed; /* the current message */
    bool is_guess, has_failed;
    uint64_t payload_offset, payload_size; /* of the frame, once its header is complete */
    /* A control frame may come between the frames of a message. */
    content_scanner *message, *control;
    decoder_chain inflater; /* whose window may span messages */
};

bool is_websocket_first_byte(uint8_t byte) {
    unsigned opcode = byte & OPCODE;
    if (opcode >= CLOSE)
        return opcode <= PONG && (byte & ~OPCODE) == FINAL;
    return opcode <= BINARY && !(byte & RESERVED) && !(opcode == CONTINUATION && byte & COMPRESSED);
}

/* Returns a lower bound while `header` has fewer than two bytes. */
static size_t get_header_size(span header) {
    if (span_size(header) < 2)
        return 2;
    unsigned size = header.start[1] & SHORT_SIZE;
    return (size == SIZE_IN_8_BYTES   ? 10U
            : size == SIZE_IN_2_BYTES ? 4U
                                      : 2U) +
           (header.start[1] & MASKED ? MASK_SIZE : 0);
}

static uint64_t get_payload_size(const uint8_t *header) {
    unsigned size = header[1] & SHORT_SIZE;
    return size == SIZE_IN_8_BYTES   ? (uint64_t)read_be32(header + 2) << 32 | read_be32(header + 6)
           : size == SIZE_IN_2_BYTES ? read_be16(header + 2)
                                     : size;
}

bool has_only_websocket_frames(span text) {
    do {
        const uint8_t *header = consume_bytes(&text, get_header_size(text));
        if (!header || !is_websocket_first_byte(*header) || !(*header & FINAL) ||
            (*header & OPCODE) == CONTINUATION || !consume_bytes(&text, get_payload_size(header)))
            return false;
    } while (!is_empty(text));
    return true;
}

static void reset_inflater(websocket_reader *reader) {
    reader->inflater.decoders[0] = (content_decoder){.coding = CODING_DEFLATE};
}

websocket_reader *new_websocket_reader(stream_context *context, bool is_guess) {
    websocket_reader *reader = allocate_counted(context, sizeof *reader);
    *reader = (websocket_reader){.is_guess = is_guess, .inflater.count = 1};
    reset_inflater(reader);
    return reader;
}

static void search_content(stream_context *context, content_scanner **scanner, const packet *source,
                           span content) {
    if (!*scanner)
        *scanner = new_content_scanner(context, location, true);
    scan_content(context, *scanner, source, content);
    digest_content(context, *scanner, source, content);
}

static void inflate_payload(stream_context *context, websocket_reader *reader, const packet *source,
                            span payload) {
    feed_decoders(&reader->inflater, payload);
    for (span content; !is_empty(content = read_decoded(context, &reader->inflater));)
        search_content(context, &reader->message, source, content);
}

static bool is_control_frame(const websocket_reader *reader) {
    return (reader->header[0] & OPCODE) >= CLOSE;
}

static span unmask_payload(const websocket_reader *reader, span payload, uint8_t *storage) {
    const uint8_t *key = reader->header + reader->header_size - MASK_SIZE;
    u8x16 mask, block;
    for (size_t i = 0; i < sizeof mask; i++)
        mask[i] = key[(reader->payload_offset + i) % MASK_SIZE];
    size_t size = span_size(payload), offset = 0;
    for (; offset + sizeof block <= size; offset += sizeof block) {
        memcpy(&block, payload.start + offset, sizeof block);
        block ^= mask;
        memcpy(storage + offset, &block, sizeof block);
    }
    for (; offset < size; offset++)
        storage[offset] = payload.start[offset] ^ mask[offset % MASK_SIZE];
    return (span){storage, storage + size};
}

static void read_payload(stream_context *context, websocket_reader *reader, const packet *source,
                         span *text) {
    uint8_t storage[UNMASK_BUFFER_SIZE];
    span payload = consume_up_to(
        text, min_size(reader->payload_size - reader->payload_offset, sizeof storage));
    if (reader->header[1] & MASKED)
        payload = unmask_payload(reader, payload, storage);
    reader->payload_offset += span_size(payload);
    if (is_control_frame(reader))
        search_content(context, &reader->control, source, payload);
    else if (reader->is_compressed)
        inflate_payload(context, reader, source, payload);
    else
        search_content(context, &reader->message, source, payload);
}

static void end_compressed_message(stream_context *context, websocket_reader *reader,
                                   const packet *source) {
    static const uint8_t omitted_tail[] = {0, 0, 0xff, 0xff};
    const content_decoder *decoder = &reader->inflater.decoders[0];
    if (decoder->state)
        inflate_payload(context, reader, source,
                        (span){omitted_tail, omitted_tail + sizeof omitted_tail});
    /* After a final block or an error, the next message starts another DEFLATE stream. */
    if (decoder->is_complete || !decoder->state) {
        reader->has_failed |= !close_decoders(context, &reader->inflater);
        reset_inflater(reader);
    }
}

static void end_frame(stream_context *context, websocket_reader *reader, const packet *source) {
    if (is_control_frame(reader)) {
        finish_content(context, &reader->control, &source->endpoints, nullptr);
    } else if (reader->header[0] & FINAL) {
        if (reader->is_compressed)
            end_compressed_message(context, reader, source);
        finish_content(context, &reader->message, &source->endpoints, location);
    }
    reader->header_size = 0;
}

static size_t count_missing_header_bytes(const websocket_reader *reader) {
    return get_header_size((span){reader->header, reader->header + reader->header_size}) -
           reader->header_size;
}

bool read_websocket(stream_context *context, websocket_reader *reader, const packet *source,
                    span *text) {
    if (reader->header_size == 0 && !is_websocket_first_byte(*text->start)) {
        reader->has_failed |= !reader->is_guess;
        return false;
    }
    if (count_missing_header_bytes(reader)) {
        span part = consume_up_to(text, count_missing_header_bytes(reader));
        memcpy(reader->header + reader->header_size, part.start, span_size(part));
        reader->header_size += (uint8_t)span_size(part);
        if (count_missing_header_bytes(reader))
            return true;
        reader->payload_offset = 0;
        reader->payload_size = get_payload_size(reader->header);
        if (!is_control_frame(reader) && (reader->header[0] & OPCODE) != CONTINUATION)
            reader->is_compressed = reader->header[0] & COMPRESSED;
    } else {
        read_payload(context, reader, source, text);
    }
    if (reader->payload_offset == reader->payload_size)
        end_frame(context, reader, source);
    return true;
}

void finish_websocket(stream_context *context, websocket_reader *reader,
                      const flow_endpoints *endpoints) {
    finish_content(context, &reader->control, endpoints, nullptr);
    finish_content(context, &reader->message, endpoints, nullptr);
    reader->has_failed |= !close_decoders(context, &reader->inflater);
    context->drops->undecoded_websockets += reader->has_failed;
    free_counted(context, reader, sizeof *reader);
}
