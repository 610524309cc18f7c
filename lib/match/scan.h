/* The state of a scan. Text is processed in blocks. Each stage runs over a whole block and leaves
 * an array for the next, so that its loops have no unpredictable branches and can prefetch:
 *
 *   prefilter_kernel.c  text -> positions      SIMD tests that the strategy selects
 *   confirm_kernel.c    positions -> matches   Bloom filters, then the table, then a comparison
 *   report.c            matches -> callback
 *
 * search_kernel.c drives them. short_text_kernel.c replaces the first stage for a short text.
 *
 * A "position" is the index of a match's last byte in the block. An "end" is the index in the text
 * after that byte. */
#ifndef RIDDLE_MATCH_SCAN_H
#define RIDDLE_MATCH_SCAN_H

#include "match/match_cache.h"
#include "match/strategy.h"
#include "text/utf8.h"

enum {
    BLOCK_SIZE = 16384,
    BLOCK_WORDS = BLOCK_SIZE / 64,
    /* The bytes that the stages may load around a block. Near the ends of the text they get a
     * padded copy. */
    BLOCK_BEFORE = MAX_WINDOW + 64,
    BLOCK_AFTER = 128,
    BEFORE_WORDS = BLOCK_BEFORE / 64,
    WORDS_SLACK = 32, /* the words that a vector loop may access past the last one */
    PADDED_BLOCK_SIZE = 4096,
    BITMAP_MARGIN = 8, /* the words before the first one, of which a vector loop may read one */
    BITMAP_WORDS = BITMAP_MARGIN + BEFORE_WORDS + BLOCK_WORDS + WORDS_SLACK + 3,
    /* The later stages take this many positions at a time, which bounds their arrays. */
    MAX_CONFIRMED_POSITIONS = 512,
    MATCH_CAPACITY =
        MAX_CONFIRMED_POSITIONS * MAX_CLASSES * (2 * MAX_BY_WINDOW + COLLISION_SIZES + 1) + 8,
    POSITION_CAPACITY = BLOCK_BEFORE + BLOCK_SIZE + 128,
};

/* A position whose window passed the Bloom filter of a length class. */
typedef struct {
    uint32_t hash;
    uint16_t position;
    uint16_t class_index;
} match_candidate;

/* An entry that ends, or may end, at a position. */
typedef struct {
    uint32_t entry, size;
    uint32_t position;
} block_match;

/* The size of a block_match that stands for all entries of the trie at its position. */
constexpr uint32_t SEARCH_TRIE = UINT32_MAX;

/* Leftmost-longest matches that a match with a later end could still replace. */
typedef struct {
    riddle_match *items;
    size_t first, end, capacity;
    uint64_t reported_end; /* the end of the last reported match */
} match_queue;

/* The state that persists between the pieces of a stream. */
typedef struct {
    riddle_scan_options options;
    match_queue queue;
    bool line_reported;
    bool stopped;
} report_state;

struct riddle_scratch {
    strategy_tuner tuner;
    /* The previous block's lines matched so early that it pays to confirm positions in rounds. */
    bool skips_much_text;
    bool had_positions;         /* the previous block's prefilter passed some */
    bool tracks_nuls;           /* see nul_tracking.h */
    size_t max_short_text_size; /* for riddle_filter_short_text; 0 if that cannot be used */
    size_t nul_free_size;
    size_t prefetched_to; /* an index in the text; see reserve_prefetches */
    match_cache cache;
    trie_cursor cursor;
    match_queue queue;
    uint8_t *folded;
    size_t fold_step; /* the number of end positions in one folded chunk */
    fold_shifts shifts;

    /* Bit i: position i passed the prefilter. */
    alignas(CACHE_LINE) uint64_t position_bitmap[BLOCK_WORDS];
    uint64_t outlier_bitmap[BLOCK_WORDS];
    /* Temporary bitmaps of the prefilter, which start up to BEFORE_WORDS before the block. */
    uint64_t boundaries[BITMAP_WORDS], runs[BITMAP_WORDS], work[2][BITMAP_WORDS];
    alignas(CACHE_LINE) uint8_t padded[BLOCK_BEFORE + PADDED_BLOCK_SIZE + BLOCK_AFTER];

    /* The rest is not initialized. */
    uint16_t positions[POSITION_CAPACITY];
    uint16_t probe_positions[POSITION_CAPACITY]; /* where a step looks up the text */
    match_candidate candidates[MAX_CONFIRMED_POSITIONS * MAX_CLASSES];
    block_match first_matches[BLOCK_SIZE]; /* by position, for RIDDLE_FIRST_IN_LINE */
    block_match matches[MATCH_CAPACITY];
    block_match missed_matches[MATCH_CAPACITY]; /* of the positions that are not in `cache` */
};

typedef struct {
    const riddle_matcher *matcher;
    riddle_scratch *scratch;
    report_state *state;
    riddle_match_fn *on_match;
    void *context;

    /* The caller's text, or a folded chunk of it. Its ends are treated as the ends of the whole
     * text. */
    const uint8_t *text;
    size_t size;
    uint64_t offset;           /* of `text` in the stream */
    const fold_shifts *shifts; /* nullptr if folding changed no offsets */
    size_t scanned_to, stop;   /* the ends in (scanned_to, stop] remain */

    const uint8_t *block; /* text + block_start, or a padded copy of it */
    size_t block_start, block_size;
    size_t batch_size; /* of the positions that are confirmed before they are reported */
    size_t skipped;    /* bytes of the block skipped after a line's first match */
    bool block_matched;
    bool is_block_nul_free; /* false if unknown */
    bool tracks_nuls;       /* scratch->nul_free_size can still grow */
} scan_state;

static inline uint8_t get_line_end_byte(const riddle_scan_options *options) {
    return options->line_end == RIDDLE_NUL ? '\0' : '\n';
}

/* Returns the address of the next `line_count` cache lines of text for the caller to prefetch. A
 * pass over the text is limited by memory, so the loops that only compute load part of the next
 * block meanwhile. */
static inline const uint8_t *reserve_prefetches(const scan_state *scan, size_t line_count) {
    size_t first = scan->scratch->prefetched_to;
    if (first > scan->block_start + 2 * scan->block_size)
        return scan->block; /* is cached already */
    scan->scratch->prefetched_to = first + line_count * CACHE_LINE;
    return scan->text + first;
}

static inline bool folds_unicode(const riddle_matcher *matcher) {
    return matcher->ignore_case && matcher->charset.unicode;
}

/* Returns the size in the caller's bytes, which can exceed the size of the folded entry. */
static inline size_t get_max_match_size(const riddle_matcher *matcher) {
    return (size_t)matcher->plan.max_length * (folds_unicode(matcher) ? FOLD_MAX_SHRINK : 1);
}

/* The number of the caller's bytes, before and after an end position, that determine the matches
 * there. A match may start or end inside a character, whose other bytes determine its folding,
 * and the adjacent character may be a word character. */
static inline size_t get_context_before(const riddle_matcher *matcher) {
    return get_max_match_size(matcher) + 2 * (size_t)UTF8_MAX_SIZE;
}

static inline size_t get_context_after(const riddle_matcher *matcher,
                                       const riddle_scan_options *options) {
    return options->boundary != RIDDLE_ANYWHERE || folds_unicode(matcher) ? 2 * UTF8_MAX_SIZE : 0;
}

/* Reports the matches that end in (from, to] of `text`, which starts at `offset` in its stream.
 * `text` must include the context around those ends, as far as the stream has any. */
void riddle_scan_range(scan_state *scan, riddle_bytes text, uint64_t offset, size_t from,
                       size_t to);

/* Runs all stages on scan->block. */
typedef void search_block_fn(scan_state *scan);
DECLARE_KERNELS(search_block_fn, riddle_search_block);

/* The prefilter for a whole text whose padded copy is `block`, and whose `size` is from
 * plan.min_length to scratch->max_short_text_size. Lists the positions that pass in
 * scratch->positions, and returns their count. Returns SIZE_MAX if so many pass that
 * riddle_search_block is faster. */
typedef size_t filter_short_text_fn(const riddle_matcher *matcher, riddle_scratch *scratch,
                                    const uint8_t *block, size_t size);
DECLARE_KERNELS(filter_short_text_fn, riddle_filter_short_text);

/* Confirms and reports the first `count` of scratch->positions. */
typedef void confirm_in_order_fn(scan_state *scan, size_t count);
DECLARE_KERNELS(confirm_in_order_fn, riddle_confirm_in_order);

/* Stores in `matches` the matches at up to MAX_CONFIRMED_POSITIONS ascending positions that
 * satisfy the boundary rule, ordered by position and then longest first. Returns their count.
 * `positions` must be followed by 7 more valid positions. */
typedef size_t find_matches_fn(const scan_state *scan, const uint16_t *positions, size_t count,
                               block_match *matches);
DECLARE_KERNELS(find_matches_fn, riddle_find_matches);

/* Like riddle_find_matches into scratch->matches, through scratch->cache. Requires RIDDLE_ANYWHERE
 * and at least one position. */
typedef size_t find_cached_matches_fn(const scan_state *scan, const uint16_t *positions,
                                      size_t count);
DECLARE_KERNELS(find_cached_matches_fn, riddle_find_cached_matches);

#endif
