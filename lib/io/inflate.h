/* Adapts codec_buffers to ISA-L's inflater. */
#ifndef RIDDLE_IO_INFLATE_H
#define RIDDLE_IO_INFLATE_H

#include <isa-l/igzip_lib.h>

#include "base/bits.h"
#include "io/codec.h"

static inline void set_inflater_buffers(struct inflate_state *inflater,
                                        const codec_buffers *buffers) {
    inflater->next_in = (uint8_t *)buffers->input;
    inflater->avail_in = (uint32_t)min_size(get_input_size(buffers), INT32_MAX);
    inflater->next_out = buffers->output;
    inflater->avail_out = (uint32_t)min_size(get_output_capacity(buffers), INT32_MAX);
}

/* Advances `buffers` after a call of ISA-L that returned `result`. */
static inline riddle_status apply_inflater_result(const struct inflate_state *inflater, int result,
                                                  codec_buffers *buffers) {
    buffers->input = inflater->next_in;
    buffers->output = inflater->next_out;
    if (result == ISAL_INCORRECT_CHECKSUM)
        return fail_decoding(buffers, "checksum mismatch");
    if (result == ISAL_NEED_DICT)
        return fail_decoding(buffers, "a preset dictionary is required");
    return result < 0 ? fail_decoding(buffers, "invalid compressed data") : RIDDLE_OK;
}

#endif
