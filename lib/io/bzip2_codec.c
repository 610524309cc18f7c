/* bzip2 through libbz2, with any number of streams. Each stream is an independent block:
 * bzip2_splitter.c makes many of one. */
#include <bzlib.h>
#include <stdlib.h>

#include "base/bits.h"
#include "io/codec.h"
#include "io/dynamic_library.h"

#define BZ2_FUNCTIONS(X) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)

/* A stream of one block is smaller than this. A larger one is decoded in sequence. */
enum { MAX_BLOCK_SIZE = 1 << 20, USUAL_DECODED_SIZE = 1 << 20 };

typedef struct {
    struct {
        BZ2_FUNCTIONS(DECLARE_FUNCTION)
    } library;
    bz_stream stream;
    bool is_in_stream;
} bzip2_state;

static void *open_bzip2(const codec_config *config) {
    bzip2_state *bzip2 = calloc(1, sizeof *bzip2);
    if (bzip2 && riddle_load_functions(BZ2_SONAME, BZ2_FUNCTIONS(FUNCTION_NAME), &bzip2->library,
                                       config->error))
        return bzip2;
    free(bzip2);
    return nullptr;
}

static void end_stream(bzip2_state *bzip2) {
    if (bzip2->is_in_stream)
        bzip2->library.BZ2_bzDecompressEnd(&bzip2->stream);
    bzip2->is_in_stream = false;
}

static riddle_status decode_bzip2(void *state, codec_buffers *buffers) {
    bzip2_state *bzip2 = state;
    bz_stream *stream = &bzip2->stream;
    buffers->is_complete = !bzip2->is_in_stream;
    if (!bzip2->is_in_stream) {
        if (get_input_size(buffers) == 0)
            return RIDDLE_OK;
        if (bzip2->library.BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
            return RIDDLE_ERROR_MEMORY;
        bzip2->is_in_stream = true;
    }
    stream->next_in = (char *)buffers->input;
    stream->avail_in = (unsigned)min_size(get_input_size(buffers), INT32_MAX);
    stream->next_out = (char *)buffers->output;
    stream->avail_out = (unsigned)min_size(get_output_capacity(buffers), INT32_MAX);
    int result = bzip2->library.BZ2_bzDecompress(stream);
    buffers->input = (uint8_t *)stream->next_in;
    buffers->output = (uint8_t *)stream->next_out;
    buffers->is_complete = result == BZ_STREAM_END;
    if (buffers->is_complete)
        end_stream(bzip2);
    if (result == BZ_MEM_ERROR)
        return RIDDLE_ERROR_MEMORY;
    if (result == BZ_DATA_ERROR_MAGIC)
        return fail_decoding(buffers, "other data follows the last stream");
    return result < 0 ? fail_decoding(buffers, "invalid compressed data") : RIDDLE_OK;
}

static void close_bzip2(void *state) {
    end_stream(state);
    free(state);
}

/* A stream ends where the next one starts: "BZh", a digit, and the magic number of a block. */
static block_bounds find_stream(void *state, riddle_bytes input) {
    static const char block_magic[] = "1AY&SY";
    enum { HEADER_SIZE = 4 };
    if (((bzip2_state *)state)->is_in_stream)
        return (block_bounds){};
    const char *start = input.data, *end = start + min_size(input.size, MAX_BLOCK_SIZE);
    for (const char *magic = start + min_size(input.size, HEADER_SIZE + 1);
         (magic = memmem(magic, (size_t)(end - magic), block_magic, strlen(block_magic))); magic++)
        if (memcmp(magic - HEADER_SIZE, "BZh", 3) == 0)
            return (block_bounds){(size_t)(magic - HEADER_SIZE - start), USUAL_DECODED_SIZE, false};
    return (block_bounds){.needs_input = input.size < MAX_BLOCK_SIZE};
}

const codec_methods riddle_bzip2_codec = {
    .open = open_bzip2, .decode = decode_bzip2, .close = close_bzip2, .find_block = find_stream};
