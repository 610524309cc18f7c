#include "match/sample.h"

#include <stdlib.h>

#include "base/random.h"
#include "match/entry_hash.h"
#include "match/plan.h"

enum { MIN_SAMPLE = 512 };

/* Counts one occurrence of `hash`, and returns the number of earlier ones. */
static size_t count_hash(entry_sample *sample, uint32_t hash) {
    size_t slot = hash & sample->counter_mask;
    while (sample->counters[slot].count && sample->counters[slot].hash != hash)
        slot = (slot + 1) & sample->counter_mask;
    sample->counters[slot].hash = hash;
    return sample->counters[slot].count++;
}

/* A sample of 8 sqrt(n) entries has 32n pairs, enough to measure a collision rate well below
 * 1/n. */
static size_t get_sample_size(size_t population) {
    size_t size = MIN_SAMPLE;
    while (size * size < 64 * population)
        size += size / 8;
    return min_size(size, population);
}

/* Draws in a loop of its own, so that the cache misses overlap. The seed is fixed, so that a list
 * always gets the same plan. */
static void draw_entries(entry_sample *sample, const riddle_entries *entries, size_t min_length,
                         size_t count, bool is_complete) {
    uint64_t state = 1;
    for (uint64_t lookahead = state, i = 0; i < count && !is_complete; i++)
        __builtin_prefetch(
            entry_span(entries, reduce_hash64(next_random(&lookahead), entries->count)));
    for (size_t drawn = 0, next = 0; drawn < count;) {
        size_t index = is_complete ? next++ : reduce_hash64(next_random(&state), entries->count);
        entry_view entry = get_entry_view(entries, index);
        if (entry.size < min_length)
            continue;
        __builtin_prefetch(entry.end - entry.size);
        __builtin_prefetch(entry.end - 1);
        sample->entries[drawn++] = entry;
    }
}

riddle_status riddle_sample_new(entry_sample *sample, const riddle_entries *entries,
                                size_t min_length, size_t population) {
    size_t sample_size = get_sample_size(population),
           slots = round_up_to_power_of_two(2 * sample_size);
    *sample = (entry_sample){.entries = malloc(sample_size * sizeof *sample->entries),
                             .population = population,
                             .counters = calloc(slots, sizeof *sample->counters),
                             .counter_mask = slots - 1};
    if (!sample->entries || !sample->counters) {
        riddle_sample_free(sample);
        return RIDDLE_ERROR_MEMORY;
    }
    uint64_t state = 0;
    for (size_t i = 0; i < COUNT_OF(sample->nh_key); i++)
        sample->nh_key[i] = next_random(&state);

    bool is_complete = sample_size == population;
    draw_entries(sample, entries, min_length, sample_size, is_complete);
    /* Duplicates would be counted as collisions. A complete list keeps them, so that round-robin
     * buckets line up. */
    sample->count = is_complete ? sample_size : 0;
    for (size_t i = 0; i < sample_size && !is_complete; i++) {
        entry_view entry = sample->entries[i];
        uint32_t hash =
            hash_bytes_before(sample->nh_key, entry.end, min_size(entry.size, MAX_WINDOW));
        if (count_hash(sample, hash + (uint32_t)entry.size) == 0)
            sample->entries[sample->count++] = entry;
    }
    return RIDDLE_OK;
}

void riddle_sample_free(entry_sample *sample) {
    free(sample->entries);
    free(sample->counters);
    *sample = (entry_sample){};
}

suffix_statistics riddle_measure_suffixes(entry_sample *sample, size_t width) {
    enum { MIN_FREQUENT_COUNT = 4 };
    memset(sample->counters, 0, (sample->counter_mask + 1) * sizeof *sample->counters);
    size_t count = 0, frequent_count = 0, pair_count = 0, rare_pair_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (sample->entries[i].size < width)
            continue;
        count++;
        size_t earlier_count =
            count_hash(sample, hash_bytes_before(sample->nh_key, sample->entries[i].end, width));
        pair_count += earlier_count;
        if (earlier_count + 1 < MIN_FREQUENT_COUNT) {
            rare_pair_count += earlier_count;
        } else if (earlier_count + 1 == MIN_FREQUENT_COUNT) {
            rare_pair_count -= earlier_count * (earlier_count - 1) / 2;
            frequent_count += MIN_FREQUENT_COUNT;
        } else {
            frequent_count++;
        }
    }
    if (count < 2)
        return (suffix_statistics){};
    double all_pairs = (double)count * (double)(count - 1) / 2;
    return (suffix_statistics){(double)frequent_count / (double)sample->count,
                               (double)(pair_count - rare_pair_count) / all_pairs,
                               (double)rare_pair_count / all_pairs};
}
