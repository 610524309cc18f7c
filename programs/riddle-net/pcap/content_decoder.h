/* Removes one content coding (RFC 9110, section 8.4) from a body that arrives in parts, through the
 * codecs of libriddle-io and brotli_codec.c. Input that cannot be decoded passes through unchanged.
 */
#ifndef RIDDLE_PCAP_CONTENT_DECODER_H
#define RIDDLE_PCAP_CONTENT_DECODER_H

#include "io/codec.h"
#include "pcap/packet.h"

enum { MAX_CODINGS = 3 };

typedef enum : uint8_t {
    CODING_IDENTITY,
    CODING_GZIP,
    CODING_DEFLATE, /* with or without the zlib header, as senders differ */
    CODING_ZSTD,
    CODING_BROTLI,
    CODING_UNSUPPORTED,
} content_coding;

content_coding parse_content_coding(span name);

/* Zero-initialize the decoder, then set `coding`. */
typedef struct {
    content_coding coding;       /* CODING_IDENTITY once the input passes through */
    bool has_failed;             /* some of the content stayed encoded */
    bool is_complete;            /* the input so far is a whole compressed stream */
    uint8_t held_size, held[32]; /* the start of a header that the codec needs in one piece */
    const codec_methods *codec;
    void *state;
    uint64_t output_size;
} content_decoder;

/* Consumes some of `input`, and returns the next decoded bytes, which lie in `storage` or in
 * `input`. Call it until the result is empty: all of `input` has then been consumed. */
span decode_content(content_decoder *decoder, span *input, uint8_t *storage, size_t capacity);

/* Whether the codec has consumed input that it has yet to decode. zstd decodes only whole blocks.
 */
static inline bool has_undecoded_input(const content_decoder *decoder) {
    return decoder->state && decoder->coding == CODING_ZSTD && !decoder->is_complete;
}

/* Returns an upper bound on the resident memory of the codec. */
size_t get_decoder_memory(const content_decoder *decoder);

/* Prefetches an inflater's tables and window, which it would otherwise miss one match at a time. */
void prefetch_decoder(const content_decoder *decoder);

/* Frees the codec. Any further input passes through. */
void close_content_decoder(content_decoder *decoder);

#endif
