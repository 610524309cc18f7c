#include "hash/md5_lanes.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

enum { LANE_CAPACITY = 64 << 10 };

typedef struct {
    md5_stream *stream; /* nullptr if the lane is empty */
    size_t start, end;  /* of the waiting blocks */
    uint8_t blocks[LANE_CAPACITY];
} md5_lane;

struct md5_lanes {
    md5_blocks_fn *add_blocks;
    md5_lane items[MD5_LANE_COUNT];
};

md5_lanes *riddle_md5_lanes_new(void) {
    md5_lanes *lanes = calloc(1, sizeof *lanes);
    riddle_kernel kernel = riddle_kernel_select();
    if (lanes)
        lanes->add_blocks = DISPATCH_KERNEL(kernel, riddle_md5_add_blocks);
    return lanes;
}

/* Returns the lane of `stream`, or an empty lane for nullptr; or nullptr if there is none. */
static md5_lane *find_lane(md5_lanes *lanes, const md5_stream *stream) {
    for (size_t i = 0; i < MD5_LANE_COUNT; i++)
        if (lanes->items[i].stream == stream)
            return &lanes->items[i];
    return nullptr;
}

/* Advances all occupied lanes until one of them is empty. */
static void advance_lanes(md5_lanes *lanes) {
    uint32_t *states[MD5_LANE_COUNT] = {};
    const uint8_t *inputs[MD5_LANE_COUNT] = {};
    size_t stream_count = 0, size = LANE_CAPACITY;
    for (md5_lane *lane = lanes->items; lane < lanes->items + MD5_LANE_COUNT; lane++) {
        if (!lane->stream)
            continue;
        states[stream_count] = lane->stream->state;
        inputs[stream_count++] = lane->blocks + lane->start;
        size = min_size(size, lane->end - lane->start);
    }
    lanes->add_blocks(states, inputs, stream_count, size / MD5_BLOCK_SIZE);
    for (md5_lane *lane = lanes->items; lane < lanes->items + MD5_LANE_COUNT; lane++)
        if (lane->stream && (lane->start += size) == lane->end)
            lane->stream = nullptr;
}

static void drain_stream(md5_lanes *lanes, const md5_stream *stream) {
    while (find_lane(lanes, stream))
        advance_lanes(lanes);
}

static md5_lane *acquire_lane(md5_lanes *lanes, md5_stream *stream) {
    md5_lane *lane = find_lane(lanes, stream);
    if (lane && lane->end < LANE_CAPACITY)
        return lane;
    drain_stream(lanes, stream);
    while (!(lane = find_lane(lanes, nullptr)))
        advance_lanes(lanes);
    lane->stream = stream;
    lane->start = lane->end = 0;
    return lane;
}

static void enqueue_blocks(md5_lanes *lanes, md5_stream *stream, const uint8_t *blocks,
                           size_t size) {
    for (size_t offset = 0, added_size; offset < size; offset += added_size) {
        md5_lane *lane = acquire_lane(lanes, stream);
        added_size = min_size(size - offset, LANE_CAPACITY - lane->end);
        memcpy(lane->blocks + lane->end, blocks + offset, added_size);
        lane->end += added_size;
    }
}

void riddle_md5_update(md5_lanes *lanes, md5_stream *stream, riddle_bytes bytes) {
    static const uint32_t initial_state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    if (bytes.size == 0)
        return;
    if (stream->size == 0)
        memcpy(stream->state, initial_state, sizeof initial_state);
    size_t partial_size = stream->size % MD5_BLOCK_SIZE;
    size_t head_size = min_size(bytes.size, MD5_BLOCK_SIZE - partial_size);
    stream->size += bytes.size;
    memcpy(stream->partial_block + partial_size, bytes.data, head_size);
    if (partial_size + head_size < MD5_BLOCK_SIZE)
        return;
    enqueue_blocks(lanes, stream, stream->partial_block, MD5_BLOCK_SIZE);
    const uint8_t *blocks = (const uint8_t *)bytes.data + head_size;
    size_t tail_size = stream->size % MD5_BLOCK_SIZE, size = bytes.size - head_size - tail_size;
    enqueue_blocks(lanes, stream, blocks, size);
    memcpy(stream->partial_block, blocks + size, tail_size);
}

void riddle_md5_finish(md5_lanes *lanes, md5_stream *stream, uint8_t digest[static 16]) {
    static const uint8_t padding[MD5_BLOCK_SIZE] = {0x80};
    uint64_t bit_count = 8 * stream->size;
    size_t padding_size = MD5_BLOCK_SIZE - (stream->size + sizeof bit_count) % MD5_BLOCK_SIZE;
    riddle_md5_update(lanes, stream, (riddle_bytes){padding, padding_size});
    riddle_md5_update(lanes, stream, (riddle_bytes){&bit_count, sizeof bit_count});
    drain_stream(lanes, stream);
    memcpy(digest, stream->state, sizeof stream->state);
}

void riddle_md5_discard(md5_lanes *lanes, const md5_stream *stream) {
    md5_lane *lane = find_lane(lanes, stream);
    if (lane)
        lane->stream = nullptr;
}
