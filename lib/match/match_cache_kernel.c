/* Puts the cache of match_cache.h in front of riddle_find_matches. */
#include "base/simd_lanes.h"
#include "match/scan.h"

enum { PERIOD_POSITIONS = 1 << 15, COPIED_MATCHES = 4 };

/* The cache look-ups for one call's positions. */
typedef struct {
    short_suffix keys[MAX_CONFIRMED_POSITIONS];
    cache_line *lines[MAX_CONFIRMED_POSITIONS];
    size_t miss_count;
    uint16_t miss_indices[MAX_CONFIRMED_POSITIONS + SIMD_LIST_SLACK];
    uint16_t miss_positions[MAX_CONFIRMED_POSITIONS + LANE_COUNT];
} cache_lookups;

/* A run that is too long gets a key that is never stored. */
static void compute_keys(const scan_state *scan, const uint16_t *positions, size_t count,
                         cache_lookups *restrict lookups) {
    simd_set alphabet = simd_set_load(&scan->matcher->prefilters[PREFILTER_ALL].alphabet);
    uint64_t foreign[1 + BLOCK_WORDS]; /* starts one word before the block */
    for (size_t word = positions[0] / 64; word <= (size_t)positions[count - 1] / 64 + 1; word++)
        foreign[word] = ~simd_find_members(scan->block + 64 * word - 64, &alphabet);
    const uint8_t *ends = scan->block + 1;
    cache_line *lines = scan->scratch->cache.lines;
    size_t shift = 64 - floor_log2(scan->scratch->cache.line_count);
    for (size_t i = 0; i < count; i++) {
        size_t position = positions[i];
        uint64_t before = load_u64((const uint8_t *)foreign + position / 8 + 1)
                          << (7 - position % 8);
        size_t length = 63 - floor_log2(before | UINT64_C(1) << (62 - MAX_CACHED_RUN));
        short_suffix key = load_short_suffix(ends + position, length);
        key.first = (key.first & ~UINT64_C(0xff)) | (length + 1);
        uint64_t hash = (key.first ^ rotate_left(key.second, 29)) * UINT64_C(0x9e3779b97f4a7c15);
        lookups->keys[i] = key;
        lookups->lines[i] = &lines[hash >> shift];
        __builtin_prefetch(lookups->lines[i]);
    }
}

static void find_misses(const uint16_t *positions, size_t count, cache_lookups *lookups) {
    uint16_t *end = lookups->miss_indices;
    for (size_t group = 0; group < count; group += 64) {
        uint64_t misses = 0;
        for (size_t i = min_size(group + 64, count); i-- > group;) {
            short_suffix stored = lookups->lines[i]->key, key = lookups->keys[i];
            misses =
                2 * misses + (((stored.first ^ key.first) | (stored.second ^ key.second)) != 0);
        }
        end = simd_list_bits(end, misses, group);
    }
    lookups->miss_count = (size_t)(end - lookups->miss_indices);
    *end = (uint16_t)count;
    for (size_t i = 0; i < lookups->miss_count; i++)
        lookups->miss_positions[i] = positions[lookups->miss_indices[i]];
    memset(lookups->miss_positions + lookups->miss_count, 0, LANE_COUNT * sizeof *positions);
}

/* Copies a fixed number of matches regardless of their count, which makes the branch predictable.
 */
ALWAYS_INLINE block_match *copy_cached_matches(block_match *matches, const cache_line *line,
                                               uint16_t position) {
    size_t count = line->count;
    for (size_t i = 0; i < COPIED_MATCHES; i++)
        matches[i] = (block_match){line->entries[i], line->sizes[i], position};
    for (size_t i = COPIED_MATCHES; i < count; i++)
        matches[i] = (block_match){line->entries[i], line->sizes[i], position};
    return matches + count;
}

/* Merges the cached matches of each hit with the matches of the misses, which are in
 * `found` and end at an invalid position. Returns the total count. */
static size_t merge_matches(block_match *matches, const block_match *found,
                            const uint16_t *positions, size_t count, const cache_lookups *lookups) {
    block_match *end = matches;
    const uint16_t *miss_index = lookups->miss_indices;
    for (size_t i = 0; i < count; i++, miss_index++) {
        for (size_t next_miss = *miss_index; i < next_miss; i++)
            end = copy_cached_matches(end, lookups->lines[i], positions[i]);
        while (i < count && found->position == positions[i])
            *end++ = *found++;
    }
    return (size_t)(end - matches);
}

static void store_misses(const block_match *found, const cache_lookups *lookups) {
    for (size_t i = 0; i < lookups->miss_count; i++) {
        const block_match *first = found;
        while (found->position == lookups->miss_positions[i])
            found++;
        size_t count = (size_t)(found - first), index = lookups->miss_indices[i];
        if ((uint8_t)lookups->keys[index].first > MAX_CACHED_RUN + 1 ||
            count > MAX_CACHED_MATCHES || (count && first->size == SEARCH_TRIE))
            continue;
        cache_line *line = lookups->lines[index];
        line->key = lookups->keys[index];
        line->count = (uint8_t)count;
        for (size_t match = 0; match < count; match++) {
            line->entries[match] = first[match].entry;
            line->sizes[match] = (uint8_t)first[match].size;
        }
    }
}

/* The cache stays in use while 60% of the positions hit, or while it is still warming up. */
static void count_positions(match_cache *cache, size_t count, size_t hit_count) {
    cache->hit_count += hit_count;
    if ((cache->position_count += count) < PERIOD_POSITIONS)
        return;
    if (cache->bypassed_periods > 0) {
        cache->bypassed_periods--;
    } else if (10 * cache->hit_count < 6 * cache->position_count &&
               cache->hit_count <= cache->previous_hit_count + cache->position_count / 32) {
        cache->backoff = min_size(2 * cache->backoff + 8, 1024);
        cache->bypassed_periods = cache->backoff;
    }
    cache->previous_hit_count = cache->hit_count;
    cache->position_count = cache->hit_count = 0;
}

size_t KERNEL(riddle_find_cached_matches)(const scan_state *scan, const uint16_t *positions,
                                          size_t count) {
    riddle_scratch *scratch = scan->scratch;
    match_cache *cache = &scratch->cache;
    /* A run at the start of the text may continue into the padding. */
    if (cache->bypassed_periods > 0 || scan->block_start + positions[0] < MAX_CACHED_RUN) {
        count_positions(cache, cache->bypassed_periods > 0 ? count : 0, 0);
        return KERNEL(riddle_find_matches)(scan, positions, count, scratch->matches);
    }
    if (!cache->is_cleared)
        memset(cache->lines, 0, cache->line_count * sizeof *cache->lines);
    cache->is_cleared = true;

    cache_lookups lookups;
    compute_keys(scan, positions, count, &lookups);
    find_misses(positions, count, &lookups);
    block_match *found = scratch->missed_matches;
    size_t found_count =
        KERNEL(riddle_find_matches)(scan, lookups.miss_positions, lookups.miss_count, found);
    found[found_count].position = BLOCK_SIZE;
    size_t match_count = merge_matches(scratch->matches, found, positions, count, &lookups);
    store_misses(found, &lookups);
    count_positions(cache, count, count - lookups.miss_count);
    return match_count;
}
