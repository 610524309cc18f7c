#include "pcap/brotli_codec.h"

#include <brotli/decode.h>

static void *open_brotli(const codec_config *) {
    return BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
}

/* Bytes after the end of the stream are ignored. */
static riddle_status decode_brotli(void *state, codec_buffers *buffers) {
    size_t input_size = get_input_size(buffers), capacity = get_output_capacity(buffers);
    BrotliDecoderResult result = BrotliDecoderDecompressStream(
        state, &input_size, &buffers->input, &capacity, &buffers->output, nullptr);
    buffers->is_complete = result == BROTLI_DECODER_RESULT_SUCCESS;
    if (buffers->is_complete)
        buffers->input = buffers->input_end;
    return result == BROTLI_DECODER_RESULT_ERROR ? fail_decoding(buffers, "invalid compressed data")
                                                 : RIDDLE_OK;
}

static void close_brotli(void *state) {
    BrotliDecoderDestroyInstance(state);
}

const codec_methods brotli_codec = {
    .open = open_brotli, .decode = decode_brotli, .close = close_brotli};
