#include "io/compressor.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

#include "io/bgzf.h"
#include "io/dynamic_library.h"

/* With this much input, even a block that does not compress fits in BGZF_MAX_SIZE. */
enum { BGZF_INPUT_SIZE = 0xff00 };

/* The preset whose dictionary is the size of a segment. */
enum { XZ_PRESET = 3, XZ_SEGMENT_SIZE = 4 << 20 };

/* Its first 16 bytes start every block. */
static const uint8_t bgzf_end_marker[] = {0x1f, 0x8b, 8,  4, 0, 0, 0, 0, 0, 0xff, 6, 0, 'B', 'C',
                                          2,    0,    27, 0, 3, 0, 0, 0, 0, 0,    0, 0, 0,   0};

typedef struct {
    struct isal_zstream stream;
    uint8_t level_buffer[ISAL_DEF_LVL1_DEFAULT];
} bgzf_deflater;

static bool append_bgzf_block(bgzf_deflater *deflater, riddle_bytes input, riddle_array *output) {
    uint8_t *block = array_reserve(output, BGZF_MAX_SIZE);
    if (!block)
        return false;
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->level_buffer;
    stream->level_buf_size = sizeof deflater->level_buffer;
    stream->gzip_flag = IGZIP_GZIP_NO_HDR;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)input.data;
    stream->avail_in = (uint32_t)input.size;
    stream->next_out = block + BGZF_HEADER_SIZE;
    stream->avail_out = BGZF_MAX_SIZE - BGZF_HEADER_SIZE;
    if (isal_deflate_stateless(stream) != COMP_OK)
        return false;
    size_t size = (size_t)(stream->next_out - block);
    uint16_t size_field = (uint16_t)(size - 1);
    memcpy(mempcpy(block, bgzf_end_marker, BGZF_HEADER_SIZE - sizeof size_field), &size_field,
           sizeof size_field);
    output->size += size;
    return true;
}

static bool compress_bgzf(riddle_bytes segment, riddle_array *output) {
    if (segment.size == 0)
        return array_append(output, bgzf_end_marker, sizeof bgzf_end_marker);
    bgzf_deflater *deflater = malloc(sizeof *deflater);
    bool is_ok = deflater;
    for (size_t offset = 0; is_ok && offset < segment.size; offset += BGZF_INPUT_SIZE) {
        riddle_bytes input = {(const uint8_t *)segment.data + offset,
                              min_size(BGZF_INPUT_SIZE, segment.size - offset)};
        is_ok = append_bgzf_block(deflater, input, output);
    }
    free(deflater);
    return is_ok;
}

static bool compress_zstd(riddle_bytes segment, riddle_array *output) {
    size_t capacity = ZSTD_compressBound(segment.size);
    uint8_t *frame = array_reserve(output, capacity);
    ZSTD_CCtx *context = frame ? ZSTD_createCCtx() : nullptr;
    if (!context)
        return false;
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, frame, capacity, segment.data, segment.size);
    ZSTD_freeCCtx(context);
    output->size += ZSTD_isError(size) ? 0 : size;
    return !ZSTD_isError(size);
}

#define LZMA_FUNCTIONS(X) X(lzma_stream_buffer_bound) X(lzma_easy_buffer_encode)

typedef struct {
    LZMA_FUNCTIONS(DECLARE_FUNCTION)
} lzma_library;

static bool load_lzma(lzma_library *library, riddle_error *error) {
    return riddle_load_functions(LZMA_SONAME, LZMA_FUNCTIONS(FUNCTION_NAME), library, error);
}

static bool prepare_xz(riddle_error *error) {
    return load_lzma(&(lzma_library){}, error);
}

static bool compress_xz(riddle_bytes segment, riddle_array *output) {
    lzma_library library;
    if (!load_lzma(&library, nullptr))
        return false;
    size_t capacity = library.lzma_stream_buffer_bound(segment.size);
    return array_reserve(output, capacity) &&
           library.lzma_easy_buffer_encode(XZ_PRESET, LZMA_CHECK_CRC64, nullptr, segment.data,
                                           segment.size, array_data(output), &output->size,
                                           output->size + capacity) == LZMA_OK;
}

const compressor riddle_bgzf_compressor = {(size_t)8 * BGZF_INPUT_SIZE, compress_bgzf,
                                           .ends_with_empty_segment = true};
const compressor riddle_zstd_compressor = {.segment_size = 2 << 20, .compress = compress_zstd};
const compressor riddle_xz_compressor = {
    .segment_size = XZ_SEGMENT_SIZE, .compress = compress_xz, .prepare = prepare_xz};
