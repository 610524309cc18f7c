/* A small Bloom filter of 64-bit keys, with all bits of a key in one word: the storage of the URL
 * and e-mail prefilters. */
#ifndef RIDDLE_LIST_INDEX_KEY_BITMAP_H
#define RIDDLE_LIST_INDEX_KEY_BITMAP_H

#include "list/section.h"

/* Increment it whenever a saved prefilter's keys or layout change. */
enum { PREFILTER_VERSION = 1 };

typedef struct {
    uint64_t *words; /* in a section of the index; nullptr if the bitmap was not built */
    unsigned shift;
} key_bitmap;

static inline size_t count_key_words(size_t key_count) {
    return round_up_to_power_of_two(max_size(key_count / 4, 2048));
}

static inline key_bitmap make_key_bitmap(uint64_t *words, size_t word_count) {
    return (key_bitmap){words, 64 - floor_log2(word_count)};
}

/* Returns the words of a prefilter's section, or nullptr without memory. Unless the section already
 * has `word_count` of them, as in a compiled file, they are new and zero. */
static inline uint64_t *reserve_words(list_section *section, size_t word_count, bool *is_filled) {
    if ((*is_filled = section->size == word_count * sizeof(uint64_t)))
        return section->data;
    free_section(section);
    return extend_section(section, word_count * sizeof(uint64_t));
}

/* Combines `bytes` with the key so far. */
ALWAYS_INLINE uint64_t mix_key(uint64_t key, uint64_t bytes) {
    riddle_u128 product = (riddle_u128)(key ^ bytes) * UINT64_C(0xd6e8feb86659fd93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t *get_key_word(const key_bitmap *bitmap, uint64_t key) {
    return bitmap->words + (key >> bitmap->shift);
}

ALWAYS_INLINE uint64_t get_key_bits(uint64_t key) {
    return UINT64_C(1) << (key & 63) | UINT64_C(1) << (key >> 6 & 63) |
           UINT64_C(1) << (key >> 12 & 63);
}

ALWAYS_INLINE void key_bitmap_add(key_bitmap *bitmap, uint64_t key) {
    *get_key_word(bitmap, key) |= get_key_bits(key);
}

ALWAYS_INLINE bool key_bitmap_has(const key_bitmap *bitmap, uint64_t key) {
    return !(get_key_bits(key) & ~*get_key_word(bitmap, key));
}

/* The last `size` bytes before `end`, or the last eight. Loads eight bytes whatever `size` is. */
ALWAYS_INLINE uint64_t load_last_bytes(const uint8_t *end, size_t size) {
    unsigned half_shift = 4 * (unsigned)saturating_sub(8, size);
    return load_u64(end - 8) >> half_shift >> half_shift;
}

/* As load_last_bytes. Setting bit 5 folds the case of letters. */
ALWAYS_INLINE uint64_t load_last_bytes_folded(const uint8_t *end, size_t size) {
    return load_last_bytes(end, size) | UINT64_C(0x2020202020202020);
}

#endif
