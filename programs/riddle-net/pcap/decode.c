#include "pcap/decode.h"

#include "pcap/ip_header.h"
#include "pcap/tunnel.h"

enum { MAX_TUNNEL_DEPTH = 4 };

void drain_decoder(frame_decoder *decoder) {
    inspect_packets(&decoder->flows, decoder->queue, decoder->queue_length);
    for (size_t i = 0; i < decoder->queue_length; i++)
        release_frame(decoder->queue[i].frame);
    decoder->queue_length = 0;
}

/* A packet is decoded directly into its queue slot, because copying fields that were just written
 * stalls store forwarding. */
static packet *get_next_slot(frame_decoder *decoder) {
    assert(decoder->queue_length < COUNT_OF(decoder->queue));
    return &decoder->queue[decoder->queue_length];
}

static void enqueue_packet(frame_decoder *decoder) {
    if (!occupies_sequence_space(get_next_slot(decoder)) && !decoder->flows.tracks_all_flows)
        return;
    retain_frame(get_next_slot(decoder)->frame);
    if (++decoder->queue_length == COUNT_OF(decoder->queue))
        drain_decoder(decoder);
}

/* Passes the packet in the next slot to the fragment table if it is a fragment, and returns whether
 * it was. */
static bool divert_fragment(frame_decoder *decoder, const fragment_info *info) {
    if (!info->offset && !info->has_more)
        return false;
    packet fragment = *get_next_slot(decoder); /* a reassembled datagram overwrites the slot */
    add_fragment(&decoder->fragments, &fragment, info->id, info->offset, info->has_more);
    return true;
}

/* Undecodable bytes and their addresses are still searched, as are a tunnel's outer addresses and
 * any bytes after the inner packet. */
static void decode_ip_payload(frame_decoder *decoder) {
    packet *decoded = get_next_slot(decoder);
    for (;;) {
        if (!consume_extension_headers(decoded) || !consume_transport_header(decoded))
            break;
        span rest;
        layer_type type = LAYER_IGNORED;
        if (decoded->endpoints.protocol != IPPROTO_TCP) {
            rest = decoded->payload;
            type = consume_tunnel_header(&decoded->endpoints, &rest);
        }
        if (type == LAYER_IGNORED) {
            enqueue_packet(decoder);
            return;
        }
        packet inner = {.endpoints.tunnel_depth = (uint8_t)(decoded->endpoints.tunnel_depth + 1),
                        .frame = decoded->frame,
                        .payload = rest,
                        .truncated_size = decoded->truncated_size,
                        .lacks_fragments = decoded->lacks_fragments};
        fragment_info info;
        type = consume_ip_header(&inner, type, &info);
        if (type == LAYER_UNKNOWN || inner.endpoints.tunnel_depth > MAX_TUNNEL_DEPTH)
            break;
        decoded->truncated_size = 0; /* the inner packet's length shows what it has lost */
        if (type == LAYER_IP)
            decoded->payload.start = inner.payload.end;
        enqueue_packet(decoder);
        if (type != LAYER_IP)
            return;
        decoded = get_next_slot(decoder);
        *decoded = inner;
        if (divert_fragment(decoder, &info))
            return;
    }
    if (decoded->truncated_size)
        count_truncated_packet(decoder->drops, decoded);
    else
        decoder->drops->undecoded++;
    decoded->truncated_size = 0;
    enqueue_packet(decoder);
}

static void handle_reassembled_bytes(void *context, const packet *bytes, size_t offset) {
    frame_decoder *decoder = context;
    *get_next_slot(decoder) = *bytes;
    if (offset == 0)
        decode_ip_payload(decoder);
    else
        enqueue_packet(decoder);
    drain_decoder(decoder);
}

static void decode_link_payload(frame_decoder *decoder, layer_type type, span bytes,
                                size_t truncated_size, frame_reference frame) {
    packet *decoded = get_next_slot(decoder);
    *decoded = (packet){.frame = frame, .payload = bytes, .truncated_size = truncated_size};
    fragment_info info;
    type = consume_ip_header(decoded, type, &info);
    if (type != LAYER_IP)
        decoder->drops->undecoded += type == LAYER_UNKNOWN;
    else if (!divert_fragment(decoder, &info))
        decode_ip_payload(decoder);
}

void decode_frame(frame_decoder *decoder, unsigned link_type, span bytes, size_t truncated_size,
                  frame_reference frame) {
    expire_fragments(&decoder->fragments, frame.microseconds);
    layer_type type = consume_link_header(&bytes, link_type);
    if (type != LAYER_AGGREGATE)
        decode_link_payload(decoder, type, bytes, truncated_size, frame);
    else
        for (span subframe; !is_empty(subframe = consume_subframe(&bytes));)
            decode_link_payload(decoder, LAYER_LLC, subframe, 0, frame);
}

void init_decoder(frame_decoder *decoder, search_context *search, drop_counters *drops,
                  flow_log *log) {
    *decoder = (frame_decoder){
        .drops = drops,
        .fragments = {
            .on_bytes = handle_reassembled_bytes, .context = decoder, .drops = drops, .log = log}};
    init_flow_table(&decoder->flows, search, drops, log);
    init_fragment_table(&decoder->fragments);
}

void finish_decoder(frame_decoder *decoder) {
    finish_fragments(&decoder->fragments);
    drain_decoder(decoder);
    finish_flows(&decoder->flows);
}
