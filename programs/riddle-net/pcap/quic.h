/* Reassembles the ClientHello from the CRYPTO frames of a QUIC client's Initial packets (RFC 9000),
 * and searches its server name. */
#ifndef RIDDLE_PCAP_QUIC_H
#define RIDDLE_PCAP_QUIC_H

#include "pcap/quic_crypto.h"
#include "pcap/stream_context.h"

/* The handshake of the latest connection between two endpoints. */
typedef struct quic_handshake quic_handshake;

/* Whether a UDP payload starts with the long header of a known version. */
static inline bool has_quic_long_header(span payload) {
    return span_size(payload) >= 5 && *payload.start & 0x80 &&
           find_quic_version(read_be32(payload.start + 1));
}

/* Reads the Initial packets of `datagram`. `*handshake` is nullptr until one is authenticated. */
void read_quic_datagram(stream_context *context, quic_crypto *crypto, quic_handshake **handshake,
                        const packet *datagram);

/* Reads the frames of a decrypted Initial packet. `*handshake` may be nullptr. */
void read_quic_frames(stream_context *context, quic_handshake **handshake, const packet *datagram,
                      span frames);

/* Searches an incomplete ClientHello as far as possible, and frees `*handshake`. */
void finish_quic_handshake(stream_context *context, quic_handshake **handshake);

#endif
