/* The interface of a decompressor or transcoder. A codec does no I/O: decoder_stream.c feeds it. */
#ifndef RIDDLE_IO_CODEC_H
#define RIDDLE_IO_CODEC_H

#include "riddle/error.h"

/* The decoded size of a chunk. It is still in a core's cache when it is searched. */
enum { CHUNK_SIZE = 192 << 10 };

/* The input and output of one call of `decode`, which advances `input` and `output`. */
typedef struct {
    const uint8_t *input, *input_end;
    uint8_t *output, *output_end;
    bool is_input_finished; /* no input follows `input_end` */
    bool is_complete;       /* set by `decode`: valid data may end at `input` */
    const char *cause;      /* set by `decode`: why the data is corrupt, or what it lacks */
} codec_buffers;

static inline size_t get_input_size(const codec_buffers *buffers) {
    return (size_t)(buffers->input_end - buffers->input);
}

static inline size_t get_output_capacity(const codec_buffers *buffers) {
    return (size_t)(buffers->output_end - buffers->output);
}

static inline riddle_status fail_decoding(codec_buffers *buffers, const char *cause) {
    buffers->cause = cause;
    return RIDDLE_ERROR_DAMAGED;
}

typedef struct {
    const char *name; /* of the format, or of the encoding for a transcoder */
    size_t threads;
    bool reject_invalid_text;
    int max_window_log;  /* for zstd; 0 allows any */
    riddle_error *error; /* for `open`, if it fails for a cause other than memory; may be nullptr */
    bool is_block;       /* the input is a block that `find_block` delimited, not a whole stream */
} codec_config;

/* A prefix of the input that a newly opened codec can decode without the rest. */
typedef struct {
    size_t size;         /* 0 if there is none */
    size_t decoded_size; /* an estimate, best not too low */
    bool needs_input;    /* with `size` 0: more input may complete a block */
} block_bounds;

typedef struct {
    /* Returns the state, or nullptr on failure. */
    void *(*open)(const codec_config *config);
    /* Makes what progress it can. It needs an output capacity of MIN_DECODE_CAPACITY. */
    riddle_status (*decode)(void *state, codec_buffers *buffers);
    void (*close)(void *state);
    /* Optional. The caller must consume the block that it returns, instead of decoding it with
     * `state`. */
    block_bounds (*find_block)(void *state, riddle_bytes input);
    /* Optional. Whether the blocks of this data fit in a chunk. */
    bool (*has_small_blocks)(const void *state);
    bool is_transcoder;
} codec_methods;

enum { MIN_DECODE_CAPACITY = 64 };

extern const codec_methods riddle_gzip_codec, riddle_zstd_codec, riddle_xz_codec, riddle_lzma_codec,
    riddle_lzip_codec, riddle_bzip2_codec, riddle_lz4_codec, riddle_deflate_codec,
    riddle_zlib_codec, riddle_utf16_codec, riddle_iconv_codec;

/* Whether iconv converts from `encoding` to UTF-8. */
bool riddle_is_known_encoding(const char *encoding);

#endif
