/* Searches one block: runs the prefilter, and has the remaining positions confirmed and reported.
 */
#include "base/simd_lanes.h"
#include "match/prefilter_steps.h"
#include "match/report.h"

enum { MIN_POSITIONS_FOR_ROUNDS = 64, MAX_ROUND_WIDTH = 9, MIN_BATCH_SIZE = 32 };

static size_t list_positions(const scan_state *scan, const uint64_t *bitmap, size_t expected) {
    uint16_t *positions = scan->scratch->positions;
    size_t count =
        simd_list_all_bits(positions, bitmap, div_round_up(scan->block_size, 64), expected);
    memset(positions + count, 0, LANE_COUNT * sizeof *positions);
    return count;
}

static size_t find_matches(const scan_state *scan, const uint16_t *positions, size_t count,
                           bool may_use_cache) {
    if (may_use_cache && count >= MIN_BATCH_SIZE && scan->scratch->cache.line_count &&
        scan->state->options.boundary == RIDDLE_ANYWHERE)
        return KERNEL(riddle_find_cached_matches)(scan, positions, count);
    return KERNEL(riddle_find_matches)(scan, positions, count, scan->scratch->matches);
}

/* The line ends of a block. A line includes its line end. */
typedef struct {
    size_t word_count;
    uint64_t ends[BLOCK_WORDS];
} line_bitmap;

/* Moves the first position of each line from `pending` to `firsts`, and with it most of those in
 * the next `width` - 1 bytes. Returns their count. */
static size_t take_first_positions(const line_bitmap *lines, size_t width,
                                   uint64_t *restrict pending, uint64_t *restrict firsts) {
    uint64_t carry = 1;
    size_t count = 0;
    for (size_t word = 0; word < lines->word_count; word++) {
        /* Adding 1 at the start of a line carries up to its first position or its end. */
        uint64_t gaps = ~(pending[word] | lines->ends[word]);
        uint64_t sum = gaps + (lines->ends[word] << 1 | carry);
        carry = (sum < gaps) | lines->ends[word] >> 63;
        uint64_t first = sum & pending[word];
        firsts[word] = (first | ((first << width) - first)) & pending[word];
        pending[word] ^= firsts[word];
        count += popcount(firsts[word]);
    }
    return count;
}

/* Removes the positions that follow a bit of `matched` in its line. Returns the remaining count. */
static size_t remove_matched_lines(const line_bitmap *lines, const uint64_t *restrict matched,
                                   uint64_t *restrict pending) {
    uint64_t carry = 0;
    size_t count = 0;
    for (size_t word = 0; word < lines->word_count; word++) {
        uint64_t inside = ~lines->ends[word], sum = inside + ((matched[word] & inside) | carry);
        carry = sum < inside;
        count += popcount(pending[word] &= ~(sum ^ inside));
    }
    return count;
}

/* Confirms the `count` positions of `firsts`. Stores the longest match of each in
 * scratch->first_matches, and sets its bit in `matched`. Where the trie must be searched, sets the
 * bit in `deferred`, because trie searches require ascending ends. */
static void confirm_first_positions(const scan_state *scan, const uint64_t *firsts, size_t count,
                                    bool may_use_cache, uint64_t *restrict matched,
                                    uint64_t *restrict deferred) {
    riddle_scratch *scratch = scan->scratch;
    list_positions(scan, firsts, count);
    for (size_t first = 0; first < count; first += MAX_CONFIRMED_POSITIONS) {
        size_t match_count =
            find_matches(scan, scratch->positions + first,
                         min_size(count - first, MAX_CONFIRMED_POSITIONS), may_use_cache);
        for (size_t i = match_count; i-- > 0;) {
            block_match match = scratch->matches[i];
            uint64_t bit = UINT64_C(1) << match.position % 64;
            scratch->first_matches[match.position] = match;
            matched[match.position / 64] |= bit;
            if (match.size == SEARCH_TRIE) {
                matched[match.position / 64] ^= bit;
                deferred[match.position / 64] |= bit;
            }
        }
    }
}

/* Returns the position of the first line end after `position`, or SIZE_MAX. */
ALWAYS_INLINE size_t find_line_end_after(const line_bitmap *lines, size_t position) {
    size_t word = position / 64;
    uint64_t ends = lines->ends[word] & UINT64_MAX << 1 << position % 64;
    while (!ends) {
        if (++word == lines->word_count)
            return SIZE_MAX;
        ends = lines->ends[word];
    }
    return 64 * word + count_trailing_zeros(ends);
}

/* Reports the matches in scratch->first_matches at the positions of `confirmed`. */
static void report_first_matches(scan_state *scan, const line_bitmap *lines,
                                 const uint64_t *confirmed) {
    const uint16_t *positions = scan->scratch->positions;
    for (size_t i = 0, count = list_positions(scan, confirmed, lines->word_count); i < count; i++) {
        const block_match *match = &scan->scratch->first_matches[positions[i]];
        size_t line_end = find_line_end_after(lines, positions[i]);
        if (match->size == SEARCH_TRIE) {
            block_match *matches = scan->scratch->matches;
            riddle_submit_matches(scan, matches,
                                  KERNEL(riddle_find_matches)(scan, positions + i, 1, matches));
        } else if (line_end < scan->block_size) {
            riddle_report_line(scan, *match, scan->block_start + line_end);
        } else {
            riddle_submit_matches(scan, match, 1);
        }
    }
}

/* For RIDDLE_FIRST_IN_LINE where most lines match early. Each round confirms the first remaining
 * positions of every line, in a range that grows, and drops the lines that matched. When a round
 * drops too few positions, the next one confirms all that remain. */
[[gnu::noinline]] static void confirm_in_rounds(scan_state *scan, size_t pending_count) {
    line_bitmap lines;
    lines.word_count = div_round_up(scan->block_size, 64);
    for (size_t word = 0; word < lines.word_count; word++)
        lines.ends[word] =
            simd_find_byte(scan->block + 64 * word, get_line_end_byte(&scan->state->options));
    uint64_t *pending = scan->scratch->position_bitmap;
    uint64_t firsts[BLOCK_WORDS] = {}, matched[BLOCK_WORDS] = {}, deferred[BLOCK_WORDS] = {};
    for (size_t width = 1; pending_count >= MIN_POSITIONS_FOR_ROUNDS;
         width = min_size(3 * width, MAX_ROUND_WIDTH)) {
        size_t first_count = take_first_positions(&lines, width, pending, firsts);
        /* Only the first positions of lines recur often enough for the cache. */
        confirm_first_positions(scan, firsts, first_count, width == 1, matched, deferred);
        size_t removed_count = pending_count - first_count;
        pending_count = remove_matched_lines(&lines, matched, pending);
        if (width == MAX_ROUND_WIDTH && removed_count - pending_count < lines.word_count / 2)
            break;
    }
    confirm_first_positions(scan, pending, pending_count, false, matched, deferred);
    for (size_t word = 0; word < lines.word_count; word++)
        matched[word] |= deferred[word];
    report_first_matches(scan, &lines, matched);
}

void KERNEL(riddle_confirm_in_order)(scan_state *scan, size_t count) {
    const uint16_t *positions = scan->scratch->positions;
    for (size_t first = 0, batch_size; first < count; first += batch_size) {
        while (first < count && scan->block_start + positions[first] < scan->scanned_to)
            first++;
        /* The batches start small, because the callback may stop the scan at its first match. */
        scan->batch_size = min_size(2 * scan->batch_size + MIN_BATCH_SIZE, MAX_CONFIRMED_POSITIONS);
        batch_size = min_size(count - first, scan->batch_size);
        size_t match_count = find_matches(scan, positions + first, batch_size,
                                          scan->state->options.report != RIDDLE_FIRST_IN_LINE);
        if (match_count)
            riddle_submit_matches(scan, scan->scratch->matches, match_count);
    }
}

[[gnu::noinline]] static void run_trial(const scan_state *scan) {
    strategy_tuner *tuner = &scan->scratch->tuner;
    size_t size = min_size(scan->block_size, tuner->sample_size);
    prefilter_pass current, trial;
    KERNEL(riddle_run_prefilter)(&current, scan, tuner->current, size);
    KERNEL(riddle_run_prefilter)(&trial, scan, tuner->trial, size);
    riddle_record_trial(tuner, size, current.cost, trial.cost);
}

void KERNEL(riddle_search_block)(scan_state *scan) {
    strategy_tuner *tuner = &scan->scratch->tuner;
    if ((tuner->bytes_until_trial -= (ptrdiff_t)scan->block_size) <= 0)
        run_trial(scan);
    prefilter_pass pass;
    KERNEL(riddle_run_prefilter)(&pass, scan, tuner->current, scan->block_size);
    scan->is_block_nul_free = pass.is_nul_free;
    scan->scratch->had_positions = pass.position_count > 0;
    if (pass.word_count == BLOCK_WORDS)
        riddle_record_block_cost(tuner, pass.cost);
    if (pass.position_count == 0)
        return;
    if (scan->scratch->skips_much_text && pass.position_count >= MIN_POSITIONS_FOR_ROUNDS &&
        scan->state->options.report == RIDDLE_FIRST_IN_LINE) {
        convert_to_bitmap(&pass);
        confirm_in_rounds(scan, pass.position_count);
    } else {
        convert_to_list(&pass);
        KERNEL(riddle_confirm_in_order)(scan, pass.position_count);
    }
}
