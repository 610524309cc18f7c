/* The protection of a QUIC client's Initial packets (RFC 9001, section 5, and RFC 9369). Its keys
 * derive from a connection ID in the packet, so any observer can remove it. */
#ifndef RIDDLE_PCAP_QUIC_CRYPTO_H
#define RIDDLE_PCAP_QUIC_CRYPTO_H

#include <openssl/types.h>

#include "pcap/packet.h"

typedef struct {
    uint32_t number;
    uint8_t initial_type; /* the type bits of an Initial packet's long header */
    const char *label_prefix;
    uint8_t salt[20];
} quic_version;

/* Returns nullptr for an unknown version. */
const quic_version *find_quic_version(uint32_t number);

typedef struct {
    uint8_t key[16], iv[12], header_key[16];
} initial_keys;

/* OpenSSL's contexts, created on first use. It starts zeroed. */
typedef struct {
    EVP_MAC_CTX *hmac;
    EVP_CIPHER_CTX *header_cipher, *payload_cipher;
    buffer plaintext;
} quic_crypto;

initial_keys derive_initial_keys(quic_crypto *crypto, const quic_version *version,
                                 span connection_id);

/* `bytes` is a whole packet, whose packet number starts at `number_offset`. `*next_number` is one
 * more than the largest packet number so far, and is updated. Returns false if authentication
 * fails; otherwise sets `*frames`, which is valid until the next call. */
bool decrypt_initial(quic_crypto *crypto, const initial_keys *keys, span bytes,
                     size_t number_offset, uint64_t *next_number, span *frames);

void destroy_quic_crypto(quic_crypto *crypto);

#endif
