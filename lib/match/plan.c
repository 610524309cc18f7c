#include "match/plan.h"

#include "match/minimizer.h"

enum {
    /* At most this many entries are outliers for being short. */
    MAX_SHORT_OUTLIERS = 32,
    /* Up to this entry count, arrays are sized for speed; beyond it, for memory. */
    MAX_SPARSE_ENTRIES = 1 << 17,
    MAX_ALL_IN_TRIE = 1 << 16,
    MAX_STRIDE_WIDTH = 16, /* stride_hash.h ignores earlier bytes */
    MIN_SHARD_ENTRIES = 1 << 12,
};

/* The probability with which a near miss may share its window with an entry. */
static constexpr double COLLISION_TOLERANCE = 0.15;

typedef struct {
    match_plan *plan;
    const riddle_entries *entries;
    /* The number of entries of each size. Sizes above MAX_WINDOW count as MAX_WINDOW. */
    uint32_t size_counts[MAX_WINDOW + 1];
    entry_sample sample;
    /* By width. */
    suffix_statistics suffixes[MAX_WINDOW + 1];
    bool is_measured[MAX_WINDOW + 1];
} planner;

static void count_sizes(planner *state) {
    /* Separate counters keep entries of one size from waiting for each other's increments. */
    enum { COUNTER_SETS = 4 };
    uint32_t counts[COUNTER_SETS][MAX_WINDOW + 1] = {};
    size_t min_long_size = SIZE_MAX, max_length = 0;
    const uint64_t *spans = entry_span(state->entries, 0);
    for (size_t first = 0, count = state->entries->count; first < count; first += COUNTER_SETS) {
        size_t sizes[COUNTER_SETS];
        for (size_t set = 0; set < COUNTER_SETS; set++)
            sizes[set] = first + set < count ? spans[first + set] & RIDDLE_MAX_ENTRY_SIZE : 0;
        for (size_t set = 0; set < COUNTER_SETS; set++) {
            if (__builtin_expect(sizes[set] >= MAX_WINDOW, 0)) {
                min_long_size = min_size(min_long_size, sizes[set]);
                max_length = max_size(max_length, sizes[set]);
                sizes[set] = MAX_WINDOW;
            }
            counts[set][sizes[set]]++;
        }
    }
    size_t min_length = max_length ? min_long_size : 0;
    for (size_t size = MAX_WINDOW; size > 0; size--) {
        for (size_t set = 0; set < COUNTER_SETS; set++)
            state->size_counts[size] += counts[set][size];
        if (size < MAX_WINDOW && state->size_counts[size]) {
            min_length = size;
            max_length = max_size(max_length, size);
        }
    }
    state->plan->min_length = (uint32_t)min_length;
    state->plan->max_length = (uint32_t)max_length;
}

static size_t count_entries(const planner *state, size_t min_length, size_t max_length) {
    size_t count = 0;
    for (size_t size = min_size(min_length, MAX_WINDOW); size <= min_size(max_length, MAX_WINDOW);
         size++)
        count += state->size_counts[size];
    return count;
}

/* Returns the first size from `size` up that has entries, or MAX_WINDOW + 1. */
static size_t find_next_size(const planner *state, size_t size) {
    while (size <= MAX_WINDOW && state->size_counts[size] == 0)
        size++;
    return size;
}

/* A few entries of at most half the length of the rest would weaken the run test, and rule out the
 * q-gram prefilter and the stride filter. */
static size_t choose_main_min_length(const planner *state, size_t total) {
    size_t min_length = state->plan->min_length;
    size_t max_outliers = min_size(MAX_SHORT_OUTLIERS, total / 32);
    size_t size = find_next_size(state, 1), outlier_count = 0;
    while (size < MAX_WINDOW && outlier_count + state->size_counts[size] <= max_outliers) {
        outlier_count += state->size_counts[size];
        size = find_next_size(state, size + 1);
    }
    return outlier_count && (size >= 2 * min_length || min_length < 4) ? size : min_length;
}

static bool is_mostly_periodic(const entry_sample *sample) {
    if (sample->population > MAX_ALL_IN_TRIE)
        return false;
    size_t periodic_count = 0;
    for (size_t i = 0; i < sample->count; i++)
        periodic_count += has_periodic_suffix(sample->entries[i]);
    return periodic_count >= 8 && periodic_count >= sample->count / 8;
}

static suffix_statistics get_suffix_statistics(planner *state, size_t width) {
    if (!state->is_measured[width])
        state->suffixes[width] = riddle_measure_suffixes(&state->sample, width);
    state->is_measured[width] = true;
    return state->suffixes[width];
}

/* Estimates the probability that a near miss ends in the same `width` bytes as one of `key_count`
 * entries. */
static double estimate_collisions(planner *state, size_t width, size_t key_count) {
    suffix_statistics suffixes = get_suffix_statistics(state, width);
    double frequent = (double)key_count * suffixes.frequent_pair_rate;
    return (frequent < suffixes.frequent_share ? frequent : suffixes.frequent_share) +
           (double)key_count * suffixes.rare_pair_rate;
}

static void add_class(match_plan *plan, size_t min_length, size_t width) {
    if (plan->class_count)
        plan->classes[plan->class_count - 1].max_length = (uint32_t)min_length - 1;
    length_class *added = &plan->classes[plan->class_count++];
    added->min_length = (uint32_t)min_length;
    added->max_length = plan->max_length;
    added->filter.width = (uint32_t)width;
}

/* Returns the window width of a class that starts at `min_length`. Hashing takes time in proportion
 * to the width, so a narrower window is used if it separates all the remaining entries. */
static size_t choose_width(planner *state, size_t min_length, size_t min_width) {
    size_t remaining_count = count_entries(state, min_length, MAX_WINDOW);
    for (size_t width = round_up(max_size(min_width, 1), 16); width < min_length; width *= 2)
        if (estimate_collisions(state, width, remaining_count) <= COLLISION_TOLERANCE / 8)
            return width;
    return min_length;
}

/* Each class costs a Bloom probe at each position, but a window shared by many entries admits near
 * misses. A class therefore absorbs longer entries until a near miss would pass with probability
 * `tolerance`, or building would have to resolve many collisions. Returns false if that needs more
 * than MAX_CLASSES classes. */
static bool split_classes(planner *state, double tolerance) {
    match_plan *plan = state->plan;
    size_t total = count_entries(state, 1, MAX_WINDOW);
    plan->class_count = 0;
    for (size_t size = find_next_size(state, 1), width = 0; size <= MAX_WINDOW;) {
        if (plan->class_count == MAX_CLASSES)
            return false;
        width = choose_width(state, size, width);
        add_class(plan, max_size(size, plan->min_length), width);
        size_t absorbed_count = 0, min_length = size;
        while ((size = find_next_size(state, size + 1)) <= MAX_WINDOW) {
            absorbed_count += state->size_counts[size];
            /* Another class helps only the entries and near misses that are long enough for it. */
            double collision_count = (double)count_entries(state, size, MAX_WINDOW) *
                                     estimate_collisions(state, width, absorbed_count);
            /* Collisions between very different sizes go to the trie, which is far slower. */
            double weight = size >= min_length + COLLISION_SIZES ? 16 : 1;
            if (weight * collision_count > tolerance * (double)total ||
                (size >= min_length + 8 &&
                 collision_count > tolerance * (double)MAX_SPARSE_ENTRIES))
                break;
        }
    }
    return true;
}

static void plan_classes(planner *state) {
    match_plan *plan = state->plan;
    plan->all_in_trie = is_mostly_periodic(&state->sample);
    if (plan->all_in_trie) {
        add_class(plan, plan->min_length, min_size(plan->min_length, MAX_WINDOW));
        return;
    }
    /* A short list's filters are in the L1 cache, where a probe costs far less than a near miss. */
    enum { MAX_SHORT_LIST = 1 << 12 };
    double tolerance = COLLISION_TOLERANCE / (state->sample.population <= MAX_SHORT_LIST ? 8 : 1);
    while (!split_classes(state, tolerance))
        tolerance *= 2;
}

/* Each shard gets a whole number of the filter's words. */
static void allocate_filter(match_plan *plan, window_filter *filter, size_t bit_count) {
    size_t word_count = max_size(bit_count / 32, max_size(64, (size_t)16 << plan->shard_bits));
    filter->exponent = (uint16_t)min_size(floor_log2(word_count) - 3, MAX_FILTER_EXPONENT);
    filter->mantissa =
        (uint16_t)min_size(div_round_up(word_count, (size_t)1 << filter->exponent), 16);
    filter->first_word = plan->filter_words;
    plan->filter_words += (size_t)filter->mantissa << filter->exponent;
}

/* Returns whether the entries resemble substrings of running text (k-mers, phrases), for which the
 * SIMD prefilter rejects little. */
static bool resembles_substrings(const byte_set *alphabet) {
    for (uint8_t byte = 0; byte < 128; byte++)
        if (byte_set_has(alphabet, byte) && (unsigned)(byte | 0x20) - 'a' >= 26)
            return byte_set_has(alphabet, ' ');
    return true;
}

/* Plans a stride filter with `key_count` keys, unless its windows would be too unselective. */
static bool try_stride(planner *state, const byte_set *alphabet, size_t stride, size_t key_count) {
    match_plan *plan = state->plan;
    if (plan->main_min_length < stride + 5)
        return false;
    size_t min_width = div_round_up(floor_log2(key_count) + 6, get_bits_per_symbol(alphabet));
    size_t width = min_size(plan->main_min_length - stride + 1, MAX_STRIDE_WIDTH);
    if (width < min_width || estimate_collisions(state, width, key_count) > 0.5)
        return false;
    plan->stride = (uint32_t)stride;
    plan->stride_filter.width = (uint32_t)width;
    return true;
}

/* A stride filter slows the build, so a long list gets one only where it is likely to be needed. */
static void plan_stride_filter(planner *state, const prefilter *main) {
    match_plan *plan = state->plan;
    size_t entry_count = state->sample.population;
    bool is_needed = resembles_substrings(&main->alphabet);
    bool are_digests = plan->main_min_length >= 32 && get_bits_per_symbol(&main->alphabet) == 4;
    size_t max_keys = is_needed ? 1 << 21 : are_digests || main->teddy.count ? 1 << 17 : 1 << 20;
    if (is_needed && 8 * entry_count > max_keys) {
        /* The windows at minimizers are less varied, as if there were 8 times as many. */
        for (size_t span_length = MAX_MINIMIZER_SPAN;
             span_length >= MIN_MINIMIZER_SPAN && !plan->stride; span_length--)
            plan->uses_minimizers =
                try_stride(state, &main->alphabet, span_length, 8 * entry_count);
        if (plan->stride) {
            allocate_filter(plan, &plan->stride_filter, 24 * entry_count);
            return;
        }
        max_keys = 4 * entry_count;
    }
    for (size_t stride = 16; stride >= 4 && !plan->stride; stride /= 2)
        if (stride * entry_count <= max_keys)
            try_stride(state, &main->alphabet, stride, stride * entry_count);
    size_t key_count = plan->stride * entry_count;
    if (key_count)
        allocate_filter(plan, &plan->stride_filter, key_count * (key_count <= 1 << 21 ? 24 : 12));
}

static void plan_suffix_filter(planner *state) {
    enum { MAX_LONG_LIST_KEYS = 1 << 14 };
    match_plan *plan = state->plan;
    size_t key_count = state->sample.population;
    if (plan->class_count == 1 && plan->classes[0].filter.width <= 16)
        return;
    /* A long list gets the filter only if it has few distinct suffixes. */
    bool is_long = key_count > MAX_SPARSE_ENTRIES;
    size_t width = min_size(plan->main_min_length, is_long ? 4 : 8);
    if (is_long && get_suffix_statistics(state, width).frequent_share < 0.5)
        return;
    plan->suffix_filter.width = (uint32_t)width;
    allocate_filter(plan, &plan->suffix_filter, 32 * (is_long ? MAX_LONG_LIST_KEYS : key_count));
}

/* Returns the rarest byte of the longest sampled entry if every entry contains it, else NO_BYTE.
 * The test is a pass over the list, so long lists skip it. */
static uint32_t find_required_byte(const riddle_entries *entries, const entry_sample *sample) {
    if (entries->count > MAX_SPARSE_ENTRIES)
        return NO_BYTE;
    entry_view longest = sample->entries[0];
    for (size_t i = 1; i < sample->count; i++)
        longest = sample->entries[i].size > longest.size ? sample->entries[i] : longest;
    size_t occurrences[256] = {};
    uint8_t rarest = longest.end[-1];
    for (const uint8_t *byte = longest.end - longest.size; byte < longest.end; byte++)
        occurrences[*byte]++;
    for (size_t byte = 0; byte < 256; byte++)
        if (occurrences[byte] && occurrences[byte] < occurrences[rarest])
            rarest = (uint8_t)byte;
    for (size_t index = 0; index < entries->count; index++) {
        entry_view entry = get_entry_view(entries, index);
        if (entry.size && !memchr(entry.end - entry.size, rarest, entry.size))
            return NO_BYTE;
    }
    return rarest;
}

/* Collision groups need up to a third more slots, and some slots must stay empty. */
static void plan_table(match_plan *plan, size_t entry_count) {
    size_t slot_count = entry_count <= MAX_SPARSE_ENTRIES ? 2 * entry_count : entry_count * 8 / 5;
    plan->shard_bits =
        floor_log2(min_size(max_size(entry_count / MIN_SHARD_ENTRIES, 1), MAX_SHARDS));
    plan->buckets_in_shard = (uint32_t)((slot_count / BUCKET_SLOTS >> plan->shard_bits) + 1);
}

riddle_status riddle_plan(match_plan *plan, prefilter *main, const riddle_entries *entries) {
    memset(plan, 0, sizeof *plan); /* clears the padding too, since plans are stored */
    planner state = {.plan = plan, .entries = entries};
    count_sizes(&state);
    size_t total = count_entries(&state, 1, MAX_WINDOW);
    if (total == 0)
        return RIDDLE_OK;
    plan->main_min_length = (uint32_t)choose_main_min_length(&state, total);
    riddle_status status =
        riddle_sample_new(&state.sample, entries, plan->main_min_length,
                          count_entries(&state, plan->main_min_length, MAX_WINDOW));
    if (status != RIDDLE_OK)
        return status;

    riddle_plan_prefilter(main, &state.sample, plan->main_min_length, &entries->alphabet);
    plan_table(plan, total);
    plan_classes(&state);
    for (size_t i = 0; i < plan->class_count; i++) {
        length_class *class = &plan->classes[i];
        size_t count = count_entries(&state, class->min_length, class->max_length);
        allocate_filter(plan, &class->filter, count * (total <= MAX_SPARSE_ENTRIES ? 32 : 16));
    }
    plan_suffix_filter(&state);
    plan_stride_filter(&state, main);
    plan->required_byte = find_required_byte(entries, &state.sample);
    riddle_sample_free(&state.sample);
    return RIDDLE_OK;
}
