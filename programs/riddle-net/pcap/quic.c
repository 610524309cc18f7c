#include "pcap/quic.h"

#include "pcap/reorder_queue.h"
#include "pcap/tls.h"

enum { MAX_CONNECTION_ID_SIZE = 20, MAX_HELLO_SIZE = (64 << 10) + HANDSHAKE_HEADER_SIZE };

struct quic_handshake {
    flow_endpoints endpoints; /* from the client */
    initial_keys keys;
    uint8_t client_id_size, client_id[MAX_CONNECTION_ID_SIZE];
    bool is_searched; /* the ClientHello was complete, or exceeded a limit */
    uint64_t next_packet_number;
    stream_buffer *hello; /* the CRYPTO stream up to its first gap */
    reorder_queue *queue; /* and after it */
};

/* The top two bits of the first byte give the size. Returns false if `text` is too short. */
static bool consume_varint(span *text, uint64_t *value) {
    size_t size = is_empty(*text) ? 1 : (size_t)1 << (*text->start >> 6);
    const uint8_t *bytes = consume_bytes(text, size);
    *value = bytes ? *bytes & 0x3f : 0;
    for (size_t i = 1; bytes && i < size; i++)
        *value = *value << 8 | bytes[i];
    return bytes;
}

/* Consumes bytes that follow their length as a varint. */
static bool consume_sized_field(span *text, span *field) {
    uint64_t size;
    if (!consume_varint(text, &size) || size > span_size(*text))
        return false;
    *field = consume_up_to(text, size);
    return true;
}

static bool skip_varints(span *text, uint64_t count) {
    for (uint64_t value; count > 0; count--)
        if (!consume_varint(text, &value))
            return false;
    return true;
}

/* Searches the buffered part of the ClientHello, and frees the buffers. */
static void search_hello(stream_context *context, quic_handshake *handshake) {
    span hello = get_buffered_bytes(handshake->hello);
    bool has_name =
        handshake->hello && search_decrypted_hello(context->search,
                                                   &(packet){.endpoints = handshake->endpoints,
                                                             .frame = handshake->hello->last_frame},
                                                   hello);
    context->drops->incomplete_handshakes += !has_name && (handshake->hello || handshake->queue) &&
                                             get_handshake_size(hello) > span_size(hello);
    free_stream_buffer(context, &handshake->hello);
    free_reorder_queue(context, &handshake->queue);
    handshake->is_searched = true;
}

static void add_crypto_data(stream_context *context, quic_handshake *handshake,
                            frame_reference frame, uint64_t offset, span data) {
    size_t size = span_size(get_buffered_bytes(handshake->hello));
    offset += span_size(consume_up_to(&data, saturating_sub(size, offset)));
    if (handshake->is_searched || is_empty(data) || offset >= MAX_HELLO_SIZE)
        return;
    data = consume_up_to(&data, MAX_HELLO_SIZE - offset);
    if (offset == size && !handshake->queue)
        append_to_stream_buffer(context, &handshake->hello, data, frame);
    else
        enqueue_segment(context, &handshake->queue, &(packet){.frame = frame, .payload = data},
                        offset, true);
    while (handshake->queue &&
           handshake->queue->first->offset == span_size(get_buffered_bytes(handshake->hello))) {
        queued_segment *next = handshake->queue->first;
        append_to_stream_buffer(context, &handshake->hello, get_segment_bytes(next), frame);
        remove_segment(context, &handshake->queue, next);
    }
    span hello = get_buffered_bytes(handshake->hello);
    if (span_size(hello) >= min_size(get_handshake_size(hello), MAX_HELLO_SIZE) ||
        (handshake->queue && handshake->queue->count > MAX_QUEUED_SEGMENTS))
        search_hello(context, handshake);
}

static quic_handshake *new_handshake(stream_context *context, const flow_endpoints *endpoints) {
    quic_handshake *handshake = allocate_counted(context, sizeof *handshake);
    *handshake = (quic_handshake){.endpoints = *endpoints};
    return handshake;
}

void read_quic_frames(stream_context *context, quic_handshake **handshake, const packet *datagram,
                      span frames) {
    enum { PADDING = 0, PING = 1, ACK = 2, ACK_WITH_ECN = 3, CRYPTO = 6, CONNECTION_CLOSE = 0x1c };
    if (!*handshake)
        *handshake = new_handshake(context, &datagram->endpoints);
    for (bool is_valid = true; is_valid && !(*handshake)->is_searched;) {
        while (span_size(frames) >= sizeof(uint64_t) && load_u64(frames.start) == PADDING)
            frames.start += sizeof(uint64_t);
        uint64_t type, value;
        span data;
        if (!consume_varint(&frames, &type))
            return;
        if (type == CRYPTO) {
            is_valid = consume_varint(&frames, &value) && consume_sized_field(&frames, &data);
            if (is_valid)
                add_crypto_data(context, *handshake, datagram->frame, value, data);
        } else if (type == ACK || type == ACK_WITH_ECN) {
            /* The largest number, the delay, the range count, the first range, and the others. */
            is_valid = skip_varints(&frames, 2) && consume_varint(&frames, &value) &&
                       skip_varints(&frames, 1 + 2 * value + (type == ACK_WITH_ECN ? 3 : 0));
        } else if (type == CONNECTION_CLOSE) {
            is_valid = skip_varints(&frames, 2) && consume_sized_field(&frames, &data);
        } else {
            is_valid = type == PADDING || type == PING;
        }
    }
}

void finish_quic_handshake(stream_context *context, quic_handshake **handshake) {
    if (!*handshake)
        return;
    search_hello(context, *handshake);
    free_counted(context, *handshake, sizeof **handshake);
    *handshake = nullptr;
}

typedef struct {
    const quic_version *version;
    bool is_initial;
    span destination_id, source_id;
    span bytes; /* of the whole packet */
    size_t number_offset;
} long_header;

static bool consume_connection_id(span *text, span *id) {
    const uint8_t *size = consume_bytes(text, 1);
    if (!size || *size > min_size(MAX_CONNECTION_ID_SIZE, span_size(*text)))
        return false;
    *id = consume_up_to(text, *size);
    return true;
}

/* `text` starts with a long header. Returns false if the packet is malformed or truncated. */
static bool consume_long_packet(span *text, long_header *header) {
    const uint8_t *start = consume_bytes(text, 5);
    header->version = find_quic_version(read_be32(start + 1));
    header->is_initial = (*start >> 4 & 3) == header->version->initial_type;
    span token, protected_bytes;
    if (!consume_connection_id(text, &header->destination_id) ||
        !consume_connection_id(text, &header->source_id) ||
        (header->is_initial && !consume_sized_field(text, &token)) ||
        !consume_sized_field(text, &protected_bytes))
        return false;
    header->bytes = (span){start, protected_bytes.end};
    header->number_offset = (size_t)(protected_bytes.start - start);
    return true;
}

static bool is_sent_by_client(const quic_handshake *handshake, const packet *datagram) {
    return bytes_equal(&handshake->endpoints, &datagram->endpoints, sizeof(flow_endpoints));
}

static bool is_sent_to_client(const quic_handshake *handshake, const packet *datagram,
                              span destination_id) {
    return !is_sent_by_client(handshake, datagram) &&
           span_size(destination_id) == handshake->client_id_size &&
           memcmp(destination_id.start, handshake->client_id, handshake->client_id_size) == 0;
}

/* The keys derive from the destination ID of the client's first packet, although its later packets
 * carry the server's ID. A packet that has other keys starts another connection, or follows a
 * Retry. */
static void read_initial(stream_context *context, quic_crypto *crypto, quic_handshake **handshake,
                         const packet *datagram, const long_header *header) {
    quic_handshake *current = *handshake;
    if (current && is_sent_to_client(current, datagram, header->destination_id))
        return;
    span frames;
    if (!current || !is_sent_by_client(current, datagram) ||
        !decrypt_initial(crypto, &current->keys, header->bytes, header->number_offset,
                         &current->next_packet_number, &frames)) {
        initial_keys keys = derive_initial_keys(crypto, header->version, header->destination_id);
        uint64_t next_number = 0;
        if (!decrypt_initial(crypto, &keys, header->bytes, header->number_offset, &next_number,
                             &frames))
            return;
        finish_quic_handshake(context, handshake);
        current = *handshake = new_handshake(context, &datagram->endpoints);
        current->keys = keys;
        current->next_packet_number = next_number;
        current->client_id_size = (uint8_t)span_size(header->source_id);
        memcpy(current->client_id, header->source_id.start, current->client_id_size);
    }
    read_quic_frames(context, handshake, datagram, frames);
}

void read_quic_datagram(stream_context *context, quic_crypto *crypto, quic_handshake **handshake,
                        const packet *datagram) {
    for (span rest = datagram->payload; has_quic_long_header(rest);) {
        long_header header;
        if (!consume_long_packet(&rest, &header)) {
            if (header.is_initial && datagram->truncated_size)
                count_truncated_packet(context->drops, datagram);
            return;
        }
        if (header.is_initial)
            read_initial(context, crypto, handshake, datagram, &header);
    }
}
