/* Finds the fixed-width windows of many sequences in a text: Rabin-Karp with a stride.
 *
 * The entries' symbols (bases or words) are concatenated, and a window is identified by the
 * position of its first symbol, so no window is stored as a string. A search has two steps:
 *
 *   1. Every window of `width` symbols contains one seed of `seed_width` symbols that starts at a
 *      multiple of stride = width - seed_width + 1 in the text. Only those seeds are hashed, and
 *      tested against a Bloom filter of all the entries' seeds.
 *   2. For a seed that passes, each of the `stride` windows that contain it is looked up in a hash
 *      table of the distinct windows, and compared symbol by symbol.
 *
 * Step 2 costs O(1) probes for each position however repetitive the entries are, and no result
 * depends on a hash. kmer_index.c and passage_index.c supply the symbols and hashes. */
#ifndef RIDDLE_WINDOW_WINDOW_TABLE_H
#define RIDDLE_WINDOW_WINDOW_TABLE_H

#include "base/array.h"
#include "riddle/matcher.h"
#include "text/span.h"

enum { MAX_WINDOW_WIDTH = 256 };

constexpr size_t MAX_SYMBOL_COUNT = UINT32_MAX - 1;
constexpr size_t NO_POSITION = SIZE_MAX;

typedef struct {
    size_t width, seed_width, stride;
    size_t entry_count, short_entry_count; /* a short entry has no window, and never matches */
    riddle_array entry_starts; /* of uint32_t: each entry's first position, then the end */

    riddle_region seed_filter; /* 64-bit words, with four bits for each seed */
    size_t filter_word_count;

    /* Linear probing. A slot is 0, or 1 + a position, with hash bits above `position_mask`. */
    riddle_region slots;
    size_t slot_count;
    uint32_t position_mask;

    /* By position: 0, or 1 + the position of the same window in the next entry that has it. It is
     * allocated when two entries first share a window. */
    riddle_region links;
} window_table;

typedef struct {
    uint8_t terminator; /* no match contains this byte or NUL */
    bool first_only;    /* report one window of one entry between two terminators */
} window_scan_options;

/* One thread's results and working memory. Zero-initialize it. */
typedef struct {
    /* Of riddle_match, in order of offset. Overlapping windows of an entry form one match. */
    riddle_array matches;
    riddle_array last_matches; /* of uint32_t, by entry: an index into `matches`, possibly stale */
} window_matches;

static inline size_t get_entry_start(const window_table *table, size_t entry) {
    return ARRAY_ITEMS(&table->entry_starts, uint32_t)[entry];
}

/* Allocates the filter and the slots, once `entry_starts` is complete. */
riddle_status riddle_window_table_allocate(window_table *table);
void riddle_window_table_destroy(window_table *table);

ALWAYS_INLINE uint64_t *get_seed_word(const window_table *table, uint64_t hash) {
    return (uint64_t *)table->seed_filter.data + reduce_hash32(hash, table->filter_word_count);
}

ALWAYS_INLINE uint64_t get_seed_bits(uint64_t hash) {
    const uint64_t one = 1;
    return one << (hash & 63) | one << (hash >> 6 & 63) | one << (hash >> 12 & 63) |
           one << (hash >> 18 & 63);
}

ALWAYS_INLINE bool may_have_seed(const window_table *table, uint64_t hash) {
    return (get_seed_bits(hash) & ~*get_seed_word(table, hash)) == 0;
}

/* Folds a 128-bit product, so that every bit of `word` affects every bit of the result. */
ALWAYS_INLINE uint64_t mix_word(uint64_t word, uint64_t odd_key) {
    __extension__ unsigned __int128 product = (unsigned __int128)word * odd_key;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint32_t *get_home_slot(const window_table *table, uint64_t hash) {
    return (uint32_t *)table->slots.data + reduce_hash64(hash, table->slot_count);
}

/* Returns whether the window that `context` describes equals the one at `position`. */
typedef bool window_equals_fn(const void *context, size_t position);

/* Returns the slot of the window, or the empty slot where it belongs. */
ALWAYS_INLINE uint32_t *find_window_slot(const window_table *table, uint64_t hash,
                                         window_equals_fn *equals, const void *context) {
    uint32_t *slot = get_home_slot(table, hash), *slots = table->slots.data;
    while (*slot && (((*slot ^ (uint32_t)hash) & ~table->position_mask) ||
                     !equals(context, (*slot & table->position_mask) - 1)))
        slot = slot + 1 == slots + table->slot_count ? slots : slot + 1;
    return slot;
}

/* Returns the window's position in the first entry that has it, or NO_POSITION. */
ALWAYS_INLINE size_t get_slot_position(const window_table *table, const uint32_t *slot) {
    return (size_t)(*slot & table->position_mask) - 1;
}

bool riddle_link_windows(window_table *table, size_t position, size_t next_position);

/* Adds the window at `position` of `entry`. Entries must be added from the last to the first. */
ALWAYS_INLINE bool insert_window(window_table *table, size_t entry, size_t position, uint64_t hash,
                                 window_equals_fn *equals, const void *context) {
    uint32_t *slot = find_window_slot(table, hash, equals, context);
    if (*slot && get_slot_position(table, slot) < get_entry_start(table, entry + 1))
        return true;
    if (*slot && !riddle_link_windows(table, position, get_slot_position(table, slot)))
        return false;
    *slot = ((uint32_t)hash & ~table->position_mask) | (uint32_t)(position + 1);
    return true;
}

/* Returns the offset of the first terminator or NUL in text[offset, end), or `end`. */
static inline size_t find_terminator(const uint8_t *text, size_t offset, size_t end,
                                     uint8_t terminator) {
    return (size_t)(find_byte_or_nul((span){text + offset, text + end}, terminator) - text);
}

/* Starts a scan. */
bool riddle_reset_window_matches(window_matches *found, const window_table *table);

/* Records that bytes [start, end) of the text equal the window at `position`, for each entry that
 * has it. Calls must come in order of `start`. */
bool riddle_record_window(window_matches *found, const window_table *table, size_t position,
                          size_t start, size_t end, bool first_only);

void riddle_window_matches_destroy(window_matches *found);

#endif
