#include "match/prefilter.h"

#include <assert.h>

enum {
    /* Building checks each entry against each anchor, so a longer list gets only the best one. */
    MAX_ENTRIES_FOR_ALL_ANCHORS = 1 << 17,
    MAX_ANCHOR_SAMPLE = 256,
};

/* An anchor must be expected to reject at least 15% of the positions. */
static constexpr float MAX_ANCHOR_PASS_RATE = 0.85F;

static byte_set collect_alphabet(const entry_view *entries, size_t count) {
    bool is_member[256] = {};
    for (size_t i = 0; i < count; i++)
        for (const uint8_t *byte = entries[i].end - entries[i].size; byte < entries[i].end; byte++)
            is_member[*byte] = true;
    byte_set alphabet = {};
    for (size_t byte = 0; byte < 256; byte++)
        if (is_member[byte])
            byte_set_add(&alphabet, (uint8_t)byte);
    return alphabet;
}

/* Returns the sample's alphabet if it is much more selective than the list's, as when a list of
 * digests has a header line. Otherwise it is not worth checking every entry against. */
static byte_set choose_alphabet(const entry_sample *sample, const byte_set *list_alphabet,
                                const byte_model *background) {
    enum { MAX_SAMPLED_BYTES = 1 << 15 };
    size_t count = 0;
    for (size_t total_size = 0; count < sample->count && total_size < MAX_SAMPLED_BYTES; count++)
        total_size += sample->entries[count].size;
    byte_set alphabet = collect_alphabet(sample->entries, count);
    bool is_selective = riddle_get_set_frequency(background, &alphabet) <
                        0.8F * riddle_get_set_frequency(background, list_alphabet);
    return is_selective ? alphabet : *list_alphabet;
}

/* The members of an anchor set in the first bytes of each sampled entry, as bit masks. */
typedef struct {
    const entry_view *entries;
    size_t count, max_outliers;
    uint64_t masks[MAX_ANCHOR_SAMPLE];
} anchor_sample;

static void find_anchor_masks(anchor_sample *sample, const byte_set *bytes) {
    bool is_member[256];
    for (size_t byte = 0; byte < 256; byte++)
        is_member[byte] = byte_set_has(bytes, (uint8_t)byte);
    for (size_t i = 0; i < sample->count; i++) {
        const uint8_t *start = sample->entries[i].end - sample->entries[i].size;
        uint64_t mask = 0;
        for (size_t offset = min_size(sample->entries[i].size, MAX_ANCHOR_OFFSET); offset > 0;)
            mask = 2 * mask + is_member[start[--offset]];
        sample->masks[i] = mask;
    }
}

/* Returns the largest number of occurrences that all sampled entries but the outliers have. */
static uint32_t choose_occurrences(const anchor_sample *sample) {
    size_t entry_counts[MAX_ANCHOR_OCCURRENCES + 1] = {};
    for (size_t i = 0; i < sample->count; i++)
        entry_counts[min_size(popcount(sample->masks[i]), MAX_ANCHOR_OCCURRENCES)]++;
    uint32_t occurrences = 0;
    for (size_t outlier_count = entry_counts[0];
         occurrences < MAX_ANCHOR_OCCURRENCES && outlier_count <= sample->max_outliers;)
        outlier_count += entry_counts[++occurrences];
    return occurrences;
}

/* Estimates which fraction of the positions in a near miss the anchor passes, among those that are
 * at least `min_length` bytes into it. */
static float estimate_near_miss_rate(const anchor_sample *sample, size_t occurrences,
                                     size_t min_length) {
    size_t offsets[MAX_ANCHOR_SAMPLE], distance = MAX_ANCHOR_DISTANCE, passed = 0, total = 0;
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t mask = sample->masks[i];
        for (size_t skipped = 1; skipped < occurrences; skipped++)
            mask &= mask - 1;
        offsets[i] = mask ? count_trailing_zeros(mask) : 0;
        distance = min_size(distance, sample->entries[i].size - 1 - offsets[i]);
    }
    for (size_t i = 0; i < sample->count; i++) {
        total += sample->entries[i].size + 1 - min_length;
        passed += sample->entries[i].size - max_size(offsets[i] + distance, min_length - 1);
    }
    return (float)passed / (float)total;
}

typedef struct {
    prefilter *filter;
    const byte_model *background;
    anchor_sample sample;
    size_t max_anchors;
    float pass_rates[MAX_ANCHORS]; /* of filter->anchors, ascending */
} anchor_planner;

/* Adds an anchor for `bytes` if it is among the most selective so far. */
static void consider_anchor(anchor_planner *planner, const byte_set *bytes, uint32_t byte) {
    prefilter *filter = planner->filter;
    find_anchor_masks(&planner->sample, bytes);
    uint32_t occurrences = choose_occurrences(&planner->sample);
    if (occurrences == 0)
        return;
    float background_rate = riddle_get_set_frequency(planner->background, bytes) /
                            riddle_get_set_frequency(planner->background, &filter->alphabet) *
                            (float)filter->min_length / (float)occurrences;
    float rate = 0.5F * (background_rate < 1 ? background_rate : 1) +
                 0.5F * estimate_near_miss_rate(&planner->sample, occurrences, filter->min_length);
    size_t index = filter->anchor_count;
    while (index > 0 && rate < planner->pass_rates[index - 1])
        index--;
    if (rate > MAX_ANCHOR_PASS_RATE || index == planner->max_anchors)
        return;
    filter->anchor_count += filter->anchor_count < planner->max_anchors;
    size_t moved = filter->anchor_count - 1 - index;
    memmove(filter->anchors + index + 1, filter->anchors + index, moved * sizeof(anchor));
    memmove(planner->pass_rates + index + 1, planner->pass_rates + index, moved * sizeof(float));
    planner->pass_rates[index] = rate;
    filter->anchors[index].occurrences = occurrences;
    filter->anchors[index].byte = byte;
    filter->anchors[index].bytes = *bytes;
}

static void consider_range(anchor_planner *planner, uint8_t first, uint8_t last, bool non_ascii) {
    byte_set bytes = {.has_non_ascii = non_ascii};
    bool is_in_alphabet = false;
    for (uint8_t byte = first; byte <= last; byte++) {
        byte_set_add(&bytes, byte);
        is_in_alphabet |= byte_set_has(&planner->filter->alphabet, byte);
    }
    if (is_in_alphabet)
        consider_anchor(planner, &bytes, NO_BYTE);
}

/* The candidates are the capital letters, the digits, and each byte that nearly all of the first
 * few sampled entries contain. */
static void plan_anchors(prefilter *filter, const entry_sample *sample,
                         const byte_model *background) {
    enum { SCREENED_ENTRIES = 32, MAX_SCREENED_OUTLIERS = 2 };
    static_assert((size_t)SCREENED_ENTRIES <= FEW_ENTRIES);
    size_t count = min_size(sample->count, MAX_ANCHOR_SAMPLE);
    anchor_planner planner = {
        .filter = filter,
        .background = background,
        .sample = {.entries = sample->entries,
                   .count = count,
                   .max_outliers = min_size(count / 32, 32 * count / sample->population)},
        .max_anchors = sample->population <= MAX_ENTRIES_FOR_ALL_ANCHORS ? MAX_ANCHORS : 1};
    uint32_t entries_with_byte[256] = {};
    for (size_t i = 0; i < min_size(count, SCREENED_ENTRIES); i++) {
        entry_view entry = sample->entries[i];
        for (size_t offset = 0; offset < min_size(entry.size, MAX_ANCHOR_OFFSET); offset++)
            entries_with_byte[*(entry.end - entry.size + offset)] |= UINT32_C(1) << i;
    }
    for (uint8_t byte = 0; byte < 128; byte++) {
        if (popcount(entries_with_byte[byte]) + MAX_SCREENED_OUTLIERS < SCREENED_ENTRIES)
            continue;
        byte_set bytes = {};
        byte_set_add(&bytes, byte);
        consider_anchor(&planner, &bytes, byte);
    }
    consider_range(&planner, 'A', 'Z', filter->alphabet.has_non_ascii);
    consider_range(&planner, '0', '9', false);
}

/* Returns whether long enough runs of the alphabet are rare in other text, and a near miss has few
 * positions beyond that length. */
static bool is_run_test_sufficient(const prefilter *main, const entry_sample *sample,
                                   const byte_model *background) {
    size_t total_size = 0;
    for (size_t i = 0; i < sample->count; i++)
        total_size += sample->entries[i].size;
    return main->min_length >= 24 && total_size < (main->min_length + 3) * sample->count &&
           riddle_get_set_frequency(background, &main->alphabet) < 0.5F;
}

void riddle_plan_prefilter(prefilter *main, const entry_sample *sample, size_t min_length,
                           const byte_set *list_alphabet) {
    memset(main, 0, sizeof *main); /* clears the padding too, since prefilters are stored */
    byte_model background = riddle_make_background_model();
    main->min_length = (uint32_t)min_length;
    main->alphabet = choose_alphabet(sample, list_alphabet, &background);
    /* Checking a long list against a condition takes about as long as scanning 20 MB. */
    bool is_long = sample->population > MAX_ENTRIES_FOR_ALL_ANCHORS;
    if (is_long && is_run_test_sufficient(main, sample, &background))
        return;
    float pass_rate = riddle_plan_teddy(&main->teddy, sample->entries, sample->count,
                                        sample->population, &main->alphabet);
    if (sample->population > FEW_ENTRIES && (!is_long || pass_rate > 0.005F))
        plan_anchors(main, sample, &background);
}

void riddle_init_summary(entry_summary *summary) {
    summary->teddy = (teddy_bytes){};
    for (size_t i = 0; i < MAX_ANCHORS; i++) {
        summary->occurrences[i] = MAX_ANCHOR_OCCURRENCES;
        summary->distances[i] = MAX_ANCHOR_DISTANCE;
    }
}

void riddle_merge_summary(entry_summary *summary, const entry_summary *other) {
    riddle_merge_teddy_bytes(&summary->teddy, &other->teddy);
    for (size_t i = 0; i < MAX_ANCHORS; i++) {
        summary->occurrences[i] =
            (uint32_t)min_size(summary->occurrences[i], other->occurrences[i]);
        summary->distances[i] = (uint32_t)min_size(summary->distances[i], other->distances[i]);
    }
}

void riddle_apply_summary(prefilter *filter, const entry_summary *summary) {
    riddle_fill_teddy_tables(&filter->teddy, &summary->teddy);
    for (size_t i = 0; i < filter->anchor_count; i++) {
        anchor *bound = &filter->anchors[i];
        bound->occurrences = (uint32_t)min_size(bound->occurrences, summary->occurrences[i]);
        bound->distance = summary->distances[i];
    }
}

void riddle_build_outlier_prefilter(prefilter *filter, const entry_view *entries, size_t count,
                                    const byte_set *list_alphabet) {
    assert(count > 0 && count <= MAX_OUTLIERS);
    memset(filter, 0, sizeof *filter);
    filter->alphabet = *list_alphabet;
    filter->min_length = UINT32_MAX;
    riddle_plan_teddy(&filter->teddy, entries, count, count, list_alphabet);
    teddy_bytes bytes = {};
    for (size_t i = 0; i < count; i++) {
        filter->min_length = (uint32_t)min_size(filter->min_length, entries[i].size);
        riddle_add_teddy_bytes(&bytes, &filter->teddy, entries[i], i);
    }
    riddle_fill_teddy_tables(&filter->teddy, &bytes);
}

static bool is_byte_set_valid(const byte_set *set) {
    return *(const uint8_t *)&set->has_non_ascii <= 1;
}

bool riddle_is_prefilter_valid(const prefilter *filter) {
    bool is_valid = filter->anchor_count <= MAX_ANCHORS && is_byte_set_valid(&filter->alphabet) &&
                    filter->teddy.count <= MAX_TEDDY_PROBES &&
                    filter->teddy.initial_count <= filter->teddy.count;
    for (size_t i = 0; i < MAX_ANCHORS; i++)
        is_valid &= filter->anchors[i].occurrences <= MAX_ANCHOR_OCCURRENCES &&
                    filter->anchors[i].distance <= MAX_ANCHOR_DISTANCE &&
                    is_byte_set_valid(&filter->anchors[i].bytes);
    for (size_t probe = 0; probe < MAX_TEDDY_PROBES; probe++)
        is_valid &= filter->teddy.offsets[probe] <= MAX_TEDDY_OFFSET;
    return is_valid;
}
