/* Splits text into case-folded words: runs of letters and digits of any script. Each Chinese or
 * Japanese character is a word of its own, and every other character separates words. */
#ifndef RIDDLE_WINDOW_WORDS_H
#define RIDDLE_WINDOW_WORDS_H

#include "base/array.h"
#include "text/fold.h"

/* Immutable once initialized, and must not move. */
typedef struct {
    riddle_charset charset;
    riddle_case_folder case_folder;
    uint8_t classes[0x10000]; /* of the Basic Multilingual Plane */
} word_splitter;

riddle_status riddle_word_splitter_init(word_splitter *splitter);
void riddle_word_splitter_destroy(word_splitter *splitter);

/* The words of one text. Zero-initialize it; its memory is reused. */
typedef struct {
    riddle_array folded; /* the text, followed by zeros up to a multiple of 64 and 64 more */
    riddle_array shift_storage;
    fold_shifts shifts;
    riddle_array bitmaps; /* of word_bitmaps, for each 64 bytes of `folded` */
    riddle_array starts;  /* of uint32_t: each word's offset in `folded` */
    size_t count;
} word_list;

/* Bit i describes byte i of a 64-byte group. */
typedef struct {
    uint64_t in_word;
    uint64_t non_ascii;
    uint64_t splits; /* a word boundary precedes the byte, even between two letters */
    uint64_t ends;   /* a word ends before the byte */
} word_bitmaps;

/* `text` must be under 4 GiB. Returns false without memory. */
bool riddle_split_words(const word_splitter *splitter, riddle_bytes text, word_list *words);
void riddle_word_list_destroy(word_list *words);

/* Eight bytes can be loaded at the result's start. */
ALWAYS_INLINE riddle_bytes get_word(const word_list *words, size_t index) {
    size_t start = ARRAY_ITEMS(&words->starts, uint32_t)[index], group = start / 64;
    const word_bitmaps *bitmaps = ARRAY_ITEMS(&words->bitmaps, word_bitmaps);
    uint64_t ends = bitmaps[group].ends & ~UINT64_C(1) << start % 64;
    while (!ends)
        ends = bitmaps[++group].ends;
    return (riddle_bytes){array_data(&words->folded) + start,
                          64 * group + count_trailing_zeros(ends) - start};
}

/* Sets `in_word` for ASCII, and `non_ascii`. */
typedef void classify_ascii_fn(const uint8_t *text, size_t group_count, word_bitmaps *bitmaps);
DECLARE_KERNELS(classify_ascii_fn, riddle_classify_ascii);

/* Sets `ends`, and returns the number of `starts`, which needs eight spare elements. */
typedef size_t find_word_starts_fn(word_bitmaps *bitmaps, size_t group_count, uint32_t *starts);
DECLARE_KERNELS(find_word_starts_fn, riddle_find_word_starts);

#endif
