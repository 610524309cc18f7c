/* Formats in which independently compressed segments, concatenated, are a valid file. */
#ifndef RIDDLE_IO_COMPRESSOR_H
#define RIDDLE_IO_COMPRESSOR_H

#include "base/array.h"
#include "riddle/error.h"

typedef struct {
    size_t segment_size;
    /* Appends to `output`. Any thread may call it. Returns false if it cannot allocate. */
    bool (*compress)(riddle_bytes segment, riddle_array *output);
    bool ends_with_empty_segment;
    /* Optional. Loads what `compress` needs, or returns false after setting `error`. */
    bool (*prepare)(riddle_error *error);
} compressor;

extern const compressor riddle_bgzf_compressor, riddle_zstd_compressor, riddle_xz_compressor;

#endif
