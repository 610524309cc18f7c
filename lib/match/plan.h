/* The plan: the geometry of the index for one list. It is plain data, computed from the list alone.
 *
 * Matches are located by their last byte, because lists vary least there (.com, .exe) and a stream
 * then needs no lookahead.
 *
 *   window           the last bytes of an entry, or of the text up to a position
 *   length class     the entries in a range of sizes, which are keyed by windows of one width
 *   collision group  the entries of a class that share a window with two earlier entries
 *   outlier          one of a few entries that would weaken the prefilter of all the others */
#ifndef RIDDLE_MATCH_PLAN_H
#define RIDDLE_MATCH_PLAN_H

#include "base/bits.h"
#include "match/prefilter.h"

enum {
    MAX_CLASSES = 12,
    MAX_WINDOW = 256,
    /* The class filters and the table are partitioned by hash into shards that threads fill
     * independently. */
    MAX_SHARD_BITS = 6,
    MAX_SHARDS = 1 << MAX_SHARD_BITS,
    BUCKET_SLOTS = 8,
    COLLISION_SIZES = 31, /* the number of sizes that a collision group can have */
    MAX_FILTER_EXPONENT = 28,
};

/* A Bloom filter of windows. It has `mantissa` << `exponent` 32-bit words, so that vector code can
 * scale a hash to an index without a 64-bit product. */
typedef struct {
    uint64_t first_word; /* in matcher->filters */
    uint32_t width;      /* of the windows; 0 if the filter does not exist */
    uint16_t mantissa, exponent;
} window_filter;

typedef struct {
    uint32_t min_length, max_length;
    window_filter filter;
} length_class;

typedef struct {
    uint32_t min_length, max_length; /* of the nonempty entries; 0 if there are none */
    uint32_t main_min_length;        /* shorter entries are outliers */
    uint32_t class_count;
    length_class classes[MAX_CLASSES]; /* shortest first */
    /* The last few bytes of the entries: one probe that replaces those of all classes. */
    window_filter suffix_filter;
    /* Each entry's windows that end 0 to `stride` - 1 bytes before its end, so that one probe
     * covers `stride` positions. */
    window_filter stride_filter;
    uint32_t stride;
    bool uses_minimizers; /* the stride filter has only one of those windows: see minimizer.h */
    /* A byte that every entry contains, or NO_BYTE. Text far from any occurrence is skipped with
     * memchr. */
    uint32_t required_byte;
    uint64_t filter_words;
    uint32_t shard_bits, buckets_in_shard;
    bool all_in_trie; /* most entries are periodic, so the table would not help */
} match_plan;

/* Returns the size that the size mask of a collision group in `class` is relative to. */
static inline size_t get_base_size(const length_class *class) {
    return min_size(class->min_length, MAX_WINDOW);
}

/* Periodic entries such as "baaa...a" all match their window at every position of a run of "a",
 * where the table would try each size in turn. The trie finds the size by binary search. */
static inline bool has_periodic_suffix(entry_view entry) {
    for (size_t period = 1; period <= 16 && entry.size >= period + 16; period++)
        if (memcmp(entry.end - 16, entry.end - 16 - period, 16) == 0)
            return true;
    return false;
}

/* Computes `plan` and, unless the list has no nonempty entry, the parameters of `main`. */
riddle_status riddle_plan(match_plan *plan, prefilter *main, const riddle_entries *entries);

#endif
