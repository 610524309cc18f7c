/* xz, lzma and lzip through liblzma. */
#include <lzma.h>
#include <stdlib.h>

#include "io/codec.h"
#include "io/dynamic_library.h"

#define LZMA_FUNCTIONS(X)                                                                          \
    X(lzma_stream_decoder)                                                                         \
    X(lzma_stream_decoder_mt) X(lzma_alone_decoder) X(lzma_lzip_decoder) X(lzma_code) X(lzma_end)

/* Each thread holds a whole block. Above this total, liblzma uses fewer threads. */
enum { THREADING_MEMORY_LIMIT = 128 << 20 };

typedef struct {
    struct {
        LZMA_FUNCTIONS(DECLARE_FUNCTION)
    } library;
    lzma_stream stream;
    bool is_finished;
} xz_state;

static xz_state *create_xz_state(const codec_config *config) {
    xz_state *xz = calloc(1, sizeof *xz);
    if (xz && riddle_load_functions(LZMA_SONAME, LZMA_FUNCTIONS(FUNCTION_NAME), &xz->library,
                                    config->error))
        return xz;
    free(xz);
    return nullptr;
}

static void close_xz(void *state) {
    xz_state *xz = state;
    xz->library.lzma_end(&xz->stream);
    free(xz);
}

static void *check_initialization(xz_state *xz, lzma_ret result) {
    if (result == LZMA_OK)
        return xz;
    close_xz(xz);
    return nullptr;
}

static void *open_xz(const codec_config *config) {
    xz_state *xz = create_xz_state(config);
    if (!xz)
        return nullptr;
    lzma_mt options = {.flags = LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK,
                       .threads = (uint32_t)config->threads,
                       .memlimit_threading = THREADING_MEMORY_LIMIT,
                       .memlimit_stop = UINT64_MAX};
    return check_initialization(
        xz, config->threads > 1
                ? xz->library.lzma_stream_decoder_mt(&xz->stream, &options)
                : xz->library.lzma_stream_decoder(&xz->stream, UINT64_MAX, options.flags));
}

static void *open_lzma(const codec_config *config) {
    xz_state *xz = create_xz_state(config);
    return xz ? check_initialization(xz, xz->library.lzma_alone_decoder(&xz->stream, UINT64_MAX))
              : nullptr;
}

static void *open_lzip(const codec_config *config) {
    xz_state *xz = create_xz_state(config);
    return xz ? check_initialization(
                    xz, xz->library.lzma_lzip_decoder(&xz->stream, UINT64_MAX, LZMA_CONCATENATED))
              : nullptr;
}

static riddle_status decode_xz(void *state, codec_buffers *buffers) {
    xz_state *xz = state;
    if (xz->is_finished)
        return get_input_size(buffers) ? fail_decoding(buffers, "other data follows the stream")
                                       : RIDDLE_OK;
    lzma_stream *stream = &xz->stream;
    stream->next_in = buffers->input;
    stream->avail_in = get_input_size(buffers);
    stream->next_out = buffers->output;
    stream->avail_out = get_output_capacity(buffers);
    lzma_ret result =
        xz->library.lzma_code(stream, buffers->is_input_finished ? LZMA_FINISH : LZMA_RUN);
    buffers->input = buffers->input_end - stream->avail_in;
    buffers->output = stream->next_out;
    buffers->is_complete = xz->is_finished = result == LZMA_STREAM_END;
    switch (result) {
    case LZMA_OK:
    case LZMA_STREAM_END:
    case LZMA_BUF_ERROR:
        return RIDDLE_OK;
    case LZMA_MEM_ERROR:
        return RIDDLE_ERROR_MEMORY;
    case LZMA_UNSUPPORTED_CHECK:
        return fail_decoding(buffers, "unknown type of integrity check");
    default:
        return fail_decoding(buffers, "invalid compressed data");
    }
}

const codec_methods riddle_xz_codec = {.open = open_xz, .decode = decode_xz, .close = close_xz};
const codec_methods riddle_lzma_codec = {.open = open_lzma, .decode = decode_xz, .close = close_xz};
const codec_methods riddle_lzip_codec = {.open = open_lzip, .decode = decode_xz, .close = close_xz};
