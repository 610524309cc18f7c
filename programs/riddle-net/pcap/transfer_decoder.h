/* The transfer encodings of MIME (RFC 2045, section 6), for text that arrives in parts. */
#ifndef RIDDLE_PCAP_TRANSFER_DECODER_H
#define RIDDLE_PCAP_TRANSFER_DECODER_H

#include "pcap/packet.h"

typedef enum : uint8_t {
    ENCODING_IDENTITY,
    ENCODING_BASE64,
    ENCODING_QUOTED_PRINTABLE,
} transfer_encoding;

/* The most bytes by which an output can exceed its input: those of an invalid escape. */
enum { MAX_TRANSFER_EXPANSION = 2 };

/* Zero-initialize the decoder, then set `encoding`. */
typedef struct {
    transfer_encoding encoding;
    uint8_t pending_count; /* bits of base64, or bytes of an escape */
    uint32_t pending;      /* those bits, or the byte after the escape's "=" */
} transfer_decoder;

/* Returns the size of the longest prefix of `text` that has only base64 digits, padding, line
 * breaks and, with `allows_blanks`, blanks. */
size_t measure_base64(span text, bool allows_blanks);

/* Returns the decoded bytes, which lie in `storage` or in `text`. `storage` needs the size of
 * `text` plus MAX_TRANSFER_EXPANSION. */
span decode_transfer(transfer_decoder *decoder, span text, uint8_t *storage);

#endif
