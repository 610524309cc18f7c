#include "search/lines.h"

#include "list/set_nul_tracking.h"
#include "search/deliver.h"
#include "search/matches.h"
#include "search/utf16_strings.h"

/* For RIDDLE_DETAIL_ENTRIES. The batch stays in the L1 cache, however many matches a line has. */
enum { MAX_ENTRY_BATCH_SIZE = 1024 * sizeof(riddle_match) };

typedef struct {
    searcher *search;
    search_worker *worker;
    search_chunk *chunk;
    bool keeps_matches;
    size_t last_line_end;
    size_t max_record_count; /* no later record of the chunk can be selected */
    record_span last_suppressed_line;
} line_scan;

static bool count_line(void *context, riddle_match) {
    ((line_scan *)context)->chunk->selected_count++;
    return true;
}

static bool add_entry(void *context, riddle_match match) {
    line_scan *scan = context;
    search_chunk *chunk = scan->chunk;
    if (chunk->matches.size >= MAX_ENTRY_BATCH_SIZE)
        riddle_deliver_entries(scan->search, scan->worker, chunk);
    return push_match(chunk, &chunk->matches, match);
}

static record_span find_line(const line_scan *scan, size_t min_start, riddle_match match) {
    return (record_span){get_line_start(scan->search, scan->chunk, min_start, match.offset),
                         get_line_end(scan->search, scan->chunk, match.offset + match.size)};
}

static bool add_line(void *context, riddle_match match) {
    line_scan *scan = context;
    search_chunk *chunk = scan->chunk;
    if (match.offset >= scan->last_line_end) {
        if (get_record_count(chunk) == scan->max_record_count)
            return false;
        record_span line = find_line(scan, scan->last_line_end, match);
        scan->last_line_end = line.end;
        if (!push_record(chunk, &chunk->records, line.start, line.end, get_match_count(chunk)))
            return false;
    }
    if (!scan->keeps_matches)
        return get_record_count(chunk) < scan->max_record_count;
    riddle_record *record = &get_records(chunk)[get_record_count(chunk) - 1];
    return (++record->match_count != 0 || check_status(chunk, RIDDLE_ERROR_FULL)) &&
           push_match(chunk, &chunk->matches, match);
}

/* add_line for RIDDLE_DETAIL_RANGES: a line that follows the last range extends it. */
static bool add_line_to_range(void *context, riddle_match match) {
    line_scan *scan = context;
    search_chunk *chunk = scan->chunk;
    if (match.offset < scan->last_line_end)
        return true;
    record_span line = find_line(scan, scan->last_line_end, match);
    bool extends_range = line.start == scan->last_line_end && chunk->records.size;
    scan->last_line_end = line.end;
    if (!extends_range)
        return push_record(chunk, &chunk->records, line.start, line.end, 0);
    get_records(chunk)[get_record_count(chunk) - 1].end = line.end;
    return true;
}

static bool add_extra_match(const line_scan *scan, record_span line, riddle_match match,
                            bool is_suppressed) {
    const uint8_t *text = scan->chunk->text;
    return PUSH_OR_FAIL(scan->chunk, &scan->worker->extra_matches, extra_match,
                        {.match = match,
                         .record = line,
                         .detail = {.value = {text + line.start, line.end - 1 - line.start},
                                    .text = {text + match.offset, match.size},
                                    .is_suppressed = is_suppressed}});
}

static bool add_suppressed_match(void *context, riddle_match match) {
    line_scan *scan = context;
    record_span *line = &scan->last_suppressed_line;
    if (match.offset >= line->end)
        *line = find_line(scan, line->end, match);
    return add_extra_match(scan, *line, match, true);
}

/* No scan reports the empty entry. It is counted in every line that it matches, but is otherwise
 * reported only for a line that has no other match. */
static void add_empty_matches(const line_scan *scan) {
    const search_chunk *chunk = scan->chunk;
    uint32_t entry_id = (uint32_t)scan->search->list_info.first_empty_entry_id;
    size_t next_record = 0;
    for (size_t start = 0, end; start < chunk->size; start = end) {
        end = get_line_end(scan->search, chunk, start);
        if (next_record < get_record_count(chunk) && get_records(chunk)[next_record].start == start)
            next_record++;
        else if (riddle_empty_entry_matches(scan->search,
                                            (riddle_bytes){chunk->lines + start, end - 1 - start}))
            add_extra_match(scan, (record_span){start, end}, (riddle_match){start, 0, entry_id},
                            false);
    }
}

static void scan_lines(searcher *search, search_worker *worker, search_chunk *chunk, bool has_nul,
                       bool is_rescan) {
    const riddle_search_options *options = &search->options;
    chunk->selected_count = chunk->records.size = chunk->matches.size = 0;
    worker->extra_matches.size = 0;
    riddle_report report = riddle_choose_report(search);
    bool is_limited = options->max_count && options->selection == RIDDLE_SELECT_MATCHING;
    line_scan state = {.search = search,
                       .worker = worker,
                       .chunk = chunk,
                       .keeps_matches = report != RIDDLE_FIRST_IN_LINE,
                       .max_record_count = is_limited ? options->max_count : SIZE_MAX};
    /* Extra matches need records to be merged into. */
    bool only_counts = search->sink.detail == RIDDLE_DETAIL_COUNT && !options->max_count &&
                       !has_empty_entry(search) && (!has_nul || options->ignores_utf16_strings);
    bool joins_lines =
        search->sink.detail == RIDDLE_DETAIL_RANGES && !has_nul && !has_empty_entry(search);
    riddle_set_scan scan = {
        .report = report,
        .reports_covering_entries = search->sink.needs_covering_entries,
        .is_rescan = is_rescan,
        .on_match = search->sink.detail == RIDDLE_DETAIL_ENTRIES ? add_entry
                    : only_counts                                ? count_line
                    : joins_lines                                ? add_line_to_range
                                                                 : add_line,
        .on_suppressed = search->sink.needs_suppressed_matches ? add_suppressed_match : nullptr,
        .context = &state};
    if (!check_status(chunk, riddle_worker_scan(search, worker, &scan,
                                                (riddle_bytes){chunk->lines, chunk->size})))
        return;
    for (size_t i = 0; report == RIDDLE_EVERY_MATCH && i < get_record_count(chunk); i++)
        riddle_sort_matches(ARRAY_ITEMS(&chunk->matches, riddle_match) +
                                get_records(chunk)[i].first_match,
                            get_records(chunk)[i].match_count);
    if (has_empty_entry(search))
        add_empty_matches(&state);
}

/* Makes `chunk->lines` a copy of the text in which each NUL is a line terminator. */
static void split_at_nuls(const searcher *search, search_chunk *chunk) {
    chunk->lines_copy.size = 0;
    uint8_t *lines = array_extend(&chunk->lines_copy, chunk->size);
    if (!check_memory(chunk, lines))
        return;
    DISPATCH_KERNEL(search->charset.kernel, riddle_replace_nuls)(lines, chunk->text, chunk->size);
    chunk->lines = lines;
}

/* Sets the chunk's `binary_start`, and returns whether it has a NUL that matters. None is among the
 * first `nul_free_size` bytes. */
static bool find_binary_data(const searcher *search, search_chunk *chunk, size_t nul_free_size) {
    const uint8_t *nul = chunk->text;
    if (!chunk->starts_binary_file)
        nul = needs_nul_search(search)
                  ? memchr(chunk->text + nul_free_size, '\0', chunk->size - nul_free_size)
                  : nullptr;
    if (nul && nul_ends_records(search))
        chunk->binary_start = get_line_start(search, chunk, 0, (size_t)(nul - chunk->text));
    if (nul && search->options.binary_mode == RIDDLE_BINARY_SKIP)
        chunk->size = chunk->binary_start;
    return nul;
}

/* Whether NULs change only where the lines around matches end, and nothing that is needed of the
 * other lines. A NUL is no part of a word, just as a terminator is none. */
static bool are_nuls_neutral(const searcher *search) {
    const riddle_search_options *options = &search->options;
    return options->boundary != RIDDLE_WHOLE_LINE && !has_empty_entry(search) &&
           options->selection == RIDDLE_SELECT_MATCHING && !has_context(search) &&
           options->binary_mode != RIDDLE_BINARY_SKIP;
}

static bool has_any_match(const search_worker *worker, const search_chunk *chunk) {
    return chunk->selected_count || chunk->records.size || worker->extra_matches.size;
}

void riddle_find_matching_lines(searcher *search, search_worker *worker, search_chunk *chunk) {
    /* The scan looks for NULs at almost no cost, so it goes first, unless it will probably be
     * repeated. One that delivers entries as it runs cannot be repeated. */
    bool is_neutral = are_nuls_neutral(search);
    bool delivers_entries = search->sink.detail == RIDDLE_DETAIL_ENTRIES;
    bool scans_first = delivers_entries
                           ? is_neutral
                           : !worker->expects_nuls && (is_neutral || !chunk->starts_binary_file);
    if (scans_first)
        scan_lines(search, worker, chunk, false, false);
    bool has_nul = find_binary_data(
        search, chunk,
        scans_first && worker->scanner ? riddle_set_scanner_get_nul_free_size(worker->scanner) : 0);
    bool is_final =
        scans_first &&
        (!has_nul || (is_neutral && (delivers_entries || !has_any_match(worker, chunk))));
    if (!is_final) {
        if (has_nul && search->options.binary_mode == RIDDLE_BINARY_SPLIT)
            split_at_nuls(search, chunk);
        scan_lines(search, worker, chunk, has_nul, scans_first);
    }
    worker->expects_nuls = has_nul && (!is_neutral || has_any_match(worker, chunk));
    if (has_nul && !search->options.ignores_utf16_strings)
        riddle_find_utf16_matches(search, worker, chunk);
    riddle_merge_extra_matches(search, worker, chunk);
}
