/* The steps of the prefilter (see strategy.h), for kernels. Each removes positions of a block, and
 * adds its estimated cost in processor cycles. The first steps keep the positions in a bitmap, and
 * the last ones in a list. */
#ifndef RIDDLE_MATCH_PREFILTER_STEPS_H
#define RIDDLE_MATCH_PREFILTER_STEPS_H

#include "base/simd.h"
#include "match/scan.h"

/* The estimated cycles for 64 bytes from main memory. The first step's own work overlaps with that
 * wait. */
enum { READ_COST = 11 };

typedef struct {
    const scan_state *scan;
    const prefilter *filter;
    uint32_t steps;
    size_t size, word_count; /* of the text that the pass covers */
    uint64_t *bitmap;
    bool is_listed; /* the positions are in scratch->positions, and `bitmap` is stale */
    size_t position_count;
    size_t cost;
    bool is_nul_free; /* a step has loaded every byte, and none was NUL */
} prefilter_pass;

/* Records that a step has loaded every byte, and has prefetched PREFETCH_DISTANCE further. */
static inline void finish_text_pass(prefilter_pass *pass, bool is_nul_free) {
    size_t *prefetched_to = &pass->scan->scratch->prefetched_to;
    *prefetched_to =
        max_size(*prefetched_to, pass->scan->block_start + pass->size + PREFETCH_DISTANCE);
    pass->is_nul_free = is_nul_free;
}

/* Records that scratch->positions has `count` positions, and pads them for vector loops. */
static inline void set_position_list(prefilter_pass *pass, size_t count) {
    memset(pass->scan->scratch->positions + count, 0, sizeof(position_vector));
    pass->position_count = count;
    pass->is_listed = true;
}

static inline void convert_to_list(prefilter_pass *pass) {
    if (pass->is_listed)
        return;
    set_position_list(pass, simd_list_all_bits(pass->scan->scratch->positions, pass->bitmap,
                                               pass->word_count, pass->position_count));
    pass->cost += 3 * pass->word_count + pass->position_count / 2;
}

static inline void convert_to_bitmap(prefilter_pass *pass) {
    if (!pass->is_listed)
        return;
    const uint16_t *positions = pass->scan->scratch->positions;
    uint64_t *bitmap = memset(pass->bitmap, 0, pass->word_count * sizeof *bitmap);
    for (size_t i = 0, count = pass->position_count; i < count; i++)
        bitmap[positions[i] / 64] |= UINT64_C(1) << positions[i] % 64;
    pass->is_listed = false;
    pass->cost += 3 * pass->position_count;
}

/* Initializes the list with the positions where a tail could end. */
void KERNEL(riddle_list_tail_ends)(prefilter_pass *pass);

/* Initializes the bitmap, with all ones if there are no probes. */
void KERNEL(riddle_run_teddy_probes)(prefilter_pass *pass);

/* Under -w or -x, keeps the positions that precede a possible boundary. */
void KERNEL(riddle_test_boundaries)(prefilter_pass *pass);

/* Keeps the positions that end a long enough run of alphabet bytes, which contains the anchors.
 * Requires riddle_test_boundaries first if `has_boundaries`. */
void KERNEL(riddle_test_runs)(prefilter_pass *pass, bool has_boundaries);

void KERNEL(riddle_test_qgrams)(prefilter_pass *pass);
void KERNEL(riddle_probe_stride_filter)(prefilter_pass *pass);
void KERNEL(riddle_probe_suffix_filter)(prefilter_pass *pass);

/* Sets bit i of `bitmap` if text[i] is a minimizer. Reads up to 64 bytes around those words. */
void KERNEL(riddle_find_minimizers)(uint64_t *bitmap, const uint8_t *text, size_t word_count,
                                    size_t span_length);

/* Runs `strategy` on the first `size` positions of scan->block, and leaves the result in `pass`.
 * The cost includes the later stages' work on the remaining positions. */
void KERNEL(riddle_run_prefilter)(prefilter_pass *pass, const scan_state *scan,
                                  scan_strategy strategy, size_t size);

#endif
