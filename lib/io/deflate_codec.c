/* DEFLATE through ISA-L: raw (RFC 1951), as in a zip file, or in a zlib wrapper (RFC 1950). */
#include <stdlib.h>

#include "io/inflate.h"

static void *open_inflater(uint32_t wrapper) {
    struct inflate_state *inflater = malloc(sizeof *inflater);
    if (inflater) {
        isal_inflate_init(inflater);
        inflater->crc_flag = wrapper;
    }
    return inflater;
}

static void *open_deflate(const codec_config *) {
    return open_inflater(ISAL_DEFLATE);
}

static void *open_zlib(const codec_config *) {
    return open_inflater(ISAL_ZLIB);
}

/* Bytes after the last block are ignored, as unzip and browsers ignore them. */
static riddle_status decode_deflate(void *state, codec_buffers *buffers) {
    struct inflate_state *inflater = state;
    riddle_status status = RIDDLE_OK;
    if (inflater->block_state != ISAL_BLOCK_FINISH) {
        set_inflater_buffers(inflater, buffers);
        status = apply_inflater_result(inflater, isal_inflate(inflater), buffers);
    }
    buffers->is_complete = inflater->block_state == ISAL_BLOCK_FINISH;
    if (buffers->is_complete)
        buffers->input = buffers->input_end;
    return status;
}

const codec_methods riddle_deflate_codec = {
    .open = open_deflate, .decode = decode_deflate, .close = free};
const codec_methods riddle_zlib_codec = {
    .open = open_zlib, .decode = decode_deflate, .close = free};
