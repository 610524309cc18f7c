/* False-positive formulas, and the search for a geometry that meets a requested rate or size. */
#include <math.h>

#include "bloom/bloom.h"

static constexpr uint64_t MAX_BLOCKS = RIDDLE_BLOOM_MAX_BYTES / sizeof(bloom_block);

double riddle_bloom_classic_rate(double n, double m, unsigned k) {
    return pow(-expm1(-(double)k * n / m), k);
}

unsigned riddle_bloom_best_k(double n, double m) {
    /* Beyond a thousand the rate is too small for a double. */
    unsigned below = (unsigned)fmin(fmax(m / n * M_LN2, 1), 1000);
    return below +
           (riddle_bloom_classic_rate(n, m, below + 1) < riddle_bloom_classic_rate(n, m, below));
}

/* The number of keys in a block is Poisson-distributed, and fuller blocks cause
 * disproportionately many false positives. */
static double compute_block_pass_rate(double load) {
    if (!(load < 600)) /* exp(-load) would underflow, and every block is almost full */
        return pow(-expm1(-load / 64), BLOOM_LANES);
    double probability = exp(-load), bit_is_clear = 1, sum = 0;
    for (unsigned keys = 1, last = (unsigned)(load + 10 * sqrt(load)) + 40; keys <= last; keys++) {
        probability *= load / keys;
        bit_is_clear *= 63.0 / 64;
        double two_lanes = (1 - bit_is_clear) * (1 - bit_is_clear), four = two_lanes * two_lanes;
        sum += probability * four * four;
    }
    return sum;
}

double riddle_bloom_blocked_rate(double n, double m, unsigned blocks_per_key) {
    return pow(compute_block_pass_rate(n * blocks_per_key * BLOOM_BLOCK_BITS / m), blocks_per_key);
}

/* Returns the number of keys to size for. It adds the false positives, which are not counted as
 * keys (under a third of the final rate), and two standard deviations, since the rate of one
 * filter varies around the formula's. */
static double add_capacity_margin(uint64_t capacity, double rate) {
    return (double)capacity / (1 - fmin(rate, RIDDLE_BLOOM_MAX_RATE) / 3) +
           2 * sqrt((double)capacity);
}

static double compute_stage_rate(stage_geometry geometry, double promised) {
    return riddle_bloom_blocked_rate(add_capacity_margin(geometry.capacity, promised),
                                     (double)geometry.block_count * BLOOM_BLOCK_BITS,
                                     (unsigned)geometry.blocks_per_key);
}

/* Binary search: moves `*field`, a member of `geometry`, from `feasible` as far towards
 * `infeasible` as still achieves `rate`. */
static void bisect_field(stage_geometry *geometry, uint64_t *field, uint64_t feasible,
                         uint64_t infeasible, double rate) {
    while (max_size(feasible, infeasible) - min_size(feasible, infeasible) > 1) {
        *field = (feasible + infeasible) / 2;
        *(compute_stage_rate(*geometry, rate) <= rate ? &feasible : &infeasible) = *field;
    }
    *field = feasible;
}

/* Each increment of `blocks_per_key` costs a cache miss, so it must shrink the filter by at
 * least 5%. */
static const double MIN_GAIN_PER_BLOCK = 1.05;

stage_geometry riddle_bloom_compute_geometry(uint64_t capacity, double rate) {
    stage_geometry best = {};
    for (uint64_t blocks = 1; blocks <= BLOOM_MAX_BLOCKS_PER_KEY; blocks++) {
        stage_geometry geometry = {.blocks_per_key = blocks, .capacity = capacity};
        /* No valid rate needs a whole block for each key. */
        uint64_t upper_bound = min_size(capacity, MAX_BLOCKS) + 16;
        bisect_field(&geometry, &geometry.block_count, upper_bound, 0, rate);
        if (geometry.block_count > MAX_BLOCKS || compute_stage_rate(geometry, rate) > rate)
            continue;
        if (best.block_count &&
            (double)geometry.block_count * MIN_GAIN_PER_BLOCK >= (double)best.block_count)
            break;
        best = geometry;
    }
    return best;
}

static stage_geometry maximize_capacity(uint64_t block_count, double rate) {
    stage_geometry best = {};
    for (uint64_t blocks = 1; blocks <= BLOOM_MAX_BLOCKS_PER_KEY; blocks++) {
        stage_geometry geometry = {.block_count = block_count, .blocks_per_key = blocks};
        bisect_field(&geometry, &geometry.capacity, 0, block_count * BLOOM_BLOCK_BITS, rate);
        if ((double)geometry.capacity > (double)best.capacity * MIN_GAIN_PER_BLOCK)
            best = geometry;
    }
    return best;
}

static stage_geometry minimize_rate(uint64_t block_count, uint64_t capacity, double *rate) {
    stage_geometry best = {};
    *rate = INFINITY;
    for (uint64_t blocks = 1;
         blocks <= BLOOM_MAX_BLOCKS_PER_KEY && *rate > RIDDLE_BLOOM_MIN_RATE / 2; blocks++) {
        stage_geometry geometry = {block_count, blocks, capacity, 0};
        double found = 0;
        for (int round = 0; round < 8; round++) /* the margin depends a little on the rate */
            found = compute_stage_rate(geometry, found);
        if (found < *rate * 0.8) {
            best = geometry;
            *rate = found;
        }
    }
    return best;
}

static bool is_rate_valid(double rate) {
    return rate >= RIDDLE_BLOOM_MIN_RATE && rate <= RIDDLE_BLOOM_MAX_RATE;
}

riddle_status riddle_bloom_plan(const riddle_bloom_options *options, riddle_bloom_sizing *sizing) {
    *sizing = (riddle_bloom_sizing){};
    if (!options || !!options->capacity + (options->rate != 0) + !!options->bytes != 2 ||
        (options->rate != 0 && !is_rate_valid(options->rate)) ||
        options->bytes > RIDDLE_BLOOM_MAX_BYTES)
        return RIDDLE_ERROR_ARGUMENT;
    double rate = options->rate,
           first_share =
               get_stage_rate((bloom_parameters){.rate = 1, .is_fixed = options->fixed}, 0);
    uint64_t block_count = options->bytes / sizeof(bloom_block);
    stage_geometry geometry = {};
    if (!options->bytes) {
        geometry = riddle_bloom_compute_geometry(options->capacity, rate * first_share);
    } else if (block_count && !options->capacity) {
        geometry = maximize_capacity(block_count, rate * first_share);
    } else if (block_count) {
        geometry = minimize_rate(block_count, options->capacity, &rate);
        rate = fmax(rate / first_share, RIDDLE_BLOOM_MIN_RATE);
    }
    if (!riddle_bloom_geometry_is_valid(geometry) || !is_rate_valid(rate))
        return RIDDLE_ERROR_ARGUMENT;
    *sizing = (riddle_bloom_sizing){geometry.capacity, geometry.block_count * sizeof(bloom_block),
                                    rate, (unsigned)geometry.blocks_per_key};
    return RIDDLE_OK;
}

bool riddle_bloom_parameters_are_valid(bloom_parameters parameters) {
    return is_rate_valid(parameters.rate) && parameters.is_fixed <= 1 &&
           parameters.stage_count >= 1 &&
           parameters.stage_count <= (parameters.is_fixed ? 1 : BLOOM_MAX_STAGES);
}

bool riddle_bloom_geometry_is_valid(stage_geometry geometry) {
    return geometry.block_count >= 1 && geometry.block_count <= MAX_BLOCKS &&
           geometry.blocks_per_key >= 1 && geometry.blocks_per_key <= BLOOM_MAX_BLOCKS_PER_KEY &&
           geometry.capacity >= 1 && geometry.capacity <= geometry.block_count * BLOOM_BLOCK_BITS;
}
