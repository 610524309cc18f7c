/* Exports and imports a matcher's index. On import, the plan is recomputed from the entries and
 * only compared with the stored plan. A corrupt plan is therefore never followed, and an index from
 * another planner is rebuilt. The prefilters are imported after a check of their bounds. */
#include "match/matcher.h"

enum { HEADER_SIZE = offsetof(riddle_matcher, key) };

size_t riddle_matcher_arrays_size(const riddle_matcher *matcher) {
    return get_bucket_count(&matcher->plan) * sizeof(table_bucket) +
           matcher->plan.filter_words * sizeof *matcher->filters + matcher->entries->count;
}

void riddle_matcher_lay_out(riddle_matcher *matcher, void *arrays) {
    matcher->buckets = arrays;
    matcher->filters = (uint32_t *)(matcher->buckets + get_bucket_count(&matcher->plan));
    matcher->locations = (uint8_t *)(matcher->filters + matcher->plan.filter_words);
}

/* Locations identify only duplicates and trie entries, so a list with neither is stored without
 * them. */
static bool needs_locations(const riddle_matcher *matcher) {
    return matcher->locations &&
           (matcher->has_trie ||
            memchr(matcher->locations, LOCATION_DUPLICATE, matcher->entries->count));
}

static size_t get_size_without_locations(const riddle_matcher *matcher) {
    return riddle_matcher_arrays_size(matcher) - matcher->entries->count;
}

/* The trie is rebuilt on import, since a stored trie would need validation. */
stored_index riddle_matcher_export_index(const riddle_matcher *matcher) {
    if (!matcher->buckets)
        return (stored_index){};
    size_t size = needs_locations(matcher) ? riddle_matcher_arrays_size(matcher)
                                           : get_size_without_locations(matcher);
    return (stored_index){{matcher, HEADER_SIZE}, {matcher->buckets, size}};
}

static bool is_table_valid(const match_plan *plan, const table_bucket *buckets, size_t entries) {
    bool is_valid = true;
    for (size_t shard = 0; shard < (size_t)1 << plan->shard_bits; shard++) {
        uint32_t largest = 0;
        bool has_free_slot = false;
        for (size_t i = 0; i < plan->buckets_in_shard; i++, buckets++) {
            for (size_t slot = 0; slot < BUCKET_SLOTS; slot++) {
                uint32_t entry = buckets->values[slot] & -(buckets->tags[slot] & SLOT_HAS_ENTRY);
                largest = entry > largest ? entry : largest;
            }
            has_free_slot |= buckets->tags[BUCKET_SLOTS - 1] == SLOT_EMPTY;
        }
        is_valid &= has_free_slot && largest < entries;
    }
    return is_valid;
}

static bool are_prefilters_valid(const prefilter *prefilters) {
    bool is_valid =
        prefilters[PREFILTER_ALL].min_length &&
        !prefilters[PREFILTER_MAIN].min_length == !prefilters[PREFILTER_OUTLIERS].min_length;
    for (size_t kind = 0; kind < PREFILTER_COUNT; kind++)
        is_valid &= riddle_is_prefilter_valid(&prefilters[kind]);
    return is_valid;
}

bool riddle_matcher_import_index(riddle_matcher *matcher, stored_index stored) {
    if (stored.plan.size != HEADER_SIZE)
        return false;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): riddle_plan clears the padding
    if (memcmp(&matcher->plan, stored.plan.data, sizeof(match_plan)) != 0)
        return false;
    const uint8_t *header = stored.plan.data;
    bool has_trie = load_u64(header + offsetof(riddle_matcher, has_trie));
    bool has_locations = stored.arrays.size == riddle_matcher_arrays_size(matcher);
    if (!has_locations && (has_trie || stored.arrays.size != get_size_without_locations(matcher)))
        return false;
    if (!are_prefilters_valid((const prefilter *)(header + offsetof(riddle_matcher, prefilters))) ||
        !is_table_valid(&matcher->plan, stored.arrays.data, matcher->entries->count))
        return false;
    memcpy(matcher, header, HEADER_SIZE);
    riddle_matcher_lay_out(matcher, (void *)stored.arrays.data);
    if (!has_locations)
        matcher->locations = nullptr;
    return true;
}
