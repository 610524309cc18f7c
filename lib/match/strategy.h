/* A strategy is the set of prefilter steps that a scan runs. Every step only removes positions
 * where no entry ends, so all strategies give the same matches; which is fastest depends on the
 * text.
 *
 * Each scratch therefore tunes its own strategy by hill climbing. Now and then it runs the current
 * strategy and a variation on the same sample of the text, and keeps the cheaper one. The costs are
 * estimated from operation counts rather than timed, so that a scan is reproducible. */
#ifndef RIDDLE_MATCH_STRATEGY_H
#define RIDDLE_MATCH_STRATEGY_H

#include "match/matcher.h"

/* The steps, in the order in which they run. */
enum : uint32_t {
    STEP_PROBE = 1 << 0, /* times 2^i: Teddy probe i */
    STEP_BOUNDARIES = 1 << 8,
    STEP_RUNS = 1 << 9,
    STEP_ANCHOR = 1 << 10, /* times 2^i: anchor i, which implies STEP_RUNS */
    STEP_QGRAMS = 1 << 13,
    STEP_STRIDE_FILTER = 1 << 14,
    STEP_TAILS = 1 << 15, /* replaces all steps above */
    STEP_SUFFIX_FILTER = 1 << 16,
    /* Not a step: selects PREFILTER_MAIN and PREFILTER_OUTLIERS instead of PREFILTER_ALL. */
    SEPARATES_OUTLIERS = 1 << 17,
    COARSE_PROBES = 1 << 18, /* not a step: the probes use simd_lookup_coarsely */
};

enum { MAX_PROBES_PER_PASS = 6 };

/* The low half has the steps for PREFILTER_ALL or PREFILTER_MAIN, and the high half those for
 * PREFILTER_OUTLIERS. */
typedef uint64_t scan_strategy;

typedef struct {
    scan_strategy current, trial, previous, initial;
    scan_strategy available; /* the steps that the matcher has data for */
    uint64_t random_state;
    size_t trial_count;
    ptrdiff_t bytes_until_trial;
    size_t interval;                 /* the bytes between two trials */
    size_t sample_size;              /* the bytes that the trial still needs */
    size_t current_cost, trial_cost; /* on the sample so far */
    bool is_confirming;              /* the trial has won on a first sample */
    size_t average_cost;             /* of a full block */
} strategy_tuner;

void riddle_init_tuner(strategy_tuner *tuner, const riddle_matcher *matcher);

/* Records the costs of both strategies on `size` bytes, at most tuner->sample_size. When the sample
 * is complete, decides between them and schedules the next trial. */
void riddle_record_trial(strategy_tuner *tuner, size_t size, size_t current_cost,
                         size_t trial_cost);

/* Records the cost of a full block. A sharp rise means that the text has changed its kind, so
 * trials become frequent again. */
void riddle_record_block_cost(strategy_tuner *tuner, size_t cost);

#endif
