/* A random sample of a list, from which the planner estimates how much the entries have in
 * common. */
#ifndef RIDDLE_MATCH_SAMPLE_H
#define RIDDLE_MATCH_SAMPLE_H

#include "base/bits.h"
#include "match/entries.h"

typedef struct {
    uint32_t hash, count;
} hash_counter;

typedef struct {
    entry_view *entries; /* the whole population in list order, or else distinct entries */
    size_t count;
    size_t population; /* the number of entries that the sample represents */
    hash_counter *counters;
    size_t counter_mask;
    uint64_t nh_key[36];
} entry_sample;

/* Samples the `population` entries (at least one) that have at least `min_length` bytes. */
riddle_status riddle_sample_new(entry_sample *sample, const riddle_entries *entries,
                                size_t min_length, size_t population);
void riddle_sample_free(entry_sample *sample);

/* How often the entries of at least some width share their last bytes of that width. The few
 * frequent suffixes (".blogspot.com") are counted apart from the rare ones. */
typedef struct {
    double frequent_share; /* the fraction of all entries that have a frequent suffix */
    /* The probabilities that two entries have the same frequent, or the same rare suffix. */
    double frequent_pair_rate, rare_pair_rate;
} suffix_statistics;

suffix_statistics riddle_measure_suffixes(entry_sample *sample, size_t width);

/* Returns the number of bits that one symbol of `alphabet` can encode. */
static inline size_t get_bits_per_symbol(const byte_set *alphabet) {
    size_t symbol_count = alphabet->has_non_ascii ? 64 : 0;
    for (size_t row = 0; row < COUNT_OF(alphabet->rows); row++)
        symbol_count += popcount(alphabet->rows[row]);
    return floor_log2(max_size(symbol_count, 2));
}

#endif
