/* Vector passes over data that has NULs. */
#include "base/simd.h"
#include "search/utf16_strings.h"

enum { SEED_SIZE = 6, SKIPPED_SIZE = 256 };

/* Whether `text` has a NUL in its first SKIPPED_SIZE bytes, and another two bytes after it. */
ALWAYS_INLINE bool has_nul_pair(const uint8_t *text) {
    simd_bytes zeros = simd_load(text) | simd_load(text + 2);
    for (size_t offset = SIMD_WIDTH; offset < SKIPPED_SIZE; offset += SIMD_WIDTH)
        zeros = simd_merge_zeros(zeros, simd_load(text + offset) | simd_load(text + offset + 2));
    return simd_has_zero(zeros);
}

size_t KERNEL(riddle_find_utf16)(const uint8_t *text, size_t size, size_t offset) {
    /* Row n has bit h set if the byte 0xhn is a member: tab, and space to '~'. */
    static const byte_set printable = {.rows = {0xfc, 0xfc, 0xfc, 0xfc, 0xfc, 0xfc, 0xfc, 0xfc,
                                                0xfc, 0xfd, 0xfc, 0xfc, 0xfc, 0xfc, 0xfc, 0x7c}};
    simd_set members = simd_set_load(&printable);
    /* Groups overlap, so that each seed lies within one of them. */
    for (size_t tested_end = 0; offset + 64 <= size; offset += 64 - SEED_SIZE + 1) {
        /* A seed at offset i has NULs at i + 1 and i + 3. Compressed data has few such pairs. */
        if (offset >= tested_end) {
            while (offset + 2 * (size_t)SKIPPED_SIZE <= size && !has_nul_pair(text + offset + 1))
                offset += SKIPPED_SIZE;
            tested_end = offset + 2 * (size_t)SKIPPED_SIZE;
        }
        uint64_t nuls = simd_find_byte(text + offset, '\0'), units = nuls >> 1 & ~nuls;
        if (!(units & units >> 2 & units >> 4))
            continue;
        units &= simd_find_members(text + offset, &members);
        uint64_t seeds = units & units >> 2 & units >> 4;
        if (seeds)
            return offset + count_trailing_zeros(seeds);
    }
    for (; offset + SEED_SIZE <= size; offset++) {
        size_t length = 0;
        while (length < SEED_SIZE && is_printable_ascii(text[offset + length]) &&
               text[offset + length + 1] == '\0')
            length += 2;
        if (length == SEED_SIZE)
            return offset;
    }
    return size;
}

void KERNEL(riddle_replace_nuls)(uint8_t *restrict copy, const uint8_t *restrict text,
                                 size_t size) {
    for (size_t i = 0; i < size; i++)
        copy[i] = text[i] ? text[i] : '\n';
}
