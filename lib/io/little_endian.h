/* Unaligned fields of gzip and zip headers. */
#ifndef RIDDLE_IO_LITTLE_ENDIAN_H
#define RIDDLE_IO_LITTLE_ENDIAN_H

#include "base/bits.h"

static inline uint16_t load_le16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t load_le32(const uint8_t *bytes) {
    return load_le16(bytes) | (uint32_t)load_le16(bytes + 2) << 16;
}

#endif
