/* The passes of riddle_split_words that touch every byte and every word. */
#include "base/simd.h"
#include "window/words.h"

void KERNEL(riddle_classify_ascii)(const uint8_t *text, size_t group_count, word_bitmaps *bitmaps) {
    byte_set alphanumerics = {};
    for (const char *byte = "0123456789abcdefghijklmnopqrstuvwxyz"; *byte; byte++)
        byte_set_add(&alphanumerics, (uint8_t)*byte);
    simd_set members = simd_set_load(&alphanumerics);
    for (size_t group = 0; group < group_count; group++, text += 64) {
        simd_bytes parts[SIMD_PARTS];
        simd_load_group(parts, text);
        bitmaps[group] = (word_bitmaps){.in_word = simd_find_members(text, &members),
                                        .non_ascii = simd_high_bits(parts)};
    }
}

size_t KERNEL(riddle_find_word_starts)(word_bitmaps *bitmaps, size_t group_count,
                                       uint32_t *starts) {
    size_t count = 0;
    uint64_t carry = 0;
    for (size_t group = 0; group < group_count; group++) {
        uint64_t in_word = bitmaps[group].in_word, after_word = in_word << 1 | carry;
        uint64_t bits = in_word & (~after_word | bitmaps[group].splits);
        bitmaps[group].ends = after_word & (~in_word | bitmaps[group].splits);
        carry = in_word >> 63;
        uint32_t *next = starts + count;
        count += popcount(bits);
        /* Eight offsets are written whether or not they exist, so the loop's exit is predictable.
         */
        for (; bits; next += 8)
            for (size_t i = 0; i < 8; i++, bits &= bits - 1)
                ((volatile uint32_t *)next)[i] =
                    (uint32_t)(64 * group + (size_t)__builtin_ctzg(bits, 64));
    }
    return count;
}
