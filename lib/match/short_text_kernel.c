/* The prefilter for a short text, such as one log line. Selecting and setting up the steps of a
 * strategy would take longer than running them, so the steps are fixed: Teddy probes, q-grams, and
 * one Bloom filter. */
#include "match/qgram_slots.h"
#include "match/scan.h"
#include "match/window_hash.h"

enum { MAX_PROBE_COUNT = 2, MAX_POSITIONS_PER_WORD = 8 };

/* Initializes `bitmap` with those of `size` positions that pass the first probes. Returns whether
 * any does. */
ALWAYS_INLINE bool run_first_probes(const teddy_probes *teddy, const uint8_t *text, size_t size,
                                    uint64_t *restrict bitmap) {
    uint64_t passed = 0;
    for (size_t start = 0; start < size; start += 64) {
        simd_bytes parts[SIMD_PARTS];
        for (size_t part = 0; part < SIMD_PARTS; part++)
            parts[part] = simd_splat(UINT8_MAX);
        for (size_t probe = 0; probe < MAX_PROBE_COUNT && probe < teddy->count; probe++) {
            simd_table table = simd_table_load(&teddy->tables[probe]);
            const uint8_t *bytes = text + start - teddy->offsets[probe];
            for (size_t part = 0; part < SIMD_PARTS; part++)
                parts[part] =
                    simd_and(parts[part], simd_lookup(table, simd_load(bytes + part * SIMD_WIDTH)));
        }
        passed |= *bitmap++ = simd_nonzero_bits(parts) & low_bit_mask(size - start);
    }
    return passed != 0;
}

/* Removes the positions that the q-gram table rejects. Returns the remaining count. Each word is
 * assembled in a register, because a short text is limited by latency. */
ALWAYS_INLINE size_t test_qgrams(const qgram_prefilter *filter, const uint8_t *text,
                                 size_t word_count, uint64_t *restrict bitmap, size_t step) {
    size_t count = 0;
    for (size_t word = 0; word < word_count; word++) {
        word_slots slots;
        find_slots(&slots, filter, text + 64 * word + 1 - filter->width, step);
        /* Volatile, because loading a slot is faster than extracting it from its vector. */
        const volatile word_slots *stored = &slots;
        const uint8_t *table = filter->table.data;
        uint64_t passed = 0;
#pragma GCC unroll 32
        for (size_t position = 0; position < 64; position += step)
            passed |= (uint64_t)table[GET_SLOT(stored, position)] << position;
        count += popcount(bitmap[word] &= passed);
    }
    return count;
}

/* Lists the positions of `bitmap`, whose bit 0 is position `first` of `block`, that pass the Bloom
 * filter of all entries. Returns their count. */
ALWAYS_INLINE size_t list_filter_members(const riddle_matcher *matcher, const uint8_t *block,
                                         size_t first, const uint64_t *bitmap, size_t word_count,
                                         uint16_t *positions) {
    const match_plan *plan = &matcher->plan;
    window_filter filter =
        plan->suffix_filter.width ? plan->suffix_filter : plan->classes[0].filter;
    size_t count = 0;
    for (size_t word = 0; word < word_count; word++) {
        for (uint64_t bits = bitmap[word]; bits; bits &= bits - 1) {
            size_t position = first + 64 * word + count_trailing_zeros(bits);
            uint32_t hash = hash_window(matcher, block + position + 1, filter.width);
            if (is_in_filter(matcher, filter, hash))
                positions[count++] = (uint16_t)position;
        }
    }
    memset(positions + count, 0, LANE_COUNT * sizeof *positions);
    return count;
}

size_t KERNEL(riddle_filter_short_text)(const riddle_matcher *matcher, riddle_scratch *scratch,
                                        const uint8_t *block, size_t size) {
    size_t first = matcher->plan.min_length - 1; /* no entry ends at an earlier position */
    assert(first < size && size <= scratch->max_short_text_size);
    const uint8_t *text = block + first;
    uint64_t *bitmap = scratch->position_bitmap;
    if (!run_first_probes(&matcher->prefilters[PREFILTER_ALL].teddy, text, size - first, bitmap))
        return 0;
    const qgram_prefilter *qgrams = &matcher->qgram_prefilter;
    size_t word_count = div_round_up(size - first, 64);
    size_t count = qgrams->step == 2   ? test_qgrams(qgrams, text, word_count, bitmap, 2)
                   : qgrams->step == 4 ? test_qgrams(qgrams, text, word_count, bitmap, 4)
                                       : test_qgrams(qgrams, text, word_count, bitmap, 8);
    if (count == 0)
        return 0;
    if (count > MAX_POSITIONS_PER_WORD * word_count)
        return SIZE_MAX;
    return list_filter_members(matcher, block, first, bitmap, word_count, scratch->positions);
}
