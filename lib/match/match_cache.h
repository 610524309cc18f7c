/* A direct-mapped cache of the matches at a position, for word lists on prose, where the same few
 * thousand words account for most positions.
 *
 * Without a boundary rule, the matches at a position depend only on the run of alphabet bytes that
 * ends there. The key is that whole run, so a hit is exact. Each scratch has its own cache, and
 * uses it only while the hit rate is high. */
#ifndef RIDDLE_MATCH_MATCH_CACHE_H
#define RIDDLE_MATCH_MATCH_CACHE_H

#include "match/entry_hash.h"
#include "match/matcher.h"

enum { MAX_CACHED_RUN = 15, MAX_CACHED_MATCHES = 9 };

typedef struct {
    short_suffix key; /* 1 + the run's length in the first byte, then zeros, then the run */
    uint32_t entries[MAX_CACHED_MATCHES];
    uint8_t sizes[MAX_CACHED_MATCHES];
    uint8_t count;
} cache_line;

static_assert(sizeof(cache_line) == CACHE_LINE);

typedef struct {
    cache_line *lines; /* cleared on first use */
    size_t line_count; /* a power of two; 0 if the list would not benefit */
    bool is_cleared;
    /* Positions are counted in periods. After a period with a low hit rate, the cache is bypassed
     * for twice as many periods as the last time. */
    size_t position_count, hit_count, previous_hit_count;
    size_t bypassed_periods, backoff;
} match_cache;

static inline size_t get_cache_line_count(const riddle_matcher *matcher) {
    enum { MIN_CLASSES = 4, LINE_COUNT = 1 << 15 };
    const match_plan *plan = &matcher->plan;
    return plan->class_count >= MIN_CLASSES && plan->classes[MIN_CLASSES - 1].min_length <= 10
               ? LINE_COUNT
               : 0;
}

#endif
