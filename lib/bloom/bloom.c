/* Creation, union and statistics. */
#include "bloom/bloom.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

riddle_bloom *riddle_bloom_new_empty(bloom_parameters parameters) {
    riddle_bloom *bloom = calloc(1, sizeof *bloom);
    if (!bloom)
        return nullptr;
    bloom->parameters = parameters;
    bloom->parameters.stage_count = 0;
    bloom->kernel = riddle_kernel_select();
    bloom->has = DISPATCH_KERNEL(bloom->kernel, riddle_bloom_has);
    bloom->add = DISPATCH_KERNEL(bloom->kernel, riddle_bloom_add);
    riddle_hash_key_from_seed(&bloom->key, parameters.seed);
    return bloom;
}

static void drop_stages_from(riddle_bloom *bloom, size_t first) {
    while (bloom->parameters.stage_count > first)
        riddle_region_free(&bloom->stages[--bloom->parameters.stage_count].owned);
}

void riddle_bloom_free(riddle_bloom *bloom) {
    if (bloom)
        drop_stages_from(bloom, 0);
    free(bloom);
}

static stage_geometry with_zero_count(stage_geometry geometry) {
    geometry.count = 0;
    return geometry;
}

static riddle_status create_filter(riddle_bloom **bloom, bloom_parameters parameters,
                                   stage_geometry first) {
    *bloom = riddle_bloom_new_empty(parameters);
    if (*bloom && riddle_bloom_add_stage(*bloom, with_zero_count(first), nullptr))
        return RIDDLE_OK;
    riddle_bloom_free(*bloom);
    *bloom = nullptr;
    return RIDDLE_ERROR_MEMORY;
}

riddle_status riddle_bloom_new(riddle_bloom **bloom, const riddle_bloom_options *options) {
    *bloom = nullptr;
    riddle_bloom_sizing sizing;
    riddle_status status = riddle_bloom_plan(options, &sizing);
    if (status != RIDDLE_OK)
        return status;
    bloom_parameters parameters = {
        .seed = options->seed, .rate = sizing.rate, .is_fixed = options->fixed};
    if (!options->use_seed &&
        riddle_random_bytes(&parameters.seed, sizeof parameters.seed) != RIDDLE_OK)
        return RIDDLE_ERROR_RANDOM;
    return create_filter(bloom, parameters,
                         (stage_geometry){sizing.bytes / sizeof(bloom_block), sizing.blocks_per_key,
                                          sizing.capacity, 0});
}

riddle_status riddle_bloom_new_like(riddle_bloom **bloom, const riddle_bloom *model) {
    return create_filter(bloom, model->parameters, model->stages[0].geometry);
}

static stage_occupancy measure_occupancy(const riddle_bloom *bloom, const bloom_stage *stage) {
    return DISPATCH_KERNEL(bloom->kernel, riddle_bloom_measure_occupancy)(stage);
}

static double estimate_count(stage_geometry geometry, stage_occupancy occupancy) {
    double bits = (double)geometry.block_count * BLOOM_BLOCK_BITS;
    /* With every bit set, the estimate would be infinite. */
    double set = fmin((double)occupancy.set_bits, bits - 1);
    return -bits / (double)(BLOOM_LANES * geometry.blocks_per_key) * log1p(-set / bits);
}

riddle_bloom_statistics riddle_bloom_measure(const riddle_bloom *bloom) {
    riddle_bloom_statistics statistics = {.promised_rate = bloom->parameters.rate};
    for (const bloom_stage *stage = bloom->stages;
         stage < bloom->stages + bloom->parameters.stage_count; stage++) {
        stage_occupancy occupancy = measure_occupancy(bloom, stage);
        statistics.capacity += stage->geometry.capacity;
        statistics.bytes += stage->geometry.block_count * sizeof(bloom_block);
        statistics.fill += (double)occupancy.set_bits;
        /* False positives of the earlier stages were never added to this stage. */
        statistics.estimated_count +=
            estimate_count(stage->geometry, occupancy) / fmax(1 - statistics.rate, 0.5);
        statistics.rate += (1 - statistics.rate) *
                           pow(occupancy.pass_rate, (double)stage->geometry.blocks_per_key);
    }
    statistics.fill /= 8 * (double)statistics.bytes;
    return statistics;
}

static bool are_compatible(const riddle_bloom *a, const riddle_bloom *b) {
    bool is_compatible = a->parameters.seed == b->parameters.seed &&
                         a->parameters.rate == b->parameters.rate &&
                         a->parameters.is_fixed == b->parameters.is_fixed;
    for (size_t i = 0; i < min_size(a->parameters.stage_count, b->parameters.stage_count); i++) {
        stage_geometry first = with_zero_count(a->stages[i].geometry),
                       second = with_zero_count(b->stages[i].geometry);
        is_compatible &= memcmp(&first, &second, sizeof first) == 0;
    }
    return is_compatible;
}

static void unite_stage(riddle_bloom *bloom, size_t index, const bloom_stage *other) {
    bloom_stage *stage = &bloom->stages[index];
    for (size_t block = 0; block < stage->geometry.block_count; block++)
        for (size_t lane = 0; lane < BLOOM_LANES; lane++)
            stage->blocks[block].lanes[lane] |= other->blocks[block].lanes[lane];
    /* The size of the union can only be estimated from the bits. Subtract the estimate's error,
     * which the capacity margin covers, so that an exactly full filter is not reported as over
     * capacity. */
    double estimate = estimate_count(stage->geometry, measure_occupancy(bloom, stage));
    estimate = fmax(0, estimate * (1 - get_stage_rate(bloom->parameters, index) / 3) -
                           1.5 * sqrt(estimate));
    uint64_t count = stage->geometry.count, other_count = other->geometry.count;
    stage->geometry.count =
        max_size(max_size(count, other_count), min_size((uint64_t)estimate, count + other_count));
}

riddle_status riddle_bloom_unite(riddle_bloom *bloom, const riddle_bloom *other) {
    if (!are_compatible(bloom, other))
        return RIDDLE_ERROR_UNLIKE;
    for (size_t previous_count = bloom->parameters.stage_count, i = previous_count;
         i < other->parameters.stage_count; i++) {
        if (!riddle_bloom_add_stage(bloom, with_zero_count(other->stages[i].geometry), nullptr)) {
            drop_stages_from(bloom, previous_count);
            return RIDDLE_ERROR_MEMORY;
        }
    }
    for (size_t i = 0; i < other->parameters.stage_count; i++)
        unite_stage(bloom, i, &other->stages[i]);
    return check_capacity(bloom);
}
