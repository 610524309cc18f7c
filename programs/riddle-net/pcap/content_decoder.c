#include "pcap/content_decoder.h"

#include "io/inflate.h"
#include "pcap/brotli_codec.h"

enum {
    MAX_BROTLI_WINDOW_LOG = 24,
    MAX_ZSTD_WINDOW_LOG = 23, /* RFC 9659 */
    INFLATE_STATE_SIZE = 96 << 10,
    /* Of zstd or Brotli, with its buffers and tables, but without the window. */
    WINDOWED_STATE_SIZE = 512 << 10,
};

content_coding parse_content_coding(span name) {
    if (span_equals_nocase(name, "gzip") || span_equals_nocase(name, "x-gzip"))
        return CODING_GZIP;
    if (span_equals_nocase(name, "deflate"))
        return CODING_DEFLATE;
    if (span_equals_nocase(name, "zstd"))
        return CODING_ZSTD;
    if (span_equals_nocase(name, "br"))
        return CODING_BROTLI;
    /* Servers also send "none", "binary" or a charset here, which clients ignore. */
    static const char *const unsupported[] = {"compress", "x-compress", "dcb",    "dcz",
                                              "exi",      "sdch",       "bzip2",  "lzma",
                                              "xz",       "lz4",        "snappy", "pack200-gzip"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (span_equals_nocase(name, unsupported[i]))
            return CODING_UNSUPPORTED;
    return CODING_IDENTITY;
}

/* Returns nullptr if the body is not in its declared coding, as after a proxy has decoded it. */
static const codec_methods *select_codec(content_coding coding, uint8_t first_byte) {
    if (coding == CODING_BROTLI)
        return &brotli_codec;
    if (coding == CODING_GZIP)
        return first_byte == 0x1f ? &riddle_gzip_codec : nullptr;
    /* zlib's first byte has the method 8. In raw deflate, it would pad a stored block with a 1. */
    if (coding == CODING_DEFLATE)
        return (first_byte & 0x8f) == 0x08 ? &riddle_zlib_codec : &riddle_deflate_codec;
    bool is_zstd_frame = first_byte == 0x28 || (first_byte & 0xf0) == 0x50;
    return coding == CODING_ZSTD && is_zstd_frame ? &riddle_zstd_codec : nullptr;
}

static void open_codec(content_decoder *decoder, uint8_t first_byte) {
    decoder->codec = select_codec(decoder->coding, first_byte);
    decoder->has_failed = decoder->coding == CODING_UNSUPPORTED;
    if (decoder->codec)
        decoder->state = check_allocation(
            decoder->codec->open(&(codec_config){.max_window_log = MAX_ZSTD_WINDOW_LOG}));
    else
        decoder->coding = CODING_IDENTITY;
}

void close_content_decoder(content_decoder *decoder) {
    if (decoder->state)
        decoder->codec->close(decoder->state);
    decoder->state = nullptr;
    decoder->coding = CODING_IDENTITY;
}

/* Calls the codec once, and returns the size of its output. After an error, the codec is closed and
 * nothing is consumed. */
static size_t run_codec(content_decoder *decoder, span *input, uint8_t *storage, size_t capacity) {
    codec_buffers buffers = {.input = input->start, .input_end = input->end};
    buffers.output = storage;
    buffers.output_end = storage + capacity;
    riddle_status status = decoder->codec->decode(decoder->state, &buffers);
    if (status == RIDDLE_ERROR_MEMORY)
        fail_unless_ok(status);
    size_t size = (size_t)(buffers.output - storage);
    bool is_stuck =
        !size && buffers.input == input->start && span_size(*input) >= sizeof decoder->held;
    if (status != RIDDLE_OK || is_stuck) {
        /* Bytes after a complete stream hide no content. */
        decoder->has_failed = !decoder->is_complete;
        close_content_decoder(decoder);
    } else {
        input->start = buffers.input;
        decoder->is_complete = buffers.is_complete;
    }
    decoder->output_size += size;
    return size;
}

span decode_content(content_decoder *decoder, span *input, uint8_t *storage, size_t capacity) {
    if (decoder->coding != CODING_IDENTITY && !decoder->state && !is_empty(*input))
        open_codec(decoder, *input->start);
    while (decoder->state) {
        bool uses_held = decoder->held_size > 0;
        if (uses_held) {
            span added = consume_up_to(input, sizeof decoder->held - decoder->held_size);
            memcpy(decoder->held + decoder->held_size, added.start, span_size(added));
            decoder->held_size += (uint8_t)span_size(added);
        }
        span held = {decoder->held, decoder->held + decoder->held_size};
        span *next = uses_held ? &held : input;
        size_t input_size = span_size(*next), size = run_codec(decoder, next, storage, capacity);
        bool needs_input = decoder->state && !size && span_size(*next) == input_size;
        if (uses_held || needs_input) {
            span kept = consume_up_to(next, SIZE_MAX);
            memmove(decoder->held, kept.start, span_size(kept));
            decoder->held_size = (uint8_t)span_size(kept);
        }
        if (size || needs_input)
            return (span){storage, storage + size};
    }
    if (decoder->held_size) {
        span held = {decoder->held, decoder->held + decoder->held_size};
        decoder->held_size = 0;
        return held;
    }
    return consume_up_to(input, SIZE_MAX);
}

static bool is_inflater(const content_decoder *decoder) {
    return decoder->coding == CODING_GZIP || decoder->coding == CODING_DEFLATE;
}

size_t get_decoder_memory(const content_decoder *decoder) {
    if (!decoder->state)
        return 0;
    if (is_inflater(decoder))
        return INFLATE_STATE_SIZE;
    int window_log = decoder->coding == CODING_ZSTD ? MAX_ZSTD_WINDOW_LOG : MAX_BROTLI_WINDOW_LOG;
    return WINDOWED_STATE_SIZE + min_size(decoder->output_size, (size_t)1 << window_log);
}

void prefetch_decoder(const content_decoder *decoder) {
    enum { TABLES_SIZE = 24 << 10, PREFETCH_TO_L2 = 2 };
    if (!decoder->state || !is_inflater(decoder))
        return;
    size_t size = min_size(TABLES_SIZE + decoder->output_size, sizeof(struct inflate_state));
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const uint8_t *)decoder->state + offset, 0, PREFETCH_TO_L2);
}
