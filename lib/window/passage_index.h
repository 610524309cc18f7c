/* Finds any N consecutive words of passages, whatever their case, punctuation and white space.
 * words.h defines a word. */
#ifndef RIDDLE_WINDOW_PASSAGE_INDEX_H
#define RIDDLE_WINDOW_PASSAGE_INDEX_H

#include "riddle/hash.h"
#include "window/window_table.h"
#include "window/words.h"

/* It must not move once it is built. */
typedef struct {
    window_table table;
    riddle_array letters;     /* the passages' folded words, without separators */
    riddle_array word_starts; /* of uint32_t: each word's offset in `letters`, then the end */
    riddle_hash_key word_key;
    uint64_t seed_key, base, base_power; /* base_power is base^(N - 1), modulo 2^61 - 1 */
    word_splitter splitter;
} passage_index;

/* `n` is from 1 to MAX_WINDOW_WIDTH, and `seed` selects the hash. The index keeps no pointer to
 * `passages`. Destroy it even if this fails. */
riddle_status riddle_passage_index_build(passage_index *index, const riddle_bytes *passages,
                                         size_t passage_count, size_t n, uint64_t seed);
void riddle_passage_index_destroy(passage_index *index);

/* Sets `found->matches`, with offsets in the original `text`. `words` is working memory. */
riddle_status riddle_passage_index_scan(const passage_index *index, window_scan_options options,
                                        riddle_bytes text, word_list *words, window_matches *found);

#endif
