/* Limits the bytes decoded from one input, at all depths together, to stop a decompression bomb. */
#ifndef RIDDLE_IO_EXPANSION_H
#define RIDDLE_IO_EXPANSION_H

#include <inttypes.h>
#include <stdatomic.h>

#include "io/failure.h"

typedef struct {
    uint64_t allowance, max_ratio;
    _Atomic uint64_t stored_size; /* of a file; of a pipe, what was read so far */
    _Atomic uint64_t decoded_size;
} expansion_limit;

/* Counts `size` decoded bytes. Returns false, after setting `error`, above the limit. */
static inline bool count_expansion(expansion_limit *limit, uint64_t size, riddle_error *error) {
    uint64_t decoded_size = limit->decoded_size += size;
    if (decoded_size <= limit->allowance ||
        (decoded_size - limit->allowance) / limit->max_ratio <= limit->stored_size)
        return true;
    riddle_set_source_error(error, RIDDLE_SOURCE_OVER_LIMIT,
                            "the data expands to more than %" PRIu64 " MiB plus %" PRIu64
                            " times its size, as a decompression bomb does; to read it anyway, "
                            "decompress it first",
                            limit->allowance >> 20, limit->max_ratio);
    return false;
}

#endif
