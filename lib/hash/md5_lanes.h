/* MD5 (RFC 1321) of many interleaved streams. Each step of MD5 depends on the one before, so one
 * stream cannot use a vector. Here, the blocks of a stream wait in a lane, and all lanes advance
 * together whenever one stream has to. */
#ifndef RIDDLE_HASH_MD5_LANES_H
#define RIDDLE_HASH_MD5_LANES_H

#include "base/kernel.h"
#include "riddle/base.h"

enum { MD5_BLOCK_SIZE = 64, MD5_WORD_COUNT = 4, MD5_LANE_COUNT = 8 };

/* A zero-initialized stream is empty. It must not be moved until it is finished or discarded. */
typedef struct {
    uint32_t state[MD5_WORD_COUNT];
    uint64_t size;
    uint8_t partial_block[MD5_BLOCK_SIZE];
} md5_stream;

typedef struct md5_lanes md5_lanes;

/* Returns nullptr if out of memory. Release the result with free(). */
md5_lanes *riddle_md5_lanes_new(void);

void riddle_md5_update(md5_lanes *lanes, md5_stream *stream, riddle_bytes bytes);
void riddle_md5_finish(md5_lanes *lanes, md5_stream *stream, uint8_t digest[static 16]);
void riddle_md5_discard(md5_lanes *lanes, const md5_stream *stream);

/* Adds `block_count` blocks from `inputs[i]` to `states[i]`, for each i below `stream_count`. */
typedef void md5_blocks_fn(uint32_t *const *states, const uint8_t *const *inputs,
                           size_t stream_count, size_t block_count);
DECLARE_KERNELS(md5_blocks_fn, riddle_md5_add_blocks);

#endif
