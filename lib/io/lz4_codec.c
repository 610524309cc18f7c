/* The LZ4 frame format through liblz4, with any number of frames. */
#include <lz4frame.h>
#include <stdlib.h>
#include <string.h>

#include "io/codec.h"
#include "io/dynamic_library.h"

#define LZ4_FUNCTIONS(X)                                                                           \
    X(LZ4F_createDecompressionContext)                                                             \
    X(LZ4F_freeDecompressionContext) X(LZ4F_decompress) X(LZ4F_isError) X(LZ4F_getErrorName)

typedef struct {
    struct {
        LZ4_FUNCTIONS(DECLARE_FUNCTION)
    } library;
    LZ4F_dctx *context;
} lz4_state;

static void *open_lz4(const codec_config *config) {
    lz4_state *lz4 = calloc(1, sizeof *lz4);
    if (lz4 &&
        riddle_load_functions(LZ4_SONAME, LZ4_FUNCTIONS(FUNCTION_NAME), &lz4->library,
                              config->error) &&
        !lz4->library.LZ4F_isError(
            lz4->library.LZ4F_createDecompressionContext(&lz4->context, LZ4F_VERSION)))
        return lz4;
    free(lz4);
    return nullptr;
}

static riddle_status decode_lz4(void *state, codec_buffers *buffers) {
    const lz4_state *lz4 = state;
    size_t input_size = get_input_size(buffers), output_size = get_output_capacity(buffers);
    if (buffers->is_complete && input_size == 0)
        return RIDDLE_OK;
    size_t result = lz4->library.LZ4F_decompress(lz4->context, buffers->output, &output_size,
                                                 buffers->input, &input_size, nullptr);
    if (lz4->library.LZ4F_isError(result)) {
        /* The error codes are not part of liblz4's stable interface. */
        const char *name = lz4->library.LZ4F_getErrorName(result);
        return strcmp(name, "ERROR_allocation_failed") == 0 ? RIDDLE_ERROR_MEMORY
                                                            : fail_decoding(buffers, name);
    }
    buffers->input += input_size;
    buffers->output += output_size;
    buffers->is_complete = result == 0;
    return RIDDLE_OK;
}

static void close_lz4(void *state) {
    lz4_state *lz4 = state;
    lz4->library.LZ4F_freeDecompressionContext(lz4->context);
    free(lz4);
}

const codec_methods riddle_lz4_codec = {.open = open_lz4, .decode = decode_lz4, .close = close_lz4};
