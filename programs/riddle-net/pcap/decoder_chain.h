/* Removes several content codings in turn, within a limit on the expansion. */
#ifndef RIDDLE_PCAP_DECODER_CHAIN_H
#define RIDDLE_PCAP_DECODER_CHAIN_H

#include "pcap/content_decoder.h"
#include "pcap/stream_context.h"

/* Zero-initialize the chain, then set `count` and the coding of each decoder. */
typedef struct {
    content_decoder decoders[MAX_CODINGS]; /* in the order of decoding */
    uint8_t count, depth;
    bool is_over_limit;                  /* of expansion, so that the rest is not decoded */
    span inputs[MAX_CODINGS];            /* that each decoder has yet to consume */
    uint64_t encoded_size, decoded_size; /* the input, and the outputs of all decoders */
    size_t counted_memory;
} decoder_chain;

/* Call read_decoded after this until its result is empty. */
void feed_decoders(decoder_chain *chain, span input);

/* Returns the next output of the last decoder, which is valid until the next call on any chain. */
span read_decoded(stream_context *context, decoder_chain *chain);

/* Frees the decoders. Returns whether they decoded all of the input. */
bool close_decoders(stream_context *context, decoder_chain *chain);

#endif
