/* Splits text into blocks for the search stages, after case folding if the matcher ignores case. */
#include <assert.h>
#include <stdlib.h>

#include "match/nul_tracking.h"
#include "match/report.h"

enum {
    MIN_IN_PLACE_SIZE = 1024, /* copying fewer bytes is faster than scanning another block */
    MIN_FOLD_STEP = 2 * BLOCK_SIZE,
    /* See riddle_scratch.skips_much_text. */
    MIN_SKIPPED_PERCENT = 25,
    MAX_SHORT_TEXT_SIZE = 256,
};

/* Returns the size up to which riddle_filter_short_text is faster than a tuned strategy, or 0 if
 * the matcher lacks a q-gram table and a Bloom filter that have all its entries. */
static size_t get_max_short_text_size(const riddle_matcher *matcher) {
    const match_plan *plan = &matcher->plan;
    if (matcher->ignore_case || !matcher->qgram_prefilter.step || plan->min_length == 0 ||
        plan->min_length < plan->main_min_length ||
        (plan->class_count != 1 && !plan->suffix_filter.width))
        return 0;
    /* Without Teddy probes, more false positives reach its scalar loop. */
    return matcher->prefilters[PREFILTER_ALL].teddy.count ? MAX_SHORT_TEXT_SIZE
                                                          : MAX_SHORT_TEXT_SIZE / 2;
}

riddle_scratch *riddle_scratch_new(const riddle_matcher *matcher) {
    size_t cursor_size = riddle_trie_cursor_size(&matcher->trie);
    size_t queued = riddle_get_queue_capacity(matcher);
    /* The context around a chunk is folded again with the next chunk, so it must be a small
     * fraction. */
    size_t around = get_context_before(matcher) + 2 * (size_t)UTF8_MAX_SIZE;
    size_t fold_step = max_size(MIN_FOLD_STEP, 2 * around);
    size_t folded = matcher->ignore_case ? fold_step + around : 0;
    size_t shifts = folds_unicode(matcher) ? folded / 2 : 0;

    /* Sized for the worst case. The arrays are not cleared, so unused pages are never faulted
     * in. */
    size_t cache_size = get_cache_line_count(matcher) * sizeof(cache_line);
    size_t size = sizeof(riddle_scratch) + cache_size + cursor_size +
                  queued * sizeof(riddle_match) + shifts * sizeof(fold_shift) + folded;
    riddle_scratch *scratch = aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
    if (!scratch)
        return nullptr;
    memset(scratch, 0, offsetof(riddle_scratch, positions));
    riddle_init_tuner(&scratch->tuner, matcher);
    scratch->max_short_text_size = get_max_short_text_size(matcher);
    /* Each position of such a long entry may cost a trie search, so scan_blocks must not scan a
     * first block where it could skip to the required byte. */
    scratch->had_positions = matcher->plan.max_length > MAX_TABLE_ENTRY_SIZE;
    /* The first periods are bypassed, so that a short text does not pay for clearing the cache. */
    scratch->cache = (match_cache){.lines = (cache_line *)(scratch + 1),
                                   .line_count = get_cache_line_count(matcher),
                                   .bypassed_periods = 4};
    uint8_t *arrays = (uint8_t *)(scratch + 1) + cache_size;
    riddle_trie_cursor_lay_out(&scratch->cursor, &matcher->trie, arrays);
    scratch->queue =
        (match_queue){.items = (riddle_match *)(arrays + cursor_size), .capacity = queued};
    scratch->shifts.items = (fold_shift *)(scratch->queue.items + queued);
    scratch->folded = (uint8_t *)(scratch->shifts.items + shifts);
    scratch->fold_step = fold_step;
    return scratch;
}

size_t riddle_matcher_get_max_match_size(const riddle_matcher *matcher) {
    return get_max_match_size(matcher);
}

void riddle_scratch_free(riddle_scratch *scratch) {
    free(scratch);
}

void riddle_track_nuls(riddle_scratch *scratch) {
    scratch->tracks_nuls = true;
    scratch->max_short_text_size = 0; /* riddle_filter_short_text does not test for NUL */
}

size_t riddle_get_nul_free_size(const riddle_scratch *scratch) {
    return scratch->nul_free_size;
}

/* Searches for NUL from the end of the known prefix to offset `end` of the caller's text. `text`
 * starts at its `offset`. */
static void search_for_nul(scan_state *scan, const uint8_t *text, size_t offset, size_t end) {
    size_t from = scan->scratch->nul_free_size;
    if (from >= end)
        return;
    const uint8_t *nul = memchr(text + (from - offset), '\0', end - from);
    scan->scratch->nul_free_size = nul ? offset + (size_t)(nul - text) : end;
    scan->tracks_nuls = !nul;
}

/* Searches the bytes up to the block's end that the prefilter has not tested for NUL. */
static void extend_nul_free_prefix(scan_state *scan) {
    size_t start = scan->offset + scan->block_start, end = start + scan->block_size;
    search_for_nul(scan, scan->text, scan->offset, scan->is_block_nul_free ? start : end);
    if (scan->tracks_nuls)
        scan->scratch->nul_free_size = end;
}

/* Copies `size` bytes at `start`, and `before` bytes before them, into scratch->padded, with a line
 * end on each side, which satisfies every boundary rule. Stale bytes beyond those are part of no
 * match, and can only add candidates. Returns the copy of `start`. */
static const uint8_t *copy_padded(riddle_scratch *scratch, const uint8_t *start, size_t before,
                                  size_t size, uint8_t line_end) {
    uint8_t *block = scratch->padded + BLOCK_BEFORE;
    /* The prefilter prefetches from the copy, so prefetch the caller's following bytes here:
     * they are often the next text. */
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(start + at + PREFETCH_DISTANCE);
    memcpy(block - before, start - before, before + size);
    *(block - before - 1) = block[size] = line_end;
    return block;
}

static const uint8_t *pad_block(const scan_state *scan) {
    return copy_padded(scan->scratch, scan->text + scan->block_start,
                       min_size(scan->block_start, BLOCK_BEFORE - 1),
                       min_size(scan->size - scan->block_start, scan->block_size + 1),
                       get_line_end_byte(&scan->state->options));
}

static void choose_block(scan_state *scan) {
    size_t start = scan->scanned_to, remaining = scan->stop - start;
    size_t safe = start < BLOCK_BEFORE ? 0 : saturating_sub(scan->size - start, BLOCK_AFTER);
    scan->block_start = start;
    if (safe >= min_size(remaining, MIN_IN_PLACE_SIZE)) {
        /* Ending on a cache line boundary aligns the next block's loads. */
        size_t aligned = BLOCK_SIZE - (uintptr_t)(scan->text + start) % CACHE_LINE;
        scan->block_size = min_size(min_size(remaining, safe), aligned);
        scan->block = scan->text + start;
    } else {
        /* A long text needs a copy only until enough bytes precede the block. */
        bool is_head = start < BLOCK_BEFORE && remaining > PADDED_BLOCK_SIZE;
        scan->block_size = min_size(remaining, is_head ? BLOCK_BEFORE : PADDED_BLOCK_SIZE);
        scan->block = pad_block(scan);
    }
}

/* Advances to the first end position whose match could contain the required byte. Returns the
 * last end position that this occurrence of the byte covers. */
static size_t skip_to_required_byte(scan_state *scan) {
    const match_plan *plan = &scan->matcher->plan;
    size_t from = saturating_sub(scan->scanned_to + 1, plan->max_length);
    const uint8_t *found = memchr(scan->text + from, (int)plan->required_byte, scan->stop - from);
    size_t position = found ? (size_t)(found - scan->text) : scan->stop;
    scan->scanned_to = max_size(scan->scanned_to, position);
    return position + plan->max_length;
}

/* Skips text that periodically repeats a block without matches, such as the zeros of a disk
 * image. */
static void skip_periodic_text(scan_state *scan) {
    enum { STEP = 256 };
    const trie_cursor *cursor = &scan->scratch->cursor;
    if (cursor->periodic_length < scan->matcher->plan.max_length + (size_t)UTF8_MAX_SIZE ||
        cursor->period > scan->block_size || cursor->last_end <= scan->block_start)
        return;
    size_t end = cursor->last_end;
    while (end + STEP <= scan->stop &&
           memcmp(scan->text + end, scan->text + end - cursor->period, STEP) == 0)
        end += STEP;
    scan->scanned_to = max_size(scan->scanned_to, end - UTF8_MAX_SIZE);
}

static void scan_block(scan_state *scan) {
    assert(scan->block_size > 0 && scan->block_size <= BLOCK_SIZE);
    scan->skipped = 0;
    scan->scratch->prefetched_to =
        max_size(scan->scratch->prefetched_to, scan->block_start + 3 * (size_t)PREFETCH_DISTANCE);
    scan->block_matched = false;
    DISPATCH_KERNEL(scan->matcher->charset.kernel, riddle_search_block)(scan);
    scan->scratch->skips_much_text = 100 * scan->skipped > MIN_SKIPPED_PERCENT * scan->block_size;
    scan->scanned_to = max_size(scan->scanned_to, scan->block_start + scan->block_size);
    if (scan->tracks_nuls)
        extend_nul_free_prefix(scan);
    if (!scan->block_matched)
        skip_periodic_text(scan);
}

static void scan_blocks(scan_state *scan) {
    scan->scratch->prefetched_to = 0;
    if (scan->matcher->trie.node_count)
        riddle_trie_restart(&scan->scratch->cursor);
    if (scan->state->line_reported)
        riddle_skip_line(scan);
    scan->scanned_to =
        max_size(scan->scanned_to, min_size(scan->matcher->plan.min_length - 1, scan->stop));
    size_t covered_to = scan->matcher->plan.required_byte == NO_BYTE ? SIZE_MAX : 0;
    while (scan->scanned_to < scan->stop) {
        /* Skipped text needs its own search for NUL, which is slower than a prefilter that rejects
         * every position. */
        if (scan->scanned_to >= covered_to &&
            (!scan->tracks_nuls || scan->scratch->had_positions)) {
            covered_to = skip_to_required_byte(scan);
            continue;
        }
        choose_block(scan);
        scan_block(scan);
    }
}

[[gnu::noinline]] static void scan_folded(scan_state *scan, riddle_bytes text, uint64_t offset,
                                          size_t from, size_t to) {
    const riddle_matcher *matcher = scan->matcher;
    riddle_scratch *scratch = scan->scratch;
    size_t start = saturating_sub(from, get_context_before(matcher));
    size_t end = min_size(text.size, to + get_context_after(matcher, &scan->state->options));
    scan->text = scratch->folded;
    scan->size = riddle_fold(&matcher->case_folder, scratch->folded,
                             (const uint8_t *)text.data + start, end - start, &scratch->shifts);
    scan->offset = offset + start;
    scan->shifts = scratch->shifts.count ? &scratch->shifts : nullptr;
    if (scan->tracks_nuls)
        search_for_nul(scan, text.data, 0, from);
    scan->tracks_nuls &= !scan->shifts;
    scan->scanned_to = riddle_get_folded_offset(&scratch->shifts, from - start);
    scan->stop = riddle_get_folded_offset(&scratch->shifts, to - start);
    scan_blocks(scan);
}

void riddle_scan_range(scan_state *scan, riddle_bytes text, uint64_t offset, size_t from,
                       size_t to) {
    assert(to <= text.size);
    if (scan->matcher->plan.class_count == 0 || scan->state->stopped || from >= to)
        return;
    if (scan->matcher->ignore_case) {
        size_t step = scan->scratch->fold_step;
        for (; from < to && !scan->state->stopped; from += step)
            scan_folded(scan, text, offset, from, min_size(from + step, to));
        return;
    }
    scan->text = text.data;
    scan->size = text.size;
    scan->offset = offset;
    scan->scanned_to = from;
    scan->stop = to;
    scan_blocks(scan);
}

/* Confirms the `position_count` positions of riddle_filter_short_text. */
static void confirm_short_text(scan_state *scan, riddle_bytes text, size_t position_count) {
    scan->text = text.data;
    scan->size = scan->stop = scan->block_size = text.size;
    scan->block = scan->scratch->padded + BLOCK_BEFORE;
    scan->scratch->prefetched_to = SIZE_MAX; /* copy_padded has prefetched */
    if (scan->matcher->trie.node_count)
        riddle_trie_restart(&scan->scratch->cursor);
    DISPATCH_KERNEL(scan->matcher->charset.kernel, riddle_confirm_in_order)(scan, position_count);
}

/* Flattened, because the calls down to the kernel are a tenth of the time for a short text. */
[[gnu::flatten]] bool riddle_matcher_scan(const riddle_matcher *matcher, riddle_scratch *scratch,
                                          const riddle_scan_options *options, riddle_bytes text,
                                          riddle_match_fn *on_match, void *context) {
    scratch->nul_free_size = 0;
    if (text.size == 0 || text.size < matcher->plan.min_length)
        return true;
    size_t position_count = SIZE_MAX;
    if (text.size <= scratch->max_short_text_size) {
        /* No boundary rule is tested on this copy, so its line ends need not follow `options`. */
        const uint8_t *block = copy_padded(scratch, text.data, 0, text.size, '\n');
        position_count = DISPATCH_KERNEL(matcher->charset.kernel, riddle_filter_short_text)(
            matcher, scratch, block, text.size);
        if (position_count == 0)
            return true;
    }
    report_state state = {.options = options ? *options : (riddle_scan_options){},
                          .queue = scratch->queue};
    scan_state scan = {.matcher = matcher,
                       .scratch = scratch,
                       .state = &state,
                       .on_match = on_match,
                       .context = context,
                       .tracks_nuls = scratch->tracks_nuls};
    if (position_count == SIZE_MAX)
        riddle_scan_range(&scan, text, 0, 0, text.size);
    else
        confirm_short_text(&scan, text, position_count);
    if (state.queue.end)
        riddle_flush_queue(&scan, UINT64_MAX);
    return !state.stopped;
}
