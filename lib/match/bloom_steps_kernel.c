/* The prefilter steps that probe a Bloom filter: the stride filter and the suffix filter. */
#include "match/prefilter_steps.h"
#include "match/stride_hash.h"

typedef enum {
    SUFFIX_WINDOWS,
    STRIDE_WINDOWS,
    /* The stride filter's windows at every SEGMENT_SIZE-th position, which need no list. */
    ADJACENT_WINDOWS,
} window_kind;

/* Computes the probes of the windows at `positions` of `text`, or of the adjacent windows from its
 * position 0. */
ALWAYS_INLINE void compute_probes(const scan_state *scan, window_kind kind, window_filter filter,
                                  const uint8_t *text, const uint16_t *positions,
                                  size_t vector_count, filter_probes *restrict probes) {
    uint32_t keys[2];
    memcpy(keys, scan->matcher->key.addends, sizeof keys);
    size_t width = kind == ADJACENT_WINDOWS ? SEGMENT_SIZE : filter.width;
    const uint8_t *prefetched = reserve_prefetches(scan, vector_count);
    for (size_t i = 0; i < vector_count; i++) {
        __builtin_prefetch(prefetched + i * CACHE_LINE);
        const uint8_t *ends[LANE_COUNT];
        for (size_t lane = 0, index = LANE_COUNT * i; lane < LANE_COUNT; lane++, index++)
            ends[lane] =
                text + 1 + (kind == ADJACENT_WINDOWS ? SEGMENT_SIZE * index : positions[index]);
        set_probes(probes, i, filter,
                   kind == SUFFIX_WINDOWS ? hash_short_windows(keys, ends, width)
                                          : hash_stride_windows(ends, width));
    }
}

/* Lists the indices of those of `count` probes that pass `filter`. Returns the list's end. */
static uint16_t *list_passing_probes(const scan_state *scan, window_filter filter,
                                     const filter_probes *probes, size_t count, uint16_t *list) {
    const uint32_t *words = scan->matcher->filters + filter.first_word;
    const uint8_t *prefetched = reserve_prefetches(scan, div_round_up(count, LANE_COUNT));
    for (size_t first = 0, vector = 0; first < count; first += 64) {
        size_t group_size = min_size(count - first, 64);
        uint64_t bits = 0;
#pragma GCC unroll 16
        for (size_t lane = 0; lane < 64; lane += LANE_COUNT) {
            if (lane >= group_size)
                break;
            size_t index = lane / LANE_COUNT;
            __builtin_prefetch(prefetched + (vector + index) * CACHE_LINE);
            bits |= (uint64_t)find_zero_lanes(get_missing_bits(words, probes, vector + index))
                    << lane;
        }
        vector += 64 / LANE_COUNT;
        list = simd_list_bits(list, bits & low_bit_mask(group_size), first);
    }
    return list;
}

/* Replaces `positions`, which are relative to `text`, with those whose window is in `filter`.
 * Returns their count. */
ALWAYS_INLINE size_t keep_filter_members(prefilter_pass *pass, window_kind kind,
                                         window_filter filter, const uint8_t *text,
                                         uint16_t *positions, size_t count) {
    memset(positions + count, 0, LANE_COUNT * sizeof *positions);
    size_t kept_count = 0;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        size_t batch_size = min_size(count - first, BATCH_SIZE);
        filter_probes probes;
        compute_probes(pass->scan, kind, filter,
                       kind == ADJACENT_WINDOWS ? text + SEGMENT_SIZE * first : text,
                       positions + first, div_round_up(batch_size, LANE_COUNT), &probes);
        uint16_t passed[BATCH_SIZE + SIMD_LIST_SLACK];
        const uint16_t *end = list_passing_probes(pass->scan, filter, &probes, batch_size, passed);
        for (const uint16_t *index = passed; index < end; index++)
            positions[kept_count++] = kind == ADJACENT_WINDOWS
                                          ? (uint16_t)(SEGMENT_SIZE * (first + *index))
                                          : positions[first + *index];
    }
    size_t half_cycles =
        (kind == ADJACENT_WINDOWS ? 5U : 7U) + (is_filter_cached(filter) ? 0U : 4U);
    pass->cost += 60 + count * half_cycles / 2 + 2 * kept_count;
    return kept_count;
}

void KERNEL(riddle_probe_suffix_filter)(prefilter_pass *pass) {
    const scan_state *scan = pass->scan;
    convert_to_list(pass);
    set_position_list(pass, keep_filter_members(pass, SUFFIX_WINDOWS,
                                                scan->matcher->plan.suffix_filter, scan->block,
                                                scan->scratch->positions, pass->position_count));
}

/* Lists the first position of each stride that has any position. Returns their count. */
static size_t list_strides(prefilter_pass *pass, size_t stride, uint16_t *positions) {
    size_t count = 0;
    uint64_t *firsts = pass->scan->scratch->work[0];
    uint64_t last_bits = UINT64_MAX / low_bit_mask(stride) << (stride - 1);
    for (size_t word = 0; word < pass->word_count; word++) {
        /* Any bit of a stride carries into its last bit. */
        uint64_t bits = pass->bitmap[word];
        firsts[word] = ((((bits & ~last_bits) + ~last_bits) | bits) & last_bits) >> (stride - 1);
        count += popcount(firsts[word]);
    }
    pass->cost += 4 * pass->word_count + count;
    return simd_list_all_bits(positions, firsts, pass->word_count, count);
}

/* Lists the minimizers of the block and the word before it. Returns their count. */
static size_t list_minimizers(prefilter_pass *pass, size_t span_length, uint16_t *positions) {
    uint64_t *minimizers = pass->scan->scratch->work[0];
    size_t word_count = 1 + pass->word_count;
    KERNEL(riddle_find_minimizers)(minimizers, pass->scan->block - 64, word_count, span_length);
    pass->cost += 40 * word_count;
    return simd_list_all_bits(positions, minimizers, word_count, 8 * word_count);
}

void KERNEL(riddle_probe_stride_filter)(prefilter_pass *pass) {
    const match_plan *plan = &pass->scan->matcher->plan;
    riddle_scratch *scratch = pass->scan->scratch;
    uint16_t *firsts = scratch->probe_positions, *end = scratch->positions;
    size_t before = plan->uses_minimizers ? 64 : 0; /* the bytes before the block */
    window_filter filter = plan->stride_filter;
    const uint8_t *text = pass->scan->block - before;
    size_t count;
    if (!plan->uses_minimizers && plan->stride == SEGMENT_SIZE && filter.width >= SEGMENT_SIZE &&
        pass->position_count > pass->size / 2) {
        count = keep_filter_members(pass, ADJACENT_WINDOWS, filter, text, firsts,
                                    div_round_up(pass->size, SEGMENT_SIZE));
    } else {
        count = plan->uses_minimizers ? list_minimizers(pass, plan->stride, firsts)
                                      : list_strides(pass, plan->stride, firsts);
        count = keep_filter_members(pass, STRIDE_WINDOWS, filter, text, firsts, count);
    }
    /* The spans of minimizers overlap, and may lie outside the block. */
    for (size_t i = 0, listed_to = 0; i < count; i++) {
        size_t start = max_size(saturating_sub(firsts[i], before), listed_to);
        listed_to = min_size(saturating_sub(firsts[i] + plan->stride, before), pass->size);
        uint64_t bits = load_u64((const uint8_t *)pass->bitmap + start / 8) >> start % 8 &
                        low_bit_mask(saturating_sub(listed_to, start));
        static_assert(MAX_STRIDE == 16);
        end = simd_list_16_bits(end, (uint16_t)bits, start);
    }
    pass->cost += 6 * count;
    set_position_list(pass, (size_t)(end - scratch->positions));
}
