/* Hashes a batch of windows in SIMD lanes, and probes Bloom filters with the hashes. For kernels.
 *
 * The hash consumes a window in columns of four bytes, from its end backwards. The windows of all
 * widths at one position therefore share their loads and most of their arithmetic. The hash is
 * keyed but not universal: entries that collide form a collision group, which uses entry_hash.h.
 *
 * The filters are register-blocked: a key sets one bit in each byte of one 32-bit word. */
#ifndef RIDDLE_MATCH_WINDOW_HASH_H
#define RIDDLE_MATCH_WINDOW_HASH_H

#include <assert.h>

#include "base/simd_lanes.h"
#include "match/matcher.h"

enum {
    BATCH_SIZE = 256,
    BATCH_VECTORS = BATCH_SIZE / LANE_COUNT,
    SEGMENT_COLUMNS = 4,
    SEGMENT_SIZE = 4 * SEGMENT_COLUMNS,
};

/* One value for each window of a batch. */
typedef union {
    simd_lanes vectors[BATCH_VECTORS];
    uint32_t values[BATCH_SIZE];
} lane_array;

/* Window i ends at base + positions[i] or, if `has_ends`, at ends[i]. The array must be
 * valid up to a multiple of LANE_COUNT. */
typedef struct {
    const uint8_t *base;
    const uint16_t *positions;
    const uint8_t *const *ends;
    bool has_ends;
} window_source;

typedef struct {
    size_t vector_count, max_width;
    size_t loaded_size; /* `columns` is the last segment of this many bytes before each end */
    uint32_t keys[2];
    lane_array columns[SEGMENT_COLUMNS];
    /* The state before each column; the last is the state before the next segment. */
    lane_array states[SEGMENT_COLUMNS + 1];
} window_batch;

ALWAYS_INLINE void start_window_batch(window_batch *batch, const riddle_matcher *matcher,
                                      size_t count, size_t max_width) {
    assert(count <= BATCH_SIZE && max_width <= MAX_WINDOW);
    batch->vector_count = div_round_up(count, LANE_COUNT);
    batch->max_width = max_width;
    batch->loaded_size = 0;
    memcpy(batch->keys, matcher->key.addends, sizeof batch->keys);
}

/* The rounds of the hash, for a uint32_t or a vector of them. */
#define MIX_COLUMN(state, column) FOLD_HIGH_BITS(((state) ^ (column)) * 0x85ebca6bU)
#define FOLD_HIGH_BITS(product) ((product) ^ (product) >> 15)
#define FINISH_HASH(state, key) (((state) ^ (key)) * 0x9e3779b1U)

ALWAYS_INLINE void load_segment(window_batch *batch, window_source source, size_t column_count,
                                bool is_first) {
    ptrdiff_t offset = is_first ? -SEGMENT_SIZE : -(ptrdiff_t)(batch->loaded_size + SEGMENT_SIZE);
    simd_lanes initial_state = (simd_lanes){} + batch->keys[0];
    for (size_t i = 0, vector_count = batch->vector_count; i < vector_count; i++) {
        const uint8_t *rows[LANE_COUNT];
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            rows[lane] = !source.has_ends
                             ? source.base + offset + source.positions[LANE_COUNT * i + lane]
                             : source.ends[LANE_COUNT * i + lane] + offset;
        simd_lanes columns[SEGMENT_COLUMNS];
        load_lane_columns(columns, rows, 0);
        simd_lanes state = is_first ? initial_state : batch->states[SEGMENT_COLUMNS].vectors[i];
        for (size_t column = 0; column < column_count; column++) {
            batch->states[column].vectors[i] = state;
            batch->columns[column].vectors[i] = columns[SEGMENT_COLUMNS - 1 - column];
            state = MIX_COLUMN(state, columns[SEGMENT_COLUMNS - 1 - column]);
        }
        if (column_count == SEGMENT_COLUMNS)
            batch->states[SEGMENT_COLUMNS].vectors[i] = state;
    }
    batch->loaded_size += SEGMENT_SIZE;
}

/* The function that finishes the hashes of one width. */
typedef struct {
    const simd_lanes *states, *columns;
    unsigned shift;
    uint32_t key;
} window_hasher;

/* Loads the bytes that windows of `width` need, and returns their hasher. Successive calls must not
 * decrease `width`. Reads up to SEGMENT_SIZE - 1 bytes before each window. */
ALWAYS_INLINE window_hasher prepare_hasher(window_batch *batch, window_source source,
                                           size_t width) {
    assert(width <= batch->max_width && width + SEGMENT_SIZE > batch->loaded_size);
    if (batch->loaded_size == 0 && batch->max_width <= 8)
        load_segment(batch, source, 2, true);
    else if (batch->loaded_size == 0)
        load_segment(batch, source, SEGMENT_COLUMNS, true);
    while (batch->loaded_size < width)
        load_segment(batch, source, SEGMENT_COLUMNS, false);
    size_t column = (width - 1) / 4 % SEGMENT_COLUMNS;
    return (window_hasher){batch->states[column].vectors, batch->columns[column].vectors,
                           8 * (unsigned)(-width % 4), batch->keys[1] + (uint32_t)width};
}

ALWAYS_INLINE simd_lanes hash_windows(window_hasher hasher, size_t vector) {
    simd_lanes state = MIX_COLUMN(hasher.states[vector], hasher.columns[vector] >> hasher.shift);
    return FINISH_HASH(state, hasher.key);
}

/* Computes the same hashes without a batch, for a `width` of at most 8. */
ALWAYS_INLINE simd_lanes hash_short_windows(const uint32_t keys[2],
                                            const uint8_t *const ends[LANE_COUNT], size_t width) {
    simd_lanes columns[SEGMENT_COLUMNS];
    load_lane_columns(columns, ends, -SEGMENT_SIZE);
    simd_lanes state = (simd_lanes){} + keys[0], last = columns[SEGMENT_COLUMNS - 1];
    if (width > 4) {
        state = MIX_COLUMN(state, last);
        last = columns[SEGMENT_COLUMNS - 2];
    }
    state = MIX_COLUMN(state, last >> 8 * (unsigned)(-width % 4));
    return FINISH_HASH(state, keys[1] + (uint32_t)width);
}

/* Computes the same hash for one window, with less latency than a batch. */
ALWAYS_INLINE uint32_t hash_window(const riddle_matcher *matcher, const uint8_t *end,
                                   size_t width) {
    uint32_t keys[2], column;
    memcpy(keys, matcher->key.addends, sizeof keys);
    uint32_t state = keys[0];
    for (size_t back = 4; back < width + 4; back += 4) {
        memcpy(&column, end - back, sizeof column);
        state = MIX_COLUMN(state, column >> 8 * saturating_sub(back, width));
    }
    return FINISH_HASH(state, keys[1] + (uint32_t)width);
}

/* Scales a hash, or a vector of hashes, to a word index. It preserves their order, so that a shard
 * is a contiguous range of words. */
#define GET_WORD_INDEX(filter, hash)                                                               \
    (((hash) >> 4) * (uint32_t)(filter).mantissa >> (MAX_FILTER_EXPONENT - (filter).exponent))

/* For each byte of a filter word, the index of the bit that a hash sets in it. */
#define GET_BIT_INDICES(hash) ((hash) * 0xc2b2ae35U >> 5 & 0x07070707)

ALWAYS_INLINE simd_lanes get_filter_bits(simd_lanes hashes) {
    return expand_bit_indices(GET_BIT_INDICES(hashes));
}

ALWAYS_INLINE bool is_in_filter(const riddle_matcher *matcher, window_filter filter,
                                uint32_t hash) {
    uint32_t indices = GET_BIT_INDICES(hash), bits = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        bits |= UINT32_C(1) << ((indices | 0x18100800) >> shift & 31);
    return (bits & ~matcher->filters[filter.first_word + GET_WORD_INDEX(filter, hash)]) == 0;
}

/* Returns whether `filter` is small enough to stay in the L2 cache. */
ALWAYS_INLINE bool is_filter_cached(window_filter filter) {
    return (size_t)filter.mantissa << filter.exponent <= 1 << 16;
}

/* The probes of a batch in one filter. They are computed in one loop and read in the next, so that
 * many cache misses overlap. */
typedef struct {
    lane_array hashes, word_indices;
} filter_probes;

ALWAYS_INLINE void set_probes(filter_probes *probes, size_t vector, window_filter filter,
                              simd_lanes hashes) {
    probes->hashes.vectors[vector] = hashes;
    probes->word_indices.vectors[vector] = GET_WORD_INDEX(filter, hashes);
}

/* Returns 0 in the lanes whose hash is in the filter that has `words`. */
ALWAYS_INLINE simd_lanes get_missing_bits(const uint32_t *words, const filter_probes *probes,
                                          size_t vector) {
    return get_filter_bits(probes->hashes.vectors[vector]) &
           ~gather_lanes(words, probes->word_indices.values + LANE_COUNT * vector);
}

#endif
