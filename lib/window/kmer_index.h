/* Finds any K consecutive bases of DNA sequences, on either strand and in either case. U equals T.
 * A window with any other byte, such as N, matches nothing. The index takes 8.3 bytes a base, or
 * 12.3 if sequences share K-mers. */
#ifndef RIDDLE_WINDOW_KMER_INDEX_H
#define RIDDLE_WINDOW_KMER_INDEX_H

#include "window/window_table.h"

typedef struct {
    window_table table;
    riddle_region bases; /* two bits each, 32 in a word, the first in the lowest bits */
    uint64_t hash_keys[2 + MAX_WINDOW_WIDTH / 32];
} kmer_index;

/* `k` is from 1 to MAX_WINDOW_WIDTH, and `seed` selects the hash. The index keeps no pointer to
 * `sequences`. Destroy it even if this fails. */
riddle_status riddle_kmer_index_build(kmer_index *index, const riddle_bytes *sequences,
                                      size_t sequence_count, size_t k, uint64_t seed);
void riddle_kmer_index_destroy(kmer_index *index);

/* Sets `found->matches`. */
riddle_status riddle_kmer_index_scan(const kmer_index *index, window_scan_options options,
                                     riddle_bytes text, window_matches *found);

#endif
