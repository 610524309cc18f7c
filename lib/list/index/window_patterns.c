/* The pattern classes of K-mers and of passages, over lib/window. */
#include <stdlib.h>

#include "list/index/pattern_index.h"
#include "window/kmer_index.h"
#include "window/passage_index.h"

/* Returns the partition's rows, which the caller frees; or nullptr. */
static riddle_bytes *collect_rows(const partition *part) {
    riddle_bytes *rows = calloc(get_row_count(part), sizeof *rows);
    for (size_t row = 0; rows && row < get_row_count(part); row++)
        rows[row] = read_key_bytes(UNCHECKED, part, RIDDLE_TEXT, row);
    return rows;
}

static uint8_t get_terminator(const riddle_scan_options *options) {
    return options->line_end == RIDDLE_NUL ? '\0' : '\n';
}

static window_scan_options make_window_options(const riddle_scan_options *options) {
    return (window_scan_options){get_terminator(options),
                                 options->report == RIDDLE_FIRST_IN_LINE &&
                                     options->boundary != RIDDLE_WHOLE_LINE};
}

static bool is_whole_line(const riddle_scan_options *options, riddle_bytes text,
                          riddle_match match) {
    const uint8_t *bytes = text.data;
    span rest = {bytes + match.offset + match.size, bytes + text.size};
    if (options->line_end == RIDDLE_LF_OR_CRLF)
        consume_prefix(&rest, "\r");
    return (match.offset == 0 || bytes[match.offset - 1] == get_terminator(options)) &&
           (is_empty(rest) || *rest.start == get_terminator(options));
}

/* RIDDLE_WHOLE_WORD has no effect on windows. */
static void finish_scan(const riddle_scan_options *options, riddle_bytes text,
                        pattern_scratch *scratch) {
    scratch->matches = &scratch->windows.matches;
    if (options->boundary != RIDDLE_WHOLE_LINE)
        return;
    riddle_match *matches = ARRAY_ITEMS(scratch->matches, riddle_match);
    size_t kept_count = 0;
    for (size_t i = 0; i < ARRAY_COUNT(scratch->matches, riddle_match); i++)
        if (is_whole_line(options, text, matches[i]))
            matches[kept_count++] = matches[i];
    scratch->matches->size = kept_count * sizeof *matches;
}

static riddle_status build_kmers(list_index *index, const partition *part, unsigned) {
    kmer_index *kmers = index->patterns = calloc(1, sizeof *kmers);
    riddle_bytes *rows = collect_rows(part);
    riddle_status status = RIDDLE_ERROR_MEMORY;
    if (kmers && rows) {
        status = riddle_kmer_index_build(kmers, rows, get_row_count(part), index->window_size,
                                         index->seed);
        index->short_pattern_count = kmers->table.short_entry_count;
    }
    free(rows);
    return status;
}

static riddle_status scan_kmers(const void *patterns, const riddle_scan_options *options,
                                riddle_bytes text, pattern_scratch *scratch) {
    riddle_status status =
        riddle_kmer_index_scan(patterns, make_window_options(options), text, &scratch->windows);
    finish_scan(options, text, scratch);
    return status;
}

static void free_kmers(void *patterns) {
    riddle_kmer_index_destroy(patterns);
    free(patterns);
}

static riddle_status build_passages(list_index *index, const partition *part, unsigned) {
    passage_index *passages = index->patterns = calloc(1, sizeof *passages);
    riddle_bytes *rows = collect_rows(part);
    riddle_status status = RIDDLE_ERROR_MEMORY;
    if (passages && rows) {
        status = riddle_passage_index_build(passages, rows, get_row_count(part), index->window_size,
                                            index->seed);
        index->short_pattern_count = passages->table.short_entry_count;
    }
    free(rows);
    return status;
}

static riddle_status scan_passages(const void *patterns, const riddle_scan_options *options,
                                   riddle_bytes text, pattern_scratch *scratch) {
    riddle_status status = riddle_passage_index_scan(patterns, make_window_options(options), text,
                                                     &scratch->words, &scratch->windows);
    finish_scan(options, text, scratch);
    return status;
}

static void free_passages(void *patterns) {
    riddle_passage_index_destroy(patterns);
    free(patterns);
}

const pattern_class riddle_kmer_class = {RIDDLE_DNA, RIDDLE_ANYWHERE, build_kmers, scan_kmers,
                                         free_kmers};
const pattern_class riddle_passage_class = {RIDDLE_PASSAGE, RIDDLE_ANYWHERE, build_passages,
                                            scan_passages, free_passages};
