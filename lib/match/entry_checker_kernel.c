#include "match/entry_checker.h"

#include "match/anchor.h"

/* Returns the positions of the anchor's bytes in the first MAX_ANCHOR_OFFSET bytes of `entry`,
 * which must not be empty. */
ALWAYS_INLINE uint64_t find_entry_anchors(const anchor_finder *finder, entry_view entry) {
    size_t searched = min_size(entry.size, MAX_ANCHOR_OFFSET);
    return find_anchors(finder, entry.end - entry.size + searched - 64) >> (64 - searched);
}

static bool is_in_alphabet(const byte_set *alphabet, entry_view entry) {
    simd_set members = simd_set_load(alphabet);
    /* The first bytes are loaded last, so that a long entry is not read from before its start. */
    size_t head_size = min_size(entry.size, 64);
    uint64_t foreign = 0;
    for (size_t back = 64; back < entry.size; back += 64)
        foreign |= ~simd_find_members(entry.end - back, &members);
    uint64_t head = ~simd_find_members(entry.end - entry.size + head_size - 64, &members);
    return !(foreign | (head & ~low_bit_mask(64 - head_size)));
}

static void record_outlier(index_builder *builder, size_t entry) {
    pthread_mutex_lock(&builder->lock);
    if (builder->outlier_count < MAX_OUTLIERS)
        builder->outliers[builder->outlier_count] = (uint32_t)entry;
    builder->outlier_count++;
    pthread_mutex_unlock(&builder->lock);
}

/* Adds a nonempty entry to the summary of the main entries, or to that of the outliers. */
static void summarize_entry(entry_checker *checker, entry_view entry, size_t index) {
    const prefilter *main = checker->main;
    bool is_outlier = entry.size < main->min_length ||
                      (checker->checks_alphabet && !is_in_alphabet(&main->alphabet, entry));
    size_t occurrences[MAX_ANCHORS] = {}, offsets[MAX_ANCHORS] = {};
    for (size_t i = 0; i < main->anchor_count; i++) {
        anchor_finder finder = make_anchor_finder(&main->anchors[i]);
        uint64_t found = find_entry_anchors(&finder, entry);
        for (; found && occurrences[i] < main->anchors[i].occurrences; found &= found - 1) {
            offsets[i] = count_trailing_zeros(found);
            occurrences[i]++;
        }
        is_outlier |= occurrences[i] < main->anchors[i].occurrences;
    }
    entry_summary *summary = is_outlier ? &checker->outlier_summary : &checker->main_summary;
    for (size_t i = 0; i < main->anchor_count; i++) {
        summary->occurrences[i] = (uint32_t)min_size(summary->occurrences[i], occurrences[i]);
        summary->distances[i] =
            (uint32_t)min_size(summary->distances[i], entry.size - 1 - offsets[i]);
    }
    riddle_add_teddy_bytes(&summary->teddy, &main->teddy, entry, checker->main_count);
    if (is_outlier) {
        record_outlier(checker->builder, index);
        return;
    }
    uint8_t bucket = get_teddy_bucket(&main->teddy, entry, checker->main_count++);
    for (size_t size = entry.size; size <= checker->max_offset; size++)
        checker->buckets_by_size[size] |= bucket;
}

/* The next check_ functions leave is_covered[i] nonzero only if the main summary already covers
 * entry i. */

static void check_lengths(const entry_checker *checker, const entry_batch *batch,
                          uint8_t *restrict is_covered) {
    uint32_t min_length = checker->main->min_length;
    for (size_t i = 0; i < batch->count; i++)
        is_covered[i] = batch->sizes.values[i] >= min_length ? UINT8_MAX : 0;
    for (size_t i = 0; i < batch->count && min_length <= checker->max_offset; i++)
        is_covered[i] &=
            checker->buckets_by_size[min_size(batch->sizes.values[i], checker->max_offset + 1)];
}

ALWAYS_INLINE void check_probes(const entry_checker *checker, const entry_batch *batch,
                                uint8_t *restrict is_covered, size_t probe_count) {
    const teddy_probes *probes = &checker->main->teddy;
    const teddy_bytes *known = &checker->main_summary.teddy;
    /* Volatile, or the compiler repeats the negation for each entry. */
    volatile ptrdiff_t negated[MAX_TEDDY_PROBES];
    ptrdiff_t offsets[MAX_TEDDY_PROBES];
    for (size_t probe = 0; probe < probe_count; probe++) {
        negated[probe] = -1 - (ptrdiff_t)probes->offsets[probe];
        offsets[probe] = negated[probe];
    }
#pragma GCC unroll 2
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const uint8_t *end = batch->ends[i];
        uint8_t buckets = probes->bucket_by_last_byte[end[-1]];
        for (size_t probe = 0; probe < probe_count; probe++)
            buckets &= known->buckets[probe][end[offsets[probe]]];
        is_covered[i] &= buckets;
    }
}

/* Counts the anchor's bytes in the first `searched` bytes of each entry. They are loaded as the
 * last of 64, so that no load goes past an entry. */
ALWAYS_INLINE void count_anchors(const anchor_finder *finder, const entry_batch *batch,
                                 const lane_array *searched, uint8_t *restrict counts) {
    lane_array skipped = {}, shifts = {};
    size_t count = round_up(batch->count, LANE_COUNT);
    for (size_t i = 0; i < count / LANE_COUNT; i++) {
        skipped.vectors[i] = batch->sizes.vectors[i] - searched->vectors[i] + 64;
        shifts.vectors[i] = 64 - searched->vectors[i];
    }
    for (size_t i = 0; i < count; i++)
        counts[i] = (uint8_t)popcount(find_anchors(finder, batch->ends[i] - skipped.values[i]) >>
                                      shifts.values[i] % 64);
}

static void check_anchor(const entry_checker *checker, const entry_batch *batch,
                         uint8_t *restrict is_covered, size_t index) {
    anchor_finder finder = make_anchor_finder(&checker->main->anchors[index]);
    uint32_t occurrences = checker->main->anchors[index].occurrences;
    uint32_t distance = checker->main_summary.distances[index];
    lane_array searched;
    for (size_t i = 0; i < round_up(batch->count, LANE_COUNT); i++) {
        uint32_t size = batch->sizes.values[i], head_size = size > distance ? size - distance : 0;
        searched.values[i] = head_size < MAX_ANCHOR_OFFSET ? head_size : MAX_ANCHOR_OFFSET;
    }
    uint8_t counts[BATCH_SIZE];
    count_anchors(&finder, batch, &searched, counts);
    for (size_t i = 0; i < batch->count; i++)
        is_covered[i] &= ((searched.values[i] > 0) & (counts[i] >= occurrences)) ? UINT8_MAX : 0;
}

static void check_alphabet(const entry_checker *checker, const entry_batch *batch,
                           uint8_t *restrict is_covered) {
    for (size_t i = 0; i < batch->count; i++)
        if (!is_in_alphabet(&checker->main->alphabet, get_batch_entry(batch, i)))
            is_covered[i] = 0;
}

/* After the first few entries, nearly all are covered by the summary so far. Testing that is much
 * cheaper than adding them to it. */
void KERNEL(riddle_check_batch)(entry_checker *checker, const entry_batch *batch, size_t first) {
    alignas(CACHE_LINE) uint8_t is_covered[BATCH_SIZE] = {};
    check_lengths(checker, batch, is_covered);
    static_assert(MAX_TEDDY_PROBES == 8, "the switch has a case for each count");
    switch (checker->main->teddy.count) {
        // clang-format off
    case 0: break;
    case 1: check_probes(checker, batch, is_covered, 1); break;
    case 2: check_probes(checker, batch, is_covered, 2); break;
    case 3: check_probes(checker, batch, is_covered, 3); break;
    case 4: check_probes(checker, batch, is_covered, 4); break;
    case 5: check_probes(checker, batch, is_covered, 5); break;
    case 6: check_probes(checker, batch, is_covered, 6); break;
    case 7: check_probes(checker, batch, is_covered, 7); break;
    default: check_probes(checker, batch, is_covered, 8); break;
        // clang-format on
    }
    for (size_t i = 0; i < checker->main->anchor_count; i++)
        check_anchor(checker, batch, is_covered, i);
    if (checker->checks_alphabet)
        check_alphabet(checker, batch, is_covered);
    for (size_t group = 0; group < batch->count; group += 64) {
        uint64_t rest = simd_find_byte(is_covered + group, 0) & low_bit_mask(batch->count - group);
        for (; rest; rest &= rest - 1) {
            size_t i = group + count_trailing_zeros(rest);
            if (batch->sizes.values[i])
                summarize_entry(checker, get_batch_entry(batch, i), first + i);
        }
    }
}

void KERNEL(riddle_start_checker)(entry_checker *checker, index_builder *builder) {
    checker->builder = builder;
    checker->main = &builder->matcher->prefilters[PREFILTER_MAIN];
    checker->checks_alphabet = memcmp(&checker->main->alphabet,
                                      &builder->matcher->entries->alphabet, sizeof(byte_set)) != 0;
    checker->max_offset = checker->main_count = 0;
    for (size_t probe = 0; probe < checker->main->teddy.count; probe++)
        checker->max_offset = max_size(checker->max_offset, checker->main->teddy.offsets[probe]);
    memset(checker->buckets_by_size, 0, sizeof checker->buckets_by_size);
    checker->buckets_by_size[checker->max_offset + 1] = UINT8_MAX;
    riddle_init_summary(&checker->outlier_summary);
    pthread_mutex_lock(&builder->lock);
    checker->main_summary = builder->main_summary;
    pthread_mutex_unlock(&builder->lock);
}

void KERNEL(riddle_finish_checker)(const entry_checker *checker) {
    index_builder *builder = checker->builder;
    pthread_mutex_lock(&builder->lock);
    riddle_merge_summary(&builder->main_summary, &checker->main_summary);
    riddle_merge_summary(&builder->outlier_summary, &checker->outlier_summary);
    pthread_mutex_unlock(&builder->lock);
}
