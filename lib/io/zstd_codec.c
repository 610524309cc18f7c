/* Zstandard (RFC 8878) through libzstd, with any number of frames. */
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound */
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "io/codec.h"

/* Each thread holds whole frames, so a larger frame is decoded as a stream. */
enum { MAX_BLOCK_SIZE = 8 << 20, MAX_DECODED_BLOCK_SIZE = 32 << 20 };

typedef struct {
    ZSTD_DCtx *context;
    bool is_in_frame;
} zstd_state;

static void *open_zstd(const codec_config *config) {
    zstd_state *zstd = calloc(1, sizeof *zstd);
    if (!zstd || !(zstd->context = ZSTD_createDCtx())) {
        free(zstd);
        return nullptr;
    }
    /* The default rejects what zstd --long=28 and above write. */
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax,
                           config->max_window_log
                               ? config->max_window_log
                               : ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return zstd;
}

static riddle_status decode_zstd(void *state, codec_buffers *buffers) {
    zstd_state *zstd = state;
    buffers->is_complete = !zstd->is_in_frame;
    if (buffers->is_complete && get_input_size(buffers) == 0)
        return RIDDLE_OK;
    ZSTD_inBuffer input = {buffers->input, get_input_size(buffers), 0};
    ZSTD_outBuffer output = {buffers->output, get_output_capacity(buffers), 0};
    size_t result = ZSTD_decompressStream(zstd->context, &output, &input);
    buffers->input += input.pos;
    buffers->output += output.pos;
    buffers->is_complete = result == 0;
    zstd->is_in_frame = result != 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return RIDDLE_ERROR_MEMORY;
    return ZSTD_isError(result) ? fail_decoding(buffers, ZSTD_getErrorName(result)) : RIDDLE_OK;
}

static void close_zstd(void *state) {
    ZSTD_freeDCtx(((zstd_state *)state)->context);
    free(state);
}

static block_bounds find_frames(void *state, riddle_bytes input) {
    block_bounds bounds = {};
    while (!((zstd_state *)state)->is_in_frame && bounds.decoded_size < CHUNK_SIZE) {
        const uint8_t *frame = (const uint8_t *)input.data + bounds.size;
        size_t size = ZSTD_findFrameCompressedSize(frame, input.size - bounds.size);
        bounds.needs_input =
            ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong && input.size < MAX_BLOCK_SIZE;
        if (ZSTD_isError(size))
            break;
        uint64_t decoded_size = ZSTD_decompressBound(frame, size);
        if (decoded_size > MAX_DECODED_BLOCK_SIZE)
            break;
        bounds.size += size;
        bounds.decoded_size += decoded_size;
    }
    return bounds;
}

const codec_methods riddle_zstd_codec = {
    .open = open_zstd, .decode = decode_zstd, .close = close_zstd, .find_block = find_frames};
