/* Applies the boundary rule and the report mode to confirmed matches, and calls the callback. */
#ifndef RIDDLE_MATCH_REPORT_H
#define RIDDLE_MATCH_REPORT_H

#include "match/scan.h"

/* Whether the boundary rule allows a match to start, or end, at this index of scan->text. */
static inline bool may_start_at(const scan_state *scan, size_t start) {
    const riddle_scan_options *options = &scan->state->options;
    if (options->boundary == RIDDLE_ANYWHERE || start == 0)
        return true;
    if (options->boundary == RIDDLE_WHOLE_LINE)
        return scan->text[start - 1] == get_line_end_byte(options);
    return !is_ascii_word_byte(scan->text[start - 1]) &&
           !riddle_ends_with_word_char(&scan->matcher->charset, scan->text, start);
}

static inline bool may_end_at(const scan_state *scan, size_t end) {
    const riddle_scan_options *options = &scan->state->options;
    if (options->boundary == RIDDLE_ANYWHERE || end == scan->size)
        return true;
    if (options->boundary == RIDDLE_WHOLE_WORD)
        return !riddle_starts_with_word_char(&scan->matcher->charset, scan->text + end,
                                             scan->size - end);
    if (options->line_end == RIDDLE_LF_OR_CRLF && scan->text[end] == '\r')
        return end + 1 == scan->size || scan->text[end + 1] == '\n';
    return scan->text[end] == get_line_end_byte(options);
}

/* Reports or queues `count` matches of the block, in the order of riddle_find_matches, and searches
 * the trie where they ask for it. */
void riddle_submit_matches(scan_state *scan, const block_match *matches, size_t count);

/* A faster riddle_submit_matches for RIDDLE_FIRST_IN_LINE, given the index in scan->text of the
 * line end after `match`, which must not be SEARCH_TRIE. */
void riddle_report_line(scan_state *scan, block_match match, size_t line_end);

/* Advances scan->scanned_to past the current line, or to scan->stop. */
void riddle_skip_line(scan_state *scan);

/* Reports the queued matches that no match ending after `offset` can replace. UINT64_MAX reports
 * all. */
void riddle_flush_queue(scan_state *scan, uint64_t offset);

size_t riddle_get_queue_capacity(const riddle_matcher *matcher);

#endif
