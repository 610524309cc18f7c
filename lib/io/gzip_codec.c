/* gzip (RFC 1952) through ISA-L, with any number of members. BGZF is gzip whose members state their
 * size in the header, so they can be delimited without inflating them. */
#include <stdlib.h>

#include "io/bgzf.h"
#include "io/inflate.h"

enum { GZIP_FLAGS_OFFSET = 3, GZIP_EXTRA_FLAG = 0x04, GZIP_RESERVED_FLAGS = 0xe0 };

typedef struct {
    struct inflate_state inflater;
    /* ISA-L forgets its own copy between calls, which breaks a header that spans two reads. */
    struct isal_gzip_header header;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } stage;
    bool is_block;
    bool is_bgzf_member;
    bool lacks_end_marker; /* the last member was a BGZF block that is not empty */
} gzip_state;

static void *open_gzip(const codec_config *config) {
    gzip_state *gzip = malloc(sizeof *gzip);
    if (gzip) {
        gzip->stage = BETWEEN_MEMBERS;
        gzip->is_block = config->is_block;
        gzip->is_bgzf_member = gzip->lacks_end_marker = false;
    }
    return gzip;
}

static riddle_status begin_member(gzip_state *gzip, codec_buffers *buffers) {
    while (buffers->input < buffers->input_end && *buffers->input == 0)
        buffers->input++; /* padding, as tape archives have */
    size_t size = get_input_size(buffers);
    if (size > 0 && *buffers->input != 0x1f)
        return fail_decoding(buffers, "other data follows the last member");
    if (size <= GZIP_FLAGS_OFFSET)
        return RIDDLE_OK;
    uint8_t flags = buffers->input[GZIP_FLAGS_OFFSET];
    /* ISA-L ignores these flags, but each could announce a field that moves the data. */
    if (flags & GZIP_RESERVED_FLAGS)
        return fail_decoding(buffers, "a header has an unknown flag");
    if ((flags & GZIP_EXTRA_FLAG) && size < BGZF_HEADER_SIZE)
        return RIDDLE_OK;
    gzip->is_bgzf_member = (flags & GZIP_EXTRA_FLAG) && get_bgzf_block_size(buffers->input);
    isal_inflate_init(&gzip->inflater);
    isal_gzip_header_init(&gzip->header);
    gzip->stage = IN_HEADER;
    return RIDDLE_OK;
}

static riddle_status inflate_member(gzip_state *gzip, codec_buffers *buffers) {
    struct inflate_state *inflater = &gzip->inflater;
    set_inflater_buffers(inflater, buffers);
    int result;
    if (gzip->stage == IN_HEADER) {
        result = isal_read_gzip_header(inflater, &gzip->header);
        if (result == ISAL_DECOMP_OK) {
            inflater->crc_flag = ISAL_GZIP_NO_HDR_VER;
            gzip->stage = IN_BODY;
        }
    } else {
        result = isal_inflate(inflater);
        if (inflater->block_state == ISAL_BLOCK_FINISH) {
            gzip->stage = BETWEEN_MEMBERS;
            gzip->lacks_end_marker = gzip->is_bgzf_member && inflater->total_out > 0;
        }
    }
    return apply_inflater_result(inflater, result, buffers);
}

static riddle_status decode_gzip(void *state, codec_buffers *buffers) {
    gzip_state *gzip = state;
    riddle_status status = gzip->stage == BETWEEN_MEMBERS ? begin_member(gzip, buffers) : RIDDLE_OK;
    if (status == RIDDLE_OK && gzip->stage != BETWEEN_MEMBERS)
        status = inflate_member(gzip, buffers);
    buffers->is_complete = gzip->stage == BETWEEN_MEMBERS;
    if (status == RIDDLE_OK && buffers->is_complete && buffers->is_input_finished &&
        gzip->lacks_end_marker && !gzip->is_block) {
        buffers->is_complete = false;
        buffers->cause = "the BGZF end-of-file marker is missing";
    }
    return status;
}

static block_bounds find_bgzf_blocks(void *state, riddle_bytes input) {
    gzip_state *gzip = state;
    block_bounds bounds = {};
    while (gzip->stage == BETWEEN_MEMBERS && bounds.decoded_size < CHUNK_SIZE - BGZF_MAX_SIZE / 2) {
        const uint8_t *block = (const uint8_t *)input.data + bounds.size;
        size_t available = input.size - bounds.size;
        size_t size = available < BGZF_HEADER_SIZE ? SIZE_MAX : get_bgzf_block_size(block);
        bounds.needs_input = size > available;
        if (size < BGZF_HEADER_SIZE + BGZF_TRAILER_SIZE || bounds.needs_input)
            break;
        uint32_t decoded_size = load_le32(block + size - sizeof decoded_size);
        if (decoded_size > BGZF_MAX_SIZE)
            break;
        gzip->lacks_end_marker = decoded_size > 0;
        bounds.size += size;
        bounds.decoded_size += decoded_size;
    }
    return bounds;
}

static bool is_bgzf(const void *state) {
    return ((const gzip_state *)state)->is_bgzf_member;
}

const codec_methods riddle_gzip_codec = {.open = open_gzip,
                                         .decode = decode_gzip,
                                         .close = free,
                                         .find_block = find_bgzf_blocks,
                                         .has_small_blocks = is_bgzf};
