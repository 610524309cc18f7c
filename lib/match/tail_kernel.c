/* Runs the prefilter of tail_table.h. */
#include "match/prefilter_steps.h"

/* Lists the marks in `word_count` words of `text`. Returns their count. */
static size_t list_marks(prefilter_pass *pass, const uint8_t *text, size_t word_count,
                         uint16_t *marks) {
    simd_bytes separator = simd_splat((uint8_t)pass->scan->matcher->tails.separator);
    simd_bytes letter_bit = simd_splat(LETTER_BIT);
    uint64_t *bitmap = pass->scan->scratch->work[0];
    simd_bytes zeros = simd_splat(1);
    size_t count = 0;
    for (size_t word = 0; word < word_count; word++, text += 64) {
        __builtin_prefetch(text + PREFETCH_DISTANCE);
        zeros = simd_collect_zeros(zeros, text);
        simd_bytes parts[SIMD_PARTS];
        for (size_t part = 0; part < SIMD_PARTS; part++) {
            const uint8_t *bytes = text + part * SIMD_WIDTH;
            parts[part] = simd_add_differences(simd_and(~simd_load(bytes + 1), letter_bit),
                                               simd_load(bytes), separator);
        }
        bitmap[word] = simd_equal_bits(parts, 0);
        count += popcount(bitmap[word]);
    }
    finish_text_pass(pass, !simd_has_zero(zeros));
    return simd_list_all_bits(marks, bitmap, word_count, count);
}

void KERNEL(riddle_list_tail_ends)(prefilter_pass *pass) {
    const scan_state *scan = pass->scan;
    const tail_table *table = &scan->matcher->tails;
    size_t max_tail_size = table->max_tail_size % MAX_WINDOW; /* a stored value may be corrupt */
    size_t before = round_up(min_size(max_tail_size, scan->block_start), 64);
    const uint8_t *text = scan->block - before;
    uint16_t *marks = scan->scratch->probe_positions;
    size_t mark_count = list_marks(pass, text, div_round_up(before + pass->size, 64), marks);
    size_t last = before + pass->size - 1, first_mark = 0;
    while (mark_count > 0 && marks[mark_count - 1] >= last)
        mark_count--;
    marks[mark_count] = (uint16_t)last;
    while (first_mark < mark_count && marks[first_mark + 1] < before)
        first_mark++;

    /* A tail ends at the next mark or earlier, so the positions ascend. */
    uint16_t *positions = scan->scratch->positions, *end = positions;
    const uint8_t *prefetched = reserve_prefetches(scan, mark_count / 2);
    for (size_t i = first_mark; i < mark_count; i++) {
        __builtin_prefetch(prefetched + i * CACHE_LINE / 2);
        size_t start = marks[i] + 1U, max_length = marks[i + 1] + 1U - start;
        uint32_t indices = get_pair_indices((uint32_t)load_u64(text + start));
        uint32_t sizes = table->sizes[0][(uint16_t)indices] & table->sizes[1][indices >> 16] &
                         ((1U << min_size(max_length, LONG_TAIL_SIZE)) - 1);
        if (__builtin_expect(sizes <= UINT8_MAX && start >= before, 1)) {
            end = simd_list_byte(end, (uint8_t)sizes,
                                 (position_vector){} + (uint16_t)(start - before));
            continue;
        }
        pass->cost += 50;
        bool is_long = sizes >> (LONG_TAIL_SIZE - 1);
        size_t stop = start + (is_long ? min_size(max_length, max_tail_size) : LONG_TAIL_SIZE);
        for (size_t position = max_size(start, before); position < stop; position++) {
            *end = (uint16_t)(position - before);
            end += sizes >> min_size(position - start, LONG_TAIL_SIZE - 1) & 1;
        }
    }
    set_position_list(pass, (size_t)(end - positions));
    pass->cost += (READ_COST + 2) * pass->word_count + 7 * mark_count + (mark_count ? 60 : 0);
}
