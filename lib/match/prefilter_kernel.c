/* The first stage of a scan: runs the steps of a strategy, which leave the positions
 * where an entry could end. */
#include "match/prefilter_steps.h"

/* Estimated processor cycles. */
enum { STEP_SETUP_COST = 40, CONFIRM_SETUP_COST = 70 };

/* Returns the estimated cycles that the later stages spend on one position. */
static size_t get_position_cost(const match_plan *plan) {
    enum { MAX_CACHED_WORDS = 1 << 16 };
    return 4 + plan->classes[plan->class_count - 1].filter.width / 8 +
           2 * (size_t)plan->class_count + (plan->filter_words > MAX_CACHED_WORDS ? 4 : 0);
}

/* Returns whether the pass has any of `steps`, and more than `min_count` positions are left for
 * them to remove. */
static bool should_run(prefilter_pass *pass, uint32_t steps, size_t min_count) {
    if (!(pass->steps & steps) || pass->position_count <= min_count)
        return false;
    if (pass->cost)
        pass->cost = max_size(pass->cost, READ_COST * pass->word_count);
    pass->cost += STEP_SETUP_COST;
    return true;
}

/* The hashed filters do not have the entries that are outliers for being short. */
static bool may_use_hashed_filters(const prefilter_pass *pass) {
    return pass->filter->min_length >= pass->scan->matcher->plan.main_min_length;
}

ALWAYS_INLINE void run_bitmap_steps(prefilter_pass *pass) {
    const scan_state *scan = pass->scan;
    KERNEL(riddle_run_teddy_probes)(pass);
    uint64_t *last_word = &pass->bitmap[pass->word_count - 1];
    uint64_t in_block = low_bit_mask(pass->size - 64 * (pass->word_count - 1));
    pass->position_count -= popcount(*last_word & ~in_block);
    *last_word &= in_block;
    if (pass->position_count == 0)
        return;

    size_t few_positions = pass->word_count / 2;
    bool has_boundaries = scan->state->options.boundary != RIDDLE_ANYWHERE &&
                          should_run(pass, STEP_BOUNDARIES, few_positions);
    if (has_boundaries)
        KERNEL(riddle_test_boundaries)(pass);
    if (should_run(pass, STEP_RUNS | (STEP_QGRAMS - STEP_ANCHOR), few_positions))
        KERNEL(riddle_test_runs)(pass, has_boundaries);
    if (!may_use_hashed_filters(pass))
        return;
    if (should_run(pass, STEP_QGRAMS, few_positions / 8))
        KERNEL(riddle_test_qgrams)(pass);
    if (should_run(pass, STEP_STRIDE_FILTER, few_positions))
        KERNEL(riddle_probe_stride_filter)(pass);
}

[[gnu::noinline]] static void add_outlier_positions(prefilter_pass *pass, uint32_t steps) {
    prefilter_pass outliers = {.scan = pass->scan,
                               .filter = &pass->scan->matcher->prefilters[PREFILTER_OUTLIERS],
                               .steps = steps,
                               .size = pass->size,
                               .word_count = pass->word_count,
                               .bitmap = pass->scan->scratch->outlier_bitmap,
                               .cost = pass->cost};
    run_bitmap_steps(&outliers);
    pass->cost = outliers.cost;
    if (outliers.position_count == 0)
        return;
    convert_to_bitmap(pass);
    size_t count = 0;
    for (size_t word = 0; word < outliers.word_count; word++)
        count += popcount(pass->bitmap[word] |= outliers.bitmap[word]);
    pass->position_count = count;
}

void KERNEL(riddle_run_prefilter)(prefilter_pass *pass, const scan_state *scan,
                                  scan_strategy strategy, size_t size) {
    const riddle_matcher *matcher = scan->matcher;
    bool separates_outliers = strategy & SEPARATES_OUTLIERS;
    *pass = (prefilter_pass){
        .scan = scan,
        .filter = &matcher->prefilters[separates_outliers ? PREFILTER_MAIN : PREFILTER_ALL],
        .steps = (uint32_t)strategy,
        .size = size,
        .word_count = div_round_up(size, 64),
        .bitmap = scan->scratch->position_bitmap};
    if (strategy & STEP_TAILS && (separates_outliers || !matcher->tails.omits_outliers))
        KERNEL(riddle_list_tail_ends)(pass);
    else
        run_bitmap_steps(pass);
    if (may_use_hashed_filters(pass) &&
        should_run(pass, STEP_SUFFIX_FILTER, 8 + pass->word_count / 4))
        KERNEL(riddle_probe_suffix_filter)(pass);
    pass->cost = max_size(pass->cost, READ_COST * pass->word_count);
    if (separates_outliers)
        add_outlier_positions(pass, (uint32_t)(strategy >> 32));
    if (pass->position_count)
        pass->cost += CONFIRM_SETUP_COST + (pass->is_listed ? 0 : 3 * pass->word_count) +
                      pass->position_count * get_position_cost(&matcher->plan);
}
