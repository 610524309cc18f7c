/* The prefilter steps that work on runs of the list's alphabet. SIMD code turns the text into
 * bitmaps of byte classes, and the rest is arithmetic on those bitmaps. */
#include "match/anchor.h"
#include "match/prefilter_steps.h"

/* Returns a superset of the bytes that can be adjacent to a match. report.h has the exact test. */
static const byte_set *get_boundary_bytes(const riddle_scan_options *options) {
    /* All but 0-9 (rows 0 to 9, bit 3), A-Z and a-z (bits 4 to 7), and '_' (row 15, bit 5). */
    static const byte_set word_boundaries = {{0x57, 0x07, 0x07, 0x07, 0x07, 0x07, 0x07, 0x07, 0x07,
                                              0x07, 0x0f, 0xaf, 0xaf, 0xaf, 0xaf, 0x8f},
                                             true};
    static const byte_set line_boundaries[] = {
        [RIDDLE_LF] = {.rows['\n'] = 1},
        [RIDDLE_LF_OR_CRLF] = {.rows = {['\n'] = 1, ['\r'] = 1}},
        [RIDDLE_NUL] = {.rows['\0'] = 1},
    };
    return options->boundary == RIDDLE_WHOLE_WORD ? &word_boundaries
                                                  : &line_boundaries[options->line_end];
}

/* Returns the number of words before the block that the run test needs. */
static size_t get_lookbehind_words(const prefilter *filter) {
    return div_round_up(min_size(filter->min_length, MAX_WINDOW), 64);
}

void KERNEL(riddle_test_boundaries)(prefilter_pass *pass) {
    const scan_state *scan = pass->scan;
    simd_set members = simd_set_load(get_boundary_bytes(&scan->state->options));
    size_t before = get_lookbehind_words(pass->filter), word_count = pass->word_count;
    uint64_t *restrict boundaries = scan->scratch->boundaries, *restrict bitmap = pass->bitmap;
    const uint8_t *text = scan->block - 64 * before;
    for (size_t word = 0; word <= before + word_count; word++) {
        __builtin_prefetch(text + 64 * word + PREFETCH_DISTANCE);
        boundaries[word] = simd_find_members(text + 64 * word, &members);
    }
    size_t count = 0;
    for (size_t word = 0; word < word_count; word++)
        count += popcount(bitmap[word] &=
                          boundaries[before + word] >> 1 | boundaries[before + word + 1] << 63);
    pass->position_count = count;
    pass->cost += 7 * (before + word_count + 1);
}

/* Returns the bits of `run` that are at or after a bit of `starts` in the same run of ones: adding
 * a start bit carries through the rest of its run. `previous` is the result for the word before. */
ALWAYS_INLINE uint64_t extend_starts(uint64_t run, uint64_t starts, uint64_t previous) {
    starts = (starts | previous >> 63) & run;
    return (((run + starts) ^ run) | starts) & run;
}

/* Keeps the part of each run from its first byte that follows a boundary. The first run may have
 * had such a byte before these words. */
static void start_runs_at_boundaries(uint64_t *restrict runs, const uint64_t *restrict boundaries,
                                     size_t word_count) {
    uint64_t previous = UINT64_MAX, previous_boundaries = 0;
    for (size_t word = 0; word < word_count; word++) {
        uint64_t starts = boundaries[word] << 1 | previous_boundaries >> 63;
        runs[word] = previous = extend_starts(runs[word], starts, previous);
        previous_boundaries = boundaries[word];
    }
}

/* Stores in `runs` the alphabet bytes, and in `anchored` the part of each run from the
 * `occurrences`-th anchor byte in it. The first run may have had those before these words. One loop
 * does both, because the arithmetic then overlaps with the wait for the text. */
ALWAYS_INLINE void classify_words(prefilter_pass *pass, uint64_t *restrict runs,
                                  uint64_t *restrict anchored, const uint8_t *text,
                                  size_t word_count, const simd_set *alphabet,
                                  const anchor_finder *finder, size_t occurrences) {
    uint64_t previous[MAX_ANCHOR_OCCURRENCES];
    memset(previous, UINT8_MAX, sizeof previous);
    simd_bytes zeros = simd_splat(1);
    for (size_t word = 0; word < word_count; word++) {
        __builtin_prefetch(text + 64 * word + PREFETCH_DISTANCE);
        zeros = simd_collect_zeros(zeros, text + 64 * word);
        uint64_t run = simd_find_members(text + 64 * word, alphabet);
        uint64_t anchors = occurrences ? find_anchors(finder, text + 64 * word) : 0;
        uint64_t starts = anchors;
        for (size_t i = 0; i < occurrences; i++) {
            uint64_t extended = extend_starts(run, starts, previous[i]);
            starts = anchors & (extended << 1 | previous[i] >> 63);
            previous[i] = extended;
        }
        runs[word] = run;
        if (occurrences)
            anchored[word] = previous[occurrences - 1];
    }
    finish_text_pass(pass, !simd_has_zero(zeros));
}

/* `source` may be nullptr, and then only `runs` is filled. */
static void classify_text(prefilter_pass *pass, uint64_t *restrict runs,
                          uint64_t *restrict anchored, size_t before, const anchor *source) {
    const uint8_t *text = pass->scan->block - 64 * before;
    size_t count = before + pass->word_count;
    simd_set alphabet = simd_set_load(&pass->filter->alphabet);
    pass->cost += 7 * count;
    if (!source) {
        classify_words(pass, runs, anchored, text, count, &alphabet, nullptr, 0);
        return;
    }
    pass->cost += count * ((source->byte < NO_BYTE ? 2 : 5) + 2 * source->occurrences);
    anchor_finder finder = make_anchor_finder(source);
    static_assert(MAX_ANCHOR_OCCURRENCES == 4, "the switch has a case for each count");
    switch (source->occurrences) {
        // clang-format off
    case 1: classify_words(pass, runs, anchored, text, count, &alphabet, &finder, 1); break;
    case 2: classify_words(pass, runs, anchored, text, count, &alphabet, &finder, 2); break;
    case 3: classify_words(pass, runs, anchored, text, count, &alphabet, &finder, 3); break;
    default: classify_words(pass, runs, anchored, text, count, &alphabet, &finder, 4); break;
        // clang-format on
    }
}

typedef uint64_t word_vector __attribute__((vector_size(SIMD_WIDTH), aligned(8), may_alias));

/* Keeps the bits whose `extra` (1 to 63) predecessors are also set, by smearing the zero bits in
 * doubling steps. The steps stay in registers, because a shifted load would stall on the
 * preceding stores. Reads bits[-1]. */
static void require_longer_runs(const scan_state *scan, uint64_t *restrict result,
                                const uint64_t *restrict bits, size_t word_count, size_t extra) {
    constexpr size_t VECTORS = 4;
    constexpr size_t STEP = VECTORS * SIMD_WORDS;
    static_assert(STEP <= WORDS_SLACK, "the loop overruns the last word");
    const uint8_t *prefetched = reserve_prefetches(scan, word_count / 2);
    for (size_t word = 0; word < word_count; word += STEP) {
        for (size_t line = 0; line < STEP / 2; line++, prefetched += CACHE_LINE)
            __builtin_prefetch(prefetched);
        word_vector gaps[VECTORS], carried[VECTORS];
        for (size_t i = 0; i < VECTORS; i++) {
            gaps[i] = ~((const word_vector *)(bits + word))[i];
            carried[i] = ~((const word_vector *)(bits + word - 1))[i] >> (64 - extra);
        }
        for (size_t spread = 0, shift; spread < extra; spread += shift) {
            shift = min_size(spread + 1, extra - spread);
            for (size_t i = 0; i < VECTORS; i++) {
                gaps[i] |= gaps[i] << shift;
                carried[i] |= carried[i] >> shift;
            }
        }
        for (size_t i = 0; i < VECTORS; i++)
            ((word_vector *)(result + word))[i] = ~(gaps[i] | carried[i]);
    }
}

/* Keeps the positions where `runs`, which starts `before` words before the block, has `length`
 * consecutive bits. The bits shifted in from before its first word are stale, but do not get as far
 * as the block. */
static void require_run_length(prefilter_pass *pass, const uint64_t *runs, size_t before,
                               size_t length) {
    size_t word_count = pass->word_count;
    for (size_t reached = 1, round = 0; reached < length; reached += 63, round++) {
        uint64_t *longer = pass->scan->scratch->work[round % 2] + BITMAP_MARGIN;
        require_longer_runs(pass->scan, longer, runs, before + word_count,
                            min_size(length - reached, 63));
        runs = longer;
        pass->cost += 3 * (before + word_count) + 20;
    }
    uint64_t *restrict bitmap = pass->bitmap;
    for (size_t word = 0; word < word_count; word++)
        bitmap[word] &= runs[before + word];
}

void KERNEL(riddle_test_runs)(prefilter_pass *pass, bool has_boundaries) {
    const prefilter *filter = pass->filter;
    riddle_scratch *scratch = pass->scan->scratch;
    size_t before = get_lookbehind_words(filter);
    uint64_t *runs = scratch->runs + BITMAP_MARGIN, *anchored = scratch->work[1] + BITMAP_MARGIN;
    bool is_classified = false;
    for (size_t i = 0; i < filter->anchor_count; i++) {
        const anchor *source = &filter->anchors[i];
        if (!(pass->steps & STEP_ANCHOR << i) || source->occurrences == 0)
            continue;
        classify_text(pass, runs, anchored, before, source);
        is_classified = true;
        static_assert(MAX_ANCHOR_DISTANCE <= 63, "one round, which writes only to work[0]");
        require_run_length(pass, anchored, before, source->distance + 1);
    }
    if (!is_classified)
        classify_text(pass, runs, anchored, before, nullptr);
    if (has_boundaries) {
        start_runs_at_boundaries(runs, scratch->boundaries, before + pass->word_count);
        pass->cost += 3 * (before + pass->word_count);
    }
    require_run_length(pass, runs, before, min_size(filter->min_length, MAX_WINDOW));
    size_t count = 0;
    for (size_t word = 0; word < pass->word_count; word++)
        count += popcount(pass->bitmap[word]);
    pass->position_count = count;
}
