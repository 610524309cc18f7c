/* Appends stages to a filter. */
#include "bloom/bloom.h"

/* Each stage costs a probe, and a small one saves little memory, so small stages grow 8x. */
enum { SMALL_CAPACITY = 1 << 14 };

bool riddle_bloom_add_stage(riddle_bloom *bloom, stage_geometry geometry,
                            const bloom_block *blocks) {
    bloom_stage stage = {.geometry = geometry};
    if (bloom->parameters.stage_count == BLOOM_MAX_STAGES || !geometry.block_count ||
        (!blocks && !riddle_region_new(&stage.owned, geometry.block_count * sizeof(bloom_block))))
        return false;
    stage.blocks = blocks ? (bloom_block *)blocks : stage.owned.data;
    bloom->stages[bloom->parameters.stage_count++] = stage;
    return true;
}

bool riddle_bloom_grow(riddle_bloom *bloom) {
    size_t next = bloom->parameters.stage_count;
    uint64_t capacity = bloom->stages[next - 1].geometry.capacity;
    capacity *= capacity < SMALL_CAPACITY ? 8 : 2;
    return riddle_bloom_add_stage(
        bloom, riddle_bloom_compute_geometry(capacity, get_stage_rate(bloom->parameters, next)),
        nullptr);
}
