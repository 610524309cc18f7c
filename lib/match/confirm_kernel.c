/* The second stage of a scan: finds the entries that end at the positions that passed the
 * prefilter.
 *
 * Each position's window is probed in the Bloom filter of every length class. Those that pass are
 * candidates, which are looked up in the hash table. The entries found there are compared with the
 * text. Each of these is a loop of its own, which prefetches for the next. */
#include "match/entry_hash.h"
#include "match/report.h"
#include "match/table.h"
#include "match/window_hash.h"

/* Up to this entry count, the frequently read parts of the index stay in the caches. */
enum { MAX_CACHED_ENTRIES = 1 << 12 };

enum { MAX_SCALAR_POSITIONS = 4 };

/* A candidate is encoded as 16 * (its index in the batch) + 15 - (its class index), so that
 * ascending codes have the longest class of a position first. */
enum { CODES_PER_POSITION = 16 };
static_assert((size_t)MAX_CLASSES <= CODES_PER_POSITION);

/* Appends the candidates of up to BATCH_SIZE positions to `candidates`. Returns the new end. */
static match_candidate *probe_class_filters(const scan_state *scan, const uint16_t *positions,
                                            size_t count, match_candidate *candidates) {
    const riddle_matcher *matcher = scan->matcher;
    const match_plan *plan = &matcher->plan;
    window_source source = {.base = scan->block + 1, .positions = positions};
    window_batch batch;
    start_window_batch(&batch, matcher, count, plan->classes[plan->class_count - 1].filter.width);
    filter_probes probes[MAX_CLASSES];
    lane_array flags;
    for (size_t index = 0; index < plan->class_count; index++) {
        window_filter filter = plan->classes[index].filter;
        window_hasher hasher = prepare_hasher(&batch, source, filter.width);
        for (size_t i = 0; i < batch.vector_count; i++)
            set_probes(&probes[index], i, filter, hash_windows(hasher, i));
        const uint32_t *words = matcher->filters + filter.first_word;
        const uint8_t *prefetched = reserve_prefetches(scan, batch.vector_count);
        uint32_t flag = UINT32_C(1) << (CODES_PER_POSITION - 1 - index);
        for (size_t i = 0; i < batch.vector_count; i++) {
            __builtin_prefetch(prefetched + i * CACHE_LINE);
            simd_lanes passed =
                (simd_lanes)(get_missing_bits(words, &probes[index], i) == 0) & flag;
            if (index > 0)
                passed |= flags.vectors[i];
            flags.vectors[i] = passed;
        }
    }

    uint16_t indices[BATCH_SIZE + SIMD_LIST_SLACK], *indices_end = indices;
    for (size_t group = 0; group < count; group += 64) {
        uint64_t failed = 0;
        for (size_t i = group; i < min_size(group + 64, count); i += LANE_COUNT)
            failed |= (uint64_t)find_zero_lanes(flags.vectors[i / LANE_COUNT]) << i % 64;
        indices_end = simd_list_bits(indices_end, ~failed & low_bit_mask(count - group), group);
    }
    uint16_t codes[BATCH_SIZE * MAX_CLASSES + SIMD_LIST_SLACK], *codes_end = codes;
    for (const uint16_t *index = indices; index < indices_end; index++)
        codes_end =
            simd_list_bits(codes_end, flags.values[*index], CODES_PER_POSITION * (size_t)*index);
    const table_bucket *buckets = matcher->buckets;
    size_t bucket_count = get_bucket_count(plan);
    for (const uint16_t *code = codes; code < codes_end; code++) {
        size_t index = *code / CODES_PER_POSITION;
        uint16_t class_index = CODES_PER_POSITION - 1 - *code % CODES_PER_POSITION;
        uint32_t hash = probes[class_index].hashes.values[index];
        __builtin_prefetch(&buckets[hash * bucket_count >> 32]);
        *candidates++ = (match_candidate){hash, positions[index], class_index};
    }
    return candidates;
}

/* Like probe_class_filters, for so few positions that the setup of a batch would dominate. */
static match_candidate *probe_few_positions(const scan_state *scan, const uint16_t *positions,
                                            size_t count, match_candidate *candidates) {
    const riddle_matcher *matcher = scan->matcher;
    for (size_t i = 0; i < count; i++) {
        for (uint16_t index = (uint16_t)matcher->plan.class_count; index-- > 0;) {
            window_filter filter = matcher->plan.classes[index].filter;
            uint32_t hash = hash_window(matcher, scan->block + positions[i] + 1, filter.width);
            if (is_in_filter(matcher, filter, hash))
                *candidates++ = (match_candidate){hash, positions[i], index};
        }
    }
    return candidates;
}

/* Under -w or -x, removes the candidates that cannot end at their position, and those in a class of
 * one size that cannot start where they would. Returns the remaining count. */
static size_t apply_boundary_rule(const scan_state *scan, match_candidate *candidates,
                                  size_t count) {
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        const length_class *class = &scan->matcher->plan.classes[candidates[i].class_index];
        size_t end = scan->block_start + candidates[i].position + 1;
        bool may_start = class->min_length <= end && (class->min_length < class->max_length ||
                                                      may_start_at(scan, end - class->min_length));
        candidates[kept_count] = candidates[i];
        kept_count += may_start && may_end_at(scan, end);
    }
    return kept_count;
}

ALWAYS_INLINE bool text_ends_with(const scan_state *scan, size_t position, entry_view entry) {
    if (entry.size > 16) {
        const uint8_t *end = scan->text + scan->block_start + position + 1;
        return bytes_equal(end - entry.size, entry.end - entry.size, entry.size);
    }
    short_suffix text = load_short_suffix(scan->block + position + 1, entry.size);
    short_suffix expected = load_short_suffix(entry.end, entry.size);
    return ((text.first ^ expected.first) | (text.second ^ expected.second)) == 0;
}

/* Returns the mask of the sizes `base_size` + i that fit in the alphabet run that ends at `end`. */
static uint64_t get_fitting_sizes(const scan_state *scan, const uint8_t *end, size_t base_size) {
    simd_set alphabet = simd_set_load(&scan->matcher->prefilters[PREFILTER_ALL].alphabet);
    uint64_t foreign = ~simd_find_members(end - 64, &alphabet);
    return foreign ? low_bit_mask(saturating_sub(64 - floor_log2(foreign), base_size)) : UINT64_MAX;
}

/* Appends to `matches` the entries of the candidate's collision group that match, and SEARCH_TRIE
 * if the group has entries in the trie. Returns the new end. */
[[gnu::noinline]] static block_match *
search_collision_group(const scan_state *scan, match_candidate candidate, block_match *matches) {
    const riddle_matcher *matcher = scan->matcher;
    uint64_t sizes = 0;
    slot_iterator iterator = find_slots_by_hash(matcher, candidate.hash, SLOT_COLLISION_GROUP);
    while (next_slot(matcher, &iterator))
        sizes |= *iterator.value;
    if (sizes & COLLISION_IN_TRIE && matcher->trie.node_count)
        *matches++ = (block_match){0, SEARCH_TRIE, candidate.position};
    if (!(sizes &= ~COLLISION_IN_TRIE))
        return matches;

    const length_class *class = &matcher->plan.classes[candidate.class_index];
    const uint8_t *window_end = scan->block + candidate.position + 1;
    size_t end = scan->block_start + candidate.position + 1, base_size = get_base_size(class);
    sizes &= low_bit_mask(saturating_sub(end + 1, base_size));
    if (sizes & (sizes - 1))
        sizes &= get_fitting_sizes(scan, window_end, base_size);
    for (; sizes; sizes &= sizes - 1) {
        size_t size = base_size + count_trailing_zeros(sizes);
        if (!may_start_at(scan, end - size))
            continue;
        uint32_t hash = hash_bytes_before(matcher->key.nh, window_end, size);
        if (!is_in_filter(matcher, class->filter, hash))
            continue;
        for (iterator = find_slots_by_hash(matcher, hash, SLOT_BY_WHOLE);
             next_slot(matcher, &iterator);) {
            entry_view entry = get_entry_view(matcher->entries, *iterator.value);
            if (entry.size == size && text_ends_with(scan, candidate.position, entry)) {
                *matches++ = (block_match){*iterator.value, 0, candidate.position};
                break;
            }
        }
    }
    return matches;
}

/* A class has at most MAX_BY_WINDOW entries under one tag, but by chance other entries may have
 * that tag too. Appends the matching entries of the slots that `iterator` has not visited. */
[[gnu::noinline]] static block_match *search_extra_slots(const scan_state *scan,
                                                         match_candidate candidate,
                                                         slot_iterator iterator,
                                                         block_match *matches) {
    const length_class *class = &scan->matcher->plan.classes[candidate.class_index];
    size_t max_length = min_size(class->max_length, scan->block_start + candidate.position + 1);
    for (size_t count = 0; count < MAX_BY_WINDOW && next_slot(scan->matcher, &iterator);) {
        entry_view entry = get_entry_view(scan->matcher->entries, *iterator.value);
        if (entry.size >= class->min_length && entry.size <= max_length &&
            text_ends_with(scan, candidate.position, entry)) {
            *matches++ = (block_match){*iterator.value, 0, candidate.position};
            count++;
        }
    }
    return matches;
}

/* Stores in `matches` the entries that the table has for the candidates, without their
 * sizes. Returns their count. */
static size_t look_up_candidates(const scan_state *scan, size_t count, block_match *matches) {
    const riddle_matcher *matcher = scan->matcher;
    const match_candidate *candidates = scan->scratch->candidates;
    block_match *next = matches;
    const uint64_t *spans = entry_span(matcher->entries, 0);
    /* Only these entries join a collision group before its window has MAX_BY_WINDOW entries. */
    bool has_early_groups =
        matcher->plan.all_in_trie || matcher->plan.max_length > MAX_TABLE_ENTRY_SIZE;
    for (size_t i = 0; i < count; i++) {
        match_candidate candidate = candidates[i];
        slot_iterator iterator = find_slots_by_hash(matcher, candidate.hash, SLOT_BY_WINDOW);
        size_t found_count = 0;
        for (; found_count < MAX_BY_WINDOW && next_slot(matcher, &iterator); found_count++) {
            __builtin_prefetch(&spans[*iterator.value]);
            *next++ = (block_match){*iterator.value, 0, candidate.position};
        }
        if (found_count == MAX_BY_WINDOW || has_early_groups)
            next = search_collision_group(scan, candidate,
                                          search_extra_slots(scan, candidate, iterator, next));
    }
    return (size_t)(next - matches);
}

static void prefetch_entries(const scan_state *scan, const block_match *matches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        entry_view entry = get_entry_view(scan->matcher->entries, matches[i].entry);
        __builtin_prefetch(entry.end - max_size(entry.size, 16));
        __builtin_prefetch(entry.end - 1);
    }
}

/* Keeps the entries of `matches` that equal the text, once each, and sorts those of each position
 * by size. Returns their count. */
static size_t compare_entries(const scan_state *scan, block_match *matches, size_t count) {
    const riddle_matcher *matcher = scan->matcher;

    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        block_match match = matches[i];
        if (match.size != SEARCH_TRIE) {
            entry_view entry = get_entry_view(matcher->entries, match.entry);
            size_t end = scan->block_start + match.position + 1;
            /* An empty entry, which only a corrupt index has, wraps around. */
            if (entry.size - 1 >= end || !text_ends_with(scan, match.position, entry) ||
                !may_start_at(scan, end - entry.size))
                continue;
            match.size = (uint32_t)entry.size;
        }
        size_t index = kept_count++;
        for (; index > 0 && (matches[index - 1].position == match.position) &
                                (matches[index - 1].size < match.size);
             index--)
            matches[index] = matches[index - 1];
        /* Classes with the same window width have the same hashes, so the candidates of both can
         * find one entry. */
        if (index > 0 && (matches[index - 1].position == match.position) &
                             (matches[index - 1].size == match.size))
            memmove(matches + index, matches + index + 1, (--kept_count - index) * sizeof match);
        else
            matches[index] = match;
    }
    return kept_count;
}

size_t KERNEL(riddle_find_matches)(const scan_state *scan, const uint16_t *positions, size_t count,
                                   block_match *matches) {
    assert(count <= MAX_CONFIRMED_POSITIONS);
    match_candidate *candidates = scan->scratch->candidates, *end = candidates;
    if (count <= MAX_SCALAR_POSITIONS)
        end = probe_few_positions(scan, positions, count, end);
    else
        for (size_t first = 0; first < count; first += BATCH_SIZE)
            end = probe_class_filters(scan, positions + first, min_size(count - first, BATCH_SIZE),
                                      end);
    count = (size_t)(end - candidates);
    if (scan->state->options.boundary != RIDDLE_ANYWHERE)
        count = apply_boundary_rule(scan, candidates, count);
    if (count == 0)
        return 0;
    count = look_up_candidates(scan, count, matches);
    if (scan->matcher->entries->count > MAX_CACHED_ENTRIES)
        prefetch_entries(scan, matches, count);
    return compare_entries(scan, matches, count);
}
