/* BGZF, from section 4.1 of the SAM specification: gzip members of at most 64 KiB, each with its
 * size in an extra field. An empty member marks the end of the file. */
#ifndef RIDDLE_IO_BGZF_H
#define RIDDLE_IO_BGZF_H

#include "io/little_endian.h"

enum { BGZF_HEADER_SIZE = 18, BGZF_TRAILER_SIZE = 8, BGZF_MAX_SIZE = 64 << 10 };

/* The size of the block that starts with `header`, or 0 if that is no BGZF header. */
static inline size_t get_bgzf_block_size(const uint8_t header[BGZF_HEADER_SIZE]) {
    if (memcmp(header, "\x1f\x8b\x08\x04", 4) != 0 || memcmp(header + 12, "BC\x02\0", 4) != 0)
        return 0;
    return (size_t)load_le16(header + 16) + 1;
}

#endif
