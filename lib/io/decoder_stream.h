/* A stream that decodes another with a codec. Where the format has independent blocks, they can be
 * taken from it undecoded, and decoded on other threads. */
#ifndef RIDDLE_IO_DECODER_STREAM_H
#define RIDDLE_IO_DECODER_STREAM_H

#include "io/byte_stream.h"
#include "io/codec.h"
#include "io/expansion.h"

/* Takes ownership of `inner` unless it fails: it then returns nullptr, and has set the error. */
byte_stream *riddle_open_decoder_stream(byte_stream *inner, const codec_methods *codec,
                                        const codec_config *config, expansion_limit *limit);

/* Whether `base` is a decoder whose blocks fit in a chunk. */
bool riddle_has_small_blocks(const byte_stream *base);

/* Starts zeroed, and may be reused. Free `data` at the end. */
typedef struct {
    const byte_stream *stream;
    riddle_array data;
    size_t start, decoded_size;
    uint64_t input_offset; /* in the encoded stream */
} encoded_block;

/* Takes the next block from `base`, which may be any type of stream. Returns false if the next
 * bytes must come from riddle_read_stream. */
bool riddle_take_encoded_block(byte_stream *base, encoded_block *block);

/* Appends the decoded bytes to `output`: on failure, those before the corrupt data. Any thread may
 * call it. Returns false after setting `error`. */
bool riddle_decode_block(const encoded_block *block, riddle_array *output, riddle_error *error);

#endif
