/* Runs the q-gram prefilter of qgram_prefilter.h. */
#include "match/prefilter_steps.h"
#include "match/qgram_slots.h"

/* Assembles the bitmap word of the positions that pass. Combining the look-ups in memory, a byte at
 * a time, takes fewer instructions than shifting each into a register. */
ALWAYS_INLINE void read_slots(volatile uint8_t passed[8], const word_slots *slots,
                              const uint8_t *table, size_t step) {
#pragma GCC unroll 8
    for (size_t byte = 0; byte < 8; byte++) {
        unsigned bits = 0;
        for (size_t bit = 0; bit < 8; bit += step) {
            size_t position = 8 * byte + bit;
            bits += (unsigned)table[GET_SLOT(slots, position)] << bit;
        }
        passed[byte] = (uint8_t)bits;
    }
}

ALWAYS_INLINE void test_words(prefilter_pass *pass, const uint16_t *words, size_t word_count,
                              size_t step) {
    const qgram_prefilter filter = pass->scan->matcher->qgram_prefilter;
    const uint8_t *qgrams = pass->scan->block + 1 - filter.width;
    uint64_t *bitmap = pass->bitmap;
    word_slots slots[32];
    size_t count = 0;
    for (size_t first = 0; first < word_count; first += COUNT_OF(slots)) {
        size_t batch_size = min_size(word_count - first, COUNT_OF(slots));
        for (size_t i = 0; i < batch_size; i++)
            find_slots(&slots[i], &filter, qgrams + 64 * (size_t)words[first + i], step);
        uint8_t passed[COUNT_OF(slots)][8];
        for (size_t i = 0; i < batch_size; i++) {
            __builtin_prefetch(qgrams + 64 * (size_t)words[first + i] +
                               2 * (size_t)PREFETCH_DISTANCE);
            read_slots(passed[i], &slots[i], filter.table.data, step);
        }
        for (size_t i = 0; i < batch_size; i++)
            count += popcount(bitmap[words[first + i]] &= load_u64(passed[i]));
    }
    pass->position_count = count;
    pass->cost += pass->word_count + word_count * (6 + 72 / step);
}

void KERNEL(riddle_test_qgrams)(prefilter_pass *pass) {
    /* A short text is not worth listing the nonzero words of. */
    static const uint16_t first_words[] = {0, 1, 2, 3};
    uint16_t nonzero_words[BLOCK_WORDS + SIMD_LIST_SLACK];
    bool is_short = pass->word_count <= COUNT_OF(first_words);
    const uint16_t *words = is_short ? first_words : nonzero_words;
    size_t word_count =
        is_short ? pass->word_count
                 : simd_list_nonzero_words(nonzero_words, pass->bitmap, pass->word_count);
    switch (pass->scan->matcher->qgram_prefilter.step) {
        // clang-format off
    case 2: test_words(pass, words, word_count, 2); break;
    case 4: test_words(pass, words, word_count, 4); break;
    default: test_words(pass, words, word_count, 8); break;
        // clang-format on
    }
}
