#include "match/report.h"

#include <assert.h>

static void stop_scan(scan_state *scan) {
    scan->state->stopped = true;
    scan->scanned_to = scan->stop;
}

static void report_match(scan_state *scan, riddle_match match) {
    if (!scan->state->stopped && !scan->on_match(scan->context, match))
        stop_scan(scan);
}

void riddle_skip_line(scan_state *scan) {
    const uint8_t *line_end =
        memchr(scan->text + scan->scanned_to, get_line_end_byte(&scan->state->options),
               scan->stop - scan->scanned_to);
    scan->state->line_reported = !line_end;
    size_t next_line = line_end ? (size_t)(line_end - scan->text) + 1 : scan->stop;
    /* Capped, because one long line predicts little about the next. */
    scan->skipped += min_size(next_line - scan->scanned_to, BLOCK_SIZE / 16);
    scan->scanned_to = next_line;
}

/* Queued matches are disjoint and start within the maximum match size. The factor 2 amortizes
 * compaction. */
size_t riddle_get_queue_capacity(const riddle_matcher *matcher) {
    return 2 * (get_max_match_size(matcher) / max_size(matcher->plan.min_length, 1) + 2);
}

static uint64_t get_match_end(riddle_match match) {
    return match.offset + match.size;
}

void riddle_flush_queue(scan_state *scan, uint64_t offset) {
    match_queue *queue = &scan->state->queue;
    size_t max_match_size = get_max_match_size(scan->matcher);
    while (queue->first < queue->end &&
           queue->items[queue->first].offset + max_match_size <= offset) {
        riddle_match match = queue->items[queue->first++];
        queue->reported_end = get_match_end(match);
        report_match(scan, match);
    }
}

/* Matches arrive in order of their end, so a new match replaces every queued match that starts
 * at or after it. It is rejected only if it starts inside an earlier match, since any
 * replacement of that one overlaps it too. Returns the end of that earlier match, or 0 if
 * `match` was queued. */
static uint64_t enqueue_match(match_queue *queue, riddle_match match) {
    size_t low = queue->first, high = queue->end;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (queue->items[middle].offset < match.offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t overlap_end =
        low > queue->first ? get_match_end(queue->items[low - 1]) : queue->reported_end;
    if (match.offset < overlap_end)
        return overlap_end;
    if (low == queue->capacity) {
        low -= queue->first;
        memmove(queue->items, queue->items + queue->first, low * sizeof *queue->items);
        queue->first = 0;
    }
    assert(low < queue->capacity);
    queue->items[low] = match;
    queue->end = low + 1;
    return 0;
}

static riddle_match make_match(const scan_state *scan, size_t end, size_t size, uint32_t entry) {
    size_t start = end - size;
    if (scan->shifts) {
        start = riddle_get_unfolded_offset(scan->shifts, start);
        end = riddle_get_unfolded_offset(scan->shifts, end);
    }
    return (riddle_match){scan->offset + start, (uint32_t)(end - start), entry};
}

/* Matches with the same `end` must be submitted longest first. Returns the largest size that can
 * still be reported at `end`. */
ALWAYS_INLINE size_t submit_match(scan_state *scan, size_t end, size_t size, uint32_t entry) {
    assert(size > 0 && size <= end && end <= scan->stop);
    riddle_match match = make_match(scan, end, size, entry);
    scan->block_matched = true;
    switch (scan->state->options.report) {
    case RIDDLE_FIRST_IN_LINE:
        scan->scanned_to = end;
        riddle_skip_line(scan);
        report_match(scan, match);
        return 0;
    case RIDDLE_LEFTMOST_LONGEST: {
        riddle_flush_queue(scan, get_match_end(match) - 1);
        uint64_t overlap_end = enqueue_match(&scan->state->queue, match);
        /* Folding never lengthens text, so a size limit in the caller's bytes also holds in
         * folded bytes. */
        return overlap_end ? min_size(get_match_end(match) - overlap_end, size - 1) : 0;
    }
    default:
        report_match(scan, match);
        return scan->state->stopped ? 0 : size - 1;
    }
}

void riddle_report_line(scan_state *scan, block_match match, size_t line_end) {
    size_t end = scan->block_start + match.position + 1;
    if (end <= scan->scanned_to)
        return;
    assert(end <= line_end && line_end < scan->stop);
    scan->block_matched = true;
    scan->skipped += line_end + 1 - end;
    scan->scanned_to = line_end + 1;
    report_match(scan, make_match(scan, end, match.size, match.entry));
}

/* Submits the trie entries of at least `min_length` bytes, starting at `*node`. Takes and returns
 * the largest size that can still be reported at `end`. */
static size_t submit_trie_matches(scan_state *scan, size_t end, uint32_t *node, size_t min_length,
                                  size_t max_length) {
    const suffix_trie *trie = &scan->matcher->trie;
    while (max_length >= min_length) {
        *node = trie_shorten(trie, *node, max_length);
        size_t size = trie->nodes[*node].depth;
        if (size < min_length)
            break;
        if (may_start_at(scan, end - size)) {
            max_length = submit_match(scan, end, size, trie->nodes[*node].entry);
        } else {
            /* One load, where trie_shorten would need three that depend on each other. */
            *node = trie->nodes[*node].shorter;
            max_length = size - 1;
        }
    }
    return max_length;
}

/* Merges the trie's matches with the table's matches at the position of `match`, which has the size
 * SEARCH_TRIE. Returns the first match at a later position. */
static const block_match *submit_with_trie(scan_state *scan, size_t end, const block_match *match,
                                           const block_match *last) {
    const riddle_matcher *matcher = scan->matcher;
    uint32_t node = riddle_trie_search(&matcher->trie, matcher->entries, &scan->scratch->cursor,
                                       scan->text, end);
    size_t max_length = end;
    for (uint32_t position = match->position; match < last && match->position == position;
         match++) {
        max_length = submit_trie_matches(scan, end, &node, match->size, max_length);
        if (match->size <= max_length)
            max_length = submit_match(scan, end, match->size, match->entry);
    }
    if (node)
        submit_trie_matches(scan, end, &node, 1, max_length);
    return match;
}

/* Reports the matches up to the first that needs the trie. Returns their count. */
static size_t report_every_match(scan_state *scan, const block_match *matches, size_t count) {
    riddle_match_fn *on_match = scan->on_match;
    void *context = scan->context;
    uint64_t first_end = scan->offset + scan->block_start + 1;
    size_t index = 0;
    for (; index < count && matches[index].size != SEARCH_TRIE; index++) {
        block_match match = matches[index];
        if (!on_match(context, (riddle_match){first_end + match.position - match.size, match.size,
                                              match.entry})) {
            stop_scan(scan);
            break;
        }
    }
    scan->block_matched |= index > 0;
    return index;
}

void riddle_submit_matches(scan_state *scan, const block_match *matches, size_t count) {
    bool is_direct = scan->state->options.report == RIDDLE_EVERY_MATCH && !scan->shifts;
    size_t previous_end = 0, max_length = 0;
    for (const block_match *match = matches, *last = matches + count; match < last;) {
        size_t end = scan->block_start + match->position + 1;
        max_length = end == previous_end ? max_length : SEARCH_TRIE;
        previous_end = end;
        if (end <= scan->scanned_to || match->size > max_length) {
            match++;
        } else if (match->size == SEARCH_TRIE) {
            match = submit_with_trie(scan, end, match, last);
        } else if (is_direct) {
            match += report_every_match(scan, match, (size_t)(last - match));
        } else {
            max_length = submit_match(scan, end, match->size, match->entry);
            match++;
        }
    }
}
