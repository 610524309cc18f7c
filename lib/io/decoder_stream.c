#include "io/decoder_stream.h"

enum { ENCODED_READ_SIZE = 128 << 10 };

typedef struct {
    byte_stream base;
    const codec_methods *codec;
    codec_config config;
    expansion_limit *limit;
    void *state;
    uint64_t input_offset;
    bool is_complete;
    bool stops_between_blocks; /* so that riddle_take_encoded_block gets the next one */
    /* A failure is reported after the bytes that precede it have been read. */
    riddle_status pending_status;
    const char *cause;
} decoder_stream;

static void set_decoding_error(const decoder_stream *stream, riddle_status status,
                               const char *cause, uint64_t input_offset, riddle_error *error) {
    const char *name = stream->config.name;
    if (status == RIDDLE_ERROR_MEMORY)
        riddle_set_status_error(error, status);
    else if (stream->codec->is_transcoder)
        riddle_set_source_error(error, RIDDLE_SOURCE_BAD_ENCODING,
                                "the text is not valid %s: %s at offset %" PRIu64, name, cause,
                                input_offset);
    else
        riddle_set_source_error(error, RIDDLE_SOURCE_CORRUPT, "the %s data is corrupt: %s", name,
                                cause);
}

static bool count_decoded_bytes(const decoder_stream *stream, size_t size, riddle_error *error) {
    return stream->codec->is_transcoder || count_expansion(stream->limit, size, error);
}

/* Runs the codec once on the buffered input. Returns whether that changed anything. */
static bool run_codec(decoder_stream *stream, codec_buffers *buffers) {
    byte_stream *inner = stream->base.inner;
    riddle_bytes input = peek_stream(inner);
    const uint8_t *input_start = input.data, *output_start = buffers->output;
    buffers->input = input_start;
    buffers->input_end = input_start + input.size;
    buffers->is_input_finished = inner->has_ended;
    buffers->is_complete = stream->is_complete;
    buffers->cause = nullptr;
    stream->pending_status = stream->codec->decode(stream->state, buffers);
    stream->cause = buffers->cause;
    stream->is_complete = buffers->is_complete;
    size_t consumed_size = (size_t)(buffers->input - input_start);
    inner->consumed_size += consumed_size;
    stream->input_offset += consumed_size;
    return stream->pending_status != RIDDLE_OK || consumed_size || buffers->output > output_start;
}

/* Sets the error, if any, for a decoder that has no more output. */
static void check_end(const decoder_stream *stream) {
    const byte_stream *base = &stream->base;
    if (has_stream_failed(base))
        return;
    if (stream->pending_status != RIDDLE_OK)
        set_decoding_error(stream, stream->pending_status, stream->cause, stream->input_offset,
                           base->error);
    else if (!stream->is_complete || peek_stream(base->inner).size)
        riddle_set_source_error(base->error, RIDDLE_SOURCE_CORRUPT, "the %s data is truncated%s%s",
                                stream->config.name, stream->cause ? ": " : "",
                                stream->cause ? stream->cause : "");
}

static size_t read_decoder_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    decoder_stream *stream = (decoder_stream *)base;
    byte_stream *inner = base->inner;
    codec_buffers buffers = {.output = output, .output_end = output + capacity};
    while (stream->pending_status == RIDDLE_OK &&
           get_output_capacity(&buffers) >= MIN_DECODE_CAPACITY) {
        /* Without input, a threaded codec waits for its first block instead of starting more. */
        if (!inner->is_live && peek_stream(inner).size == 0)
            riddle_fill_stream(inner, ENCODED_READ_SIZE);
        bool has_progressed = run_codec(stream, &buffers), has_output = buffers.output > output;
        if (has_output && stream->stops_between_blocks && stream->is_complete)
            break;
        if (has_progressed)
            continue;
        if (inner->has_ended || (has_output && inner->is_live))
            break;
        riddle_fill_stream(inner, ENCODED_READ_SIZE);
    }
    size_t size = (size_t)(buffers.output - output);
    if (size == 0)
        check_end(stream);
    return count_decoded_bytes(stream, size, base->error) ? size : 0;
}

static void close_decoder_stream(byte_stream *base) {
    decoder_stream *stream = (decoder_stream *)base;
    if (stream->state)
        stream->codec->close(stream->state);
}

/* Returns nullptr after setting `error`. */
static void *open_codec(const codec_methods *codec, codec_config config, riddle_error *error) {
    config.error = error;
    void *state = codec->open(&config);
    if (!state && error->status == RIDDLE_OK)
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    return state;
}

static const stream_methods decoder_methods = {read_decoder_stream, close_decoder_stream};

byte_stream *riddle_open_decoder_stream(byte_stream *inner, const codec_methods *codec,
                                        const codec_config *config, expansion_limit *limit) {
    decoder_stream *stream = riddle_create_stream(sizeof *stream, &decoder_methods, inner->error);
    if (!stream)
        return nullptr;
    stream->codec = codec;
    stream->config = *config;
    stream->limit = limit;
    if (!(stream->state = open_codec(codec, *config, inner->error))) {
        riddle_close_stream(&stream->base);
        return nullptr;
    }
    stream->base.inner = inner;
    stream->base.is_live = inner->is_live;
    return &stream->base;
}

bool riddle_has_small_blocks(const byte_stream *base) {
    const decoder_stream *stream = (const decoder_stream *)base;
    return base->methods == &decoder_methods && stream->codec->has_small_blocks &&
           stream->codec->has_small_blocks(stream->state);
}

/* A live stream is read only when nothing is buffered: decodable input must not wait for more. */
static block_bounds find_next_block(decoder_stream *stream) {
    byte_stream *inner = stream->base.inner;
    /* ASCII in UTF-16 shrinks by half. */
    size_t read_size = stream->codec->is_transcoder ? 2 * CHUNK_SIZE : ENCODED_READ_SIZE;
    for (;;) {
        riddle_bytes input = peek_stream(inner);
        block_bounds bounds = stream->codec->find_block(stream->state, input);
        if (bounds.size || !bounds.needs_input || (inner->is_live && input.size) ||
            !riddle_fill_stream(inner, max_size(read_size, input.size / 2)))
            return bounds;
    }
}

/* Moves `size` buffered bytes to `block`, copying them or the remainder, whichever is smaller. */
static bool move_to_block(byte_stream *inner, size_t size, encoded_block *block) {
    riddle_bytes input = peek_stream(inner);
    block->data.size = block->start = 0;
    if (size <= input.size / 2) {
        inner->consumed_size += size;
        return array_append(&block->data, input.data, size);
    }
    if (!array_append(&block->data, (const uint8_t *)input.data + size, input.size - size))
        return false;
    swap_arrays(&block->data, &inner->buffer);
    block->start = inner->consumed_size;
    block->data.size = block->start + size;
    inner->consumed_size = 0;
    return true;
}

bool riddle_take_encoded_block(byte_stream *base, encoded_block *block) {
    decoder_stream *stream = (decoder_stream *)base;
    if (base->methods != &decoder_methods || !stream->codec->find_block || base->has_ended ||
        peek_stream(base).size || stream->pending_status != RIDDLE_OK)
        return false;
    stream->stops_between_blocks = true;
    block_bounds bounds = find_next_block(stream);
    if (bounds.size == 0)
        return false;
    if (!move_to_block(base->inner, bounds.size, block)) {
        stream->pending_status = RIDDLE_ERROR_MEMORY;
        return false;
    }
    block->stream = base;
    block->decoded_size = bounds.decoded_size;
    block->input_offset = stream->input_offset;
    stream->input_offset += bounds.size;
    return true;
}

/* Appends to `output`, which grows if `estimated_size` proves too small. */
static riddle_status decode_whole_input(const codec_methods *codec, void *state,
                                        codec_buffers *buffers, size_t estimated_size,
                                        riddle_array *output) {
    for (size_t capacity = estimated_size;; capacity = 0) {
        const uint8_t *input = buffers->input;
        uint8_t *start = buffers->output = array_reserve(output, capacity + MIN_DECODE_CAPACITY);
        if (!start)
            return RIDDLE_ERROR_MEMORY;
        /* The last byte is kept free, as in every array. */
        buffers->output_end = array_data(output) + output->region.size - 1;
        riddle_status status = codec->decode(state, buffers);
        output->size += (size_t)(buffers->output - start);
        if (status != RIDDLE_OK || (buffers->is_complete && get_input_size(buffers) == 0))
            return status;
        if (buffers->input == input && buffers->output == start)
            return fail_decoding(buffers, "a block ends before its data does");
    }
}

bool riddle_decode_block(const encoded_block *block, riddle_array *output, riddle_error *error) {
    const decoder_stream *stream = (const decoder_stream *)block->stream;
    codec_config config = stream->config;
    config.is_block = true;
    void *state = open_codec(stream->codec, config, error);
    if (!state)
        return false;
    const uint8_t *input = array_data(&block->data) + block->start;
    codec_buffers buffers = {.input = input,
                             .input_end = array_data(&block->data) + block->data.size,
                             .is_input_finished = true};
    size_t previous_size = output->size;
    riddle_status status =
        decode_whole_input(stream->codec, state, &buffers, block->decoded_size, output);
    stream->codec->close(state);
    if (status != RIDDLE_OK)
        set_decoding_error(stream, status, buffers.cause,
                           block->input_offset + (size_t)(buffers.input - input), error);
    return status == RIDDLE_OK && count_decoded_bytes(stream, output->size - previous_size, error);
}
