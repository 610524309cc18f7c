/* Fills the stride filter of plan.h. */
#include "match/build.h"
#include "match/minimizer.h"
#include "match/stride_hash.h"

/* Inserts the windows before `count` of `ends`, which must be valid up to a multiple of LANE_COUNT.
 */
static void insert_windows(riddle_matcher *matcher, const uint8_t *const *ends, size_t count) {
    window_filter filter = matcher->plan.stride_filter;
    uint32_t *words = matcher->filters + filter.first_word;
    lane_array indices, bits;
    for (size_t i = 0; i < div_round_up(count, LANE_COUNT); i++) {
        simd_lanes hashes = hash_stride_windows(ends + LANE_COUNT * i, filter.width);
        indices.vectors[i] = GET_WORD_INDEX(filter, hashes);
        bits.vectors[i] = get_filter_bits(hashes);
    }
    for (size_t i = 0; i < count && !is_filter_cached(filter); i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): set as vectors
        __builtin_prefetch(&words[indices.values[i]], 1);
    for (size_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.*): set as vectors
        words[indices.values[i]] |= bits.values[i];
}

void KERNEL(riddle_fill_stride_filter)(riddle_matcher *matcher) {
    const match_plan *plan = &matcher->plan;
    const uint8_t *ends[BATCH_SIZE + MAX_STRIDE];
    size_t entry_count = matcher->entries->count;
    size_t windows_per_entry = plan->uses_minimizers ? 1 : plan->stride;
    for (size_t index = 0; index < entry_count;) {
        size_t count = 0;
        for (; index < entry_count && count < BATCH_SIZE; index++) {
            entry_view entry = get_entry_view(matcher->entries, index);
            if (entry.size < plan->main_min_length)
                continue;
            __builtin_prefetch(entry.end + PREFETCH_DISTANCE);
            if (plan->uses_minimizers)
                ends[count] = entry.end - find_minimizer(entry.end, plan->stride);
            else
                for (size_t back = 0; back < MAX_STRIDE; back++)
                    ends[count + back] = entry.end - min_size(back, plan->stride - 1);
            count += windows_per_entry;
        }
        for (size_t i = count; i % LANE_COUNT; i++)
            ends[i] = ends[0];
        insert_windows(matcher, ends, count);
    }
}
