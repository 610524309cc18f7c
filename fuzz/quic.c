/* Reads any bytes as a QUIC datagram, and also as the decrypted frames of an Initial packet, which
 * a fuzzer could not reach through the authentication. */
#include "traffic.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static quic_crypto crypto;
    drop_counters drops = {};
    stream_context context = {.search = get_shared_search(), .drops = &drops};
    packet datagram = {.endpoints = {.protocol = IPPROTO_UDP, .address_size = 4, .has_ports = true},
                       .frame = new_frame_reference(1),
                       .payload = span_from_bytes((riddle_bytes){data, size})};
    quic_handshake *handshake = nullptr;
    read_quic_datagram(&context, &crypto, &handshake, &datagram);
    read_quic_frames(&context, &handshake, &datagram, datagram.payload);
    finish_quic_handshake(&context, &handshake);
    release_frame(datagram.frame);
    CHECK(context.buffered_bytes == 0);
    destroy_stream_context(&context);
    flush_matches();
    return 0;
}
