#include <stdlib.h>

#include "io/utf16.h"
#include "text/utf8.h"

enum { UNIT_SIZE = 2, REPLACEMENT_CHARACTER = 0xfffd };

typedef struct {
    riddle_kernel kernel;
    bool is_big_endian, reject_invalid_text;
} utf16_state;

static void *open_utf16(const codec_config *config) {
    utf16_state *utf16 = malloc(sizeof *utf16);
    if (utf16)
        *utf16 = (utf16_state){riddle_kernel_select(), strcmp(config->name, "UTF-16BE") == 0,
                               config->reject_invalid_text};
    return utf16;
}

/* Windows writes unpaired surrogates, and one must not hide the rest of its file. */
static riddle_status decode_utf16(void *state, codec_buffers *buffers) {
    const utf16_state *utf16 = state;
    buffers->is_complete = true;
    while (DISPATCH_KERNEL(utf16->kernel, riddle_convert_utf16)(buffers, utf16->is_big_endian)) {
        if (utf16->reject_invalid_text)
            return fail_decoding(buffers, "unpaired surrogate");
        utf8_encode(buffers->output, REPLACEMENT_CHARACTER);
        buffers->output += utf8_encoded_size(REPLACEMENT_CHARACTER);
        buffers->input += UNIT_SIZE;
    }
    return RIDDLE_OK;
}

/* Any whole characters are a block. */
static block_bounds find_characters(void *state, riddle_bytes input) {
    const uint8_t *text = input.data;
    size_t size = input.size - input.size % UNIT_SIZE;
    while (size && is_high_surrogate(load_code_unit(text + size - UNIT_SIZE,
                                                    ((utf16_state *)state)->is_big_endian)))
        size -= UNIT_SIZE;
    return (block_bounds){size, size / UNIT_SIZE * 3,
                          .needs_input = input.size < 2 * (size_t)UNIT_SIZE};
}

static bool has_small_blocks(const void *) {
    return true;
}

const codec_methods riddle_utf16_codec = {.open = open_utf16,
                                          .decode = decode_utf16,
                                          .close = free,
                                          .find_block = find_characters,
                                          .has_small_blocks = has_small_blocks,
                                          .is_transcoder = true};
