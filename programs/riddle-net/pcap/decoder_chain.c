#include "pcap/decoder_chain.h"

enum {
    DECODE_BUFFER_SIZE = 64 << 10,
    MIN_SIZE_FOR_PREFETCH = 1000, /* of the input */
    /* The output is limited to this size plus MAX_EXPANSION_RATIO times the encoded size. */
    EXPANSION_ALLOWANCE = 64 << 20,
    MAX_EXPANSION_RATIO = 200,
};

static void update_memory(stream_context *context, decoder_chain *chain) {
    size_t size = 0;
    for (size_t i = 0; i < chain->count; i++)
        size += get_decoder_memory(&chain->decoders[i]);
    context->buffered_bytes += size - chain->counted_memory;
    chain->counted_memory = size;
}

void feed_decoders(decoder_chain *chain, span input) {
    assert(chain->count > 0 && (chain->depth == 0 || chain->is_over_limit));
    chain->inputs[0] = input;
    chain->encoded_size += span_size(input);
}

/* The decoders run depth first, so each needs only one output buffer. */
span read_decoded(stream_context *context, decoder_chain *chain) {
    uint8_t *storage = buffer_reserve(&context->decoder_output, MAX_CODINGS * DECODE_BUFFER_SIZE);
    if (context->last_decoder != (uintptr_t)chain &&
        span_size(chain->inputs[0]) >= MIN_SIZE_FOR_PREFETCH) {
        context->last_decoder = (uintptr_t)chain;
        prefetch_decoder(&chain->decoders[0]);
    }
    while (!chain->is_over_limit) {
        size_t depth = chain->depth;
        span output = decode_content(&chain->decoders[depth], &chain->inputs[depth],
                                     storage + depth * DECODE_BUFFER_SIZE, DECODE_BUFFER_SIZE);
        chain->decoded_size += span_size(output);
        chain->is_over_limit =
            chain->decoded_size > EXPANSION_ALLOWANCE + MAX_EXPANSION_RATIO * chain->encoded_size;
        if (is_empty(output) && depth == 0) {
            update_memory(context, chain);
            return output;
        }
        if (is_empty(output))
            chain->depth--;
        else if (depth + 1 < chain->count)
            chain->inputs[++chain->depth] = output;
        else
            return output;
    }
    close_decoders(context, chain);
    return span_from_string("");
}

bool close_decoders(stream_context *context, decoder_chain *chain) {
    bool has_failed = chain->is_over_limit;
    for (size_t i = 0; i < chain->count; i++) {
        has_failed |= chain->decoders[i].has_failed || has_undecoded_input(&chain->decoders[i]);
        close_content_decoder(&chain->decoders[i]);
    }
    update_memory(context, chain);
    return !has_failed;
}
