/* Converts text from any encoding that iconv knows to UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "io/codec.h"

typedef struct {
    iconv_t converter;
    size_t unit_size; /* the number of bytes to skip at invalid input */
    bool reject_invalid_text;
} iconv_state;

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

bool riddle_is_known_encoding(const char *encoding) {
    /* An empty name selects the locale's encoding, and a suffix such as //IGNORE drops text. */
    if (!*encoding || strchr(encoding, '/'))
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding);
    return is_open(converter) && iconv_close(converter) == 0;
}

/* The size of a code unit is the fewest zero bytes that form a character. */
static size_t measure_unit_size(iconv_t converter) {
    size_t unit_size = 1;
    for (; unit_size < sizeof(uint32_t); unit_size *= 2) {
        char zeros[sizeof(uint32_t)] = {}, text[MIN_DECODE_CAPACITY], *input = zeros,
             *output = text;
        size_t input_size = unit_size, capacity = sizeof text;
        if (iconv(converter, &input, &input_size, &output, &capacity) != SIZE_MAX ||
            errno != EINVAL)
            break;
    }
    iconv(converter, nullptr, nullptr, nullptr, nullptr);
    return unit_size;
}

static void *open_iconv(const codec_config *config) {
    iconv_state *state = malloc(sizeof *state);
    if (!state || !is_open(state->converter = iconv_open("UTF-8", config->name))) {
        free(state);
        return nullptr;
    }
    state->unit_size = measure_unit_size(state->converter);
    state->reject_invalid_text = config->reject_invalid_text;
    return state;
}

static riddle_status decode_iconv(void *opaque_state, codec_buffers *buffers) {
    [[gnu::nonstring]] static const char replacement[3] = "\xef\xbf\xbd";
    const iconv_state *state = opaque_state;
    size_t input_size = get_input_size(buffers), capacity = get_output_capacity(buffers);
    /* The last call flushes a character that iconv withheld in case an accent followed. */
    bool should_flush = input_size == 0 && buffers->is_input_finished;
    size_t result = iconv(state->converter, should_flush ? nullptr : (char **)&buffers->input,
                          &input_size, (char **)&buffers->output, &capacity);
    buffers->is_complete = true;
    if (result != SIZE_MAX || errno != EILSEQ || capacity < sizeof replacement)
        return RIDDLE_OK;
    if (state->reject_invalid_text)
        return fail_decoding(buffers, "invalid byte sequence");
    buffers->input += input_size < state->unit_size ? input_size : state->unit_size;
    buffers->output = mempcpy(buffers->output, replacement, sizeof replacement);
    return RIDDLE_OK;
}

static void close_iconv(void *state) {
    iconv_close(((iconv_state *)state)->converter);
    free(state);
}

const codec_methods riddle_iconv_codec = {
    .open = open_iconv, .decode = decode_iconv, .close = close_iconv, .is_transcoder = true};
