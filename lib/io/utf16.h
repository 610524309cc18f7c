/* UTF-16 to UTF-8. Windows writes its logs so, and iconv takes ten times as long as the search. */
#ifndef RIDDLE_IO_UTF16_H
#define RIDDLE_IO_UTF16_H

#include "base/kernel.h"
#include "io/codec.h"

/* Converts until the input has no whole character, the output has less than UTF8_MAX_SIZE bytes of
 * capacity, or the next code unit is an unpaired surrogate. Returns true in that last case. */
typedef bool convert_utf16_fn(codec_buffers *buffers, bool is_big_endian);
DECLARE_KERNELS(convert_utf16_fn, riddle_convert_utf16);

static inline uint32_t load_code_unit(const uint8_t *bytes, bool is_big_endian) {
    return (uint32_t)bytes[is_big_endian] | (uint32_t)bytes[!is_big_endian] << 8;
}

static inline bool is_high_surrogate(uint32_t unit) {
    return (unit & 0xfc00) == 0xd800;
}

static inline bool is_low_surrogate(uint32_t unit) {
    return (unit & 0xfc00) == 0xdc00;
}

#endif
