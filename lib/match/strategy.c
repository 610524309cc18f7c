#include "match/strategy.h"

#include "base/random.h"

enum {
    FIRST_TRIAL_OFFSET = 128 << 10,
    MIN_INTERVAL = 16 << 10,
    MAX_INTERVAL = 1 << 20,
    FIRST_SAMPLE_SIZE = 2048,
    CONFIRMING_SAMPLE_SIZE = 8192,
    VARIATION_KINDS = 14,
};

static uint32_t get_probe_steps(size_t count, uint32_t first_step) {
    return (uint32_t)low_bit_mask(count) * first_step;
}

static uint32_t get_available_steps(const prefilter *filter) {
    return get_probe_steps(filter->teddy.count, STEP_PROBE) |
           get_probe_steps(filter->anchor_count, STEP_ANCHOR) | STEP_BOUNDARIES | STEP_RUNS |
           COARSE_PROBES;
}

static uint32_t get_initial_steps(const prefilter *filter) {
    return get_probe_steps(filter->teddy.initial_count, STEP_PROBE) |
           (filter->anchor_count ? STEP_ANCHOR : 0) | STEP_BOUNDARIES | STEP_RUNS;
}

/* Four coarse probes cost as much as two exact ones. */
static uint32_t get_coarse_probes(scan_strategy available) {
    return (uint32_t)available & (get_probe_steps(4, STEP_PROBE) | COARSE_PROBES);
}

void riddle_init_tuner(strategy_tuner *tuner, const riddle_matcher *matcher) {
    const match_plan *plan = &matcher->plan;
    const prefilter *all = &matcher->prefilters[PREFILTER_ALL];
    const prefilter *outliers = &matcher->prefilters[PREFILTER_OUTLIERS];
    uint32_t hashed_steps = (matcher->qgram_prefilter.step ? STEP_QGRAMS : 0) |
                            (plan->stride ? STEP_STRIDE_FILTER : 0) |
                            (plan->suffix_filter.width ? STEP_SUFFIX_FILTER : 0) |
                            (matcher->tails.max_tail_size ? STEP_TAILS : 0);
    scan_strategy available = get_available_steps(all) | hashed_steps;
    scan_strategy initial = get_initial_steps(all) | hashed_steps;
    if (outliers->min_length) {
        available |= SEPARATES_OUTLIERS | (uint64_t)get_available_steps(outliers) << 32;
        initial |= (uint64_t)(get_coarse_probes(available >> 32) | STEP_BOUNDARIES | STEP_RUNS)
                   << 32;
        initial |= plan->min_length < plan->main_min_length || matcher->tails.omits_outliers
                       ? SEPARATES_OUTLIERS
                       : 0;
    }
    *tuner = (strategy_tuner){.current = initial,
                              .trial = initial,
                              .previous = initial,
                              .initial = initial,
                              .available = available,
                              .bytes_until_trial = FIRST_TRIAL_OFFSET,
                              .interval = MIN_INTERVAL,
                              .sample_size = 1};
}

/* Returns one of the set bits of `steps`, or 0 if there is none. */
static scan_strategy choose_random_step(strategy_tuner *tuner, scan_strategy steps) {
    for (size_t skipped = reduce_hash64(next_random(&tuner->random_state), popcount(steps));
         skipped > 0; skipped--)
        steps &= steps - 1;
    return steps & -steps;
}

/* Most variations add, remove or replace one step. The others can escape from a local optimum. */
static scan_strategy choose_variation(strategy_tuner *tuner) {
    /* STEP_TAILS would hide any variation of the steps that it replaces. */
    scan_strategy current = tuner->current & ~(scan_strategy)STEP_TAILS;
    scan_strategy steps =
        tuner->available & (current & SEPARATES_OUTLIERS ? UINT64_MAX : UINT32_MAX);
    scan_strategy probes = get_probe_steps(MAX_TEDDY_PROBES, STEP_PROBE);
    scan_strategy run_steps = STEP_RUNS | get_probe_steps(MAX_ANCHORS, STEP_ANCHOR);
    scan_strategy removed = choose_random_step(tuner, current & steps);
    scan_strategy added = choose_random_step(tuner, ~current & steps);
    scan_strategy added_probe = choose_random_step(tuner, ~current & steps & probes);
    switch (tuner->trial_count++ % VARIATION_KINDS) {
    case 0:
        return current & ~run_steps;
    case 1:
        return (current & ~probes) | choose_random_step(tuner, steps & run_steps);
    case 2:
        return (current & ~(probes | run_steps)) | get_coarse_probes(steps);
    case 3:
        return tuner->initial & (probes | (current & ~run_steps & ~(scan_strategy)STEP_QGRAMS));
    case 4:
    case 5:
        return current ^ removed;
    case 6:
        return current ^ added;
    case 7:
        return current ^ choose_random_step(tuner, steps & ~probes);
    case 8:
        return current ^ removed ^ added;
    case 9:
        return current ^ choose_random_step(tuner, current & probes) ^ added_probe;
    case 10:
        return (current & ~(probes | run_steps)) | choose_random_step(tuner, steps & ~probes);
    case 11:
        return tuner->current ^
               (steps & (tuner->current & STEP_TAILS ? STEP_SUFFIX_FILTER : STEP_TAILS));
    case 12:
        return current ^ added_probe;
    default:
        return tuner->trial_count / VARIATION_KINDS % 2 ? tuner->initial : tuner->previous;
    }
}

void riddle_record_trial(strategy_tuner *tuner, size_t size, size_t current_cost,
                         size_t trial_cost) {
    tuner->current_cost += current_cost;
    tuner->trial_cost += trial_cost;
    tuner->sample_size -= size;
    if (tuner->sample_size > 0)
        return;
    bool is_cheaper = tuner->trial_cost < tuner->current_cost - tuner->current_cost / 32;
    tuner->current_cost = tuner->trial_cost = 0;
    if (is_cheaper && !tuner->is_confirming) {
        tuner->is_confirming = true;
        tuner->sample_size = CONFIRMING_SAMPLE_SIZE;
        return;
    }
    if (is_cheaper) {
        tuner->previous = tuner->current;
        tuner->current = tuner->trial;
    }
    tuner->interval = is_cheaper ? max_size(tuner->interval / 2, MIN_INTERVAL)
                                 : min_size(tuner->interval + tuner->interval / 16, MAX_INTERVAL);
    tuner->bytes_until_trial = (ptrdiff_t)tuner->interval;
    tuner->is_confirming = false;
    tuner->sample_size = FIRST_SAMPLE_SIZE;
    /* Some kinds of variation may not exist, but adding or removing STEP_RUNS always does. */
    do
        tuner->trial = choose_variation(tuner);
    while (tuner->trial == tuner->current);
}

void riddle_record_block_cost(strategy_tuner *tuner, size_t cost) {
    if (tuner->average_cost && cost > 2 * tuner->average_cost) {
        tuner->interval = max_size(tuner->interval / 2, MIN_INTERVAL);
        if (tuner->bytes_until_trial > (ptrdiff_t)tuner->interval)
            tuner->bytes_until_trial = (ptrdiff_t)tuner->interval;
    }
    tuner->average_cost = tuner->average_cost ? (15 * tuner->average_cost + cost) / 16 : cost;
}
