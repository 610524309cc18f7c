#include "search/select.h"

#include "search/deliver.h"
#include "search/fields.h"
#include "search/lines.h"

static bool joins_records(const searcher *search, const search_chunk *chunk) {
    return search->sink.detail == RIDDLE_DETAIL_RANGES && chunk->binary_start == SIZE_MAX;
}

/* Adds to `worker->records` the lines in [start, end), none of which has a match. */
static void add_lines(const searcher *search, search_worker *worker, search_chunk *chunk,
                      size_t start, size_t end) {
    while (start < end) {
        size_t line_end = joins_records(search, chunk) ? end : get_line_end(search, chunk, start);
        if (!push_record(chunk, &worker->records, start, line_end, 0))
            return;
        start = line_end;
    }
}

/* The same for the table's records from `*index` on that start before `end`. */
static void add_table_records(const searcher *search, search_worker *worker, search_chunk *chunk,
                              size_t *index, size_t end) {
    const record_span *spans = ARRAY_ITEMS(&chunk->table.records, record_span);
    size_t span_count = ARRAY_COUNT(&chunk->table.records, record_span), next = *index;
    bool joins = joins_records(search, chunk);
    while (next < span_count && spans[next].start < end) {
        record_span range = spans[next++];
        while (joins && next < span_count && range.end < end && spans[next].start == range.end)
            range.end = spans[next++].end;
        if (!push_record(chunk, &worker->records, range.start, range.end, 0))
            break;
    }
    *index = next;
}

/* Adds the records without a match to those with one or, for an inverted search, replaces them. */
static void select_unmatched_records(const searcher *search, search_worker *worker,
                                     search_chunk *chunk) {
    worker->records.size = 0;
    size_t matching_count = get_record_count(chunk), gap_start = 0, table_index = 0;
    for (size_t i = 0; i <= matching_count; i++, table_index++) {
        size_t gap_end = i < matching_count ? get_records(chunk)[i].start : chunk->size;
        if (chunk->reader)
            add_table_records(search, worker, chunk, &table_index, gap_end);
        else
            add_lines(search, worker, chunk, gap_start, gap_end);
        if (i == matching_count)
            break;
        gap_start = get_records(chunk)[i].end;
        if (!is_inverted(search))
            PUSH_OR_FAIL(chunk, &worker->records, riddle_record, get_records(chunk)[i]);
    }
    swap_arrays(&chunk->records, &worker->records);
    if (is_inverted(search))
        chunk->matches.size = chunk->details.size = 0;
}

static void join_adjacent_records(search_chunk *chunk) {
    riddle_record *records = get_records(chunk);
    size_t joined_count = 0;
    for (size_t i = 0; i < get_record_count(chunk); i++) {
        if (joined_count && records[joined_count - 1].end == records[i].start)
            records[joined_count - 1].end = records[i].end;
        else
            records[joined_count++] = records[i];
    }
    chunk->records.size = joined_count * sizeof *records;
}

static void number_records(const searcher *search, search_chunk *chunk) {
    riddle_record *records = get_records(chunk);
    size_t counted_end = 0, line_count = 0;
    for (size_t i = 0; i < get_record_count(chunk); i++) {
        if (records[i].start > counted_end)
            line_count += count_terminators(search, chunk->text + counted_end,
                                            records[i].start - counted_end);
        records[i].line_index = line_count;
        counted_end = records[i].start;
        /* A plain line has exactly one terminator, so it need not be read again. */
        if (!chunk->reader && chunk->binary_start == SIZE_MAX) {
            counted_end = records[i].end;
            line_count++;
        }
    }
    chunk->line_count = line_count + count_terminators(search, chunk->text + counted_end,
                                                       chunk->size - counted_end);
}

/* Turns the number of matching records into the number of selected ones. */
static void count_selected_records(const searcher *search, search_chunk *chunk) {
    chunk->selected_count += get_record_count(chunk);
    chunk->records.size = chunk->matches.size = chunk->details.size = 0;
    if (search->options.selection == RIDDLE_SELECT_MATCHING)
        return;
    size_t record_count = chunk->reader ? ARRAY_COUNT(&chunk->table.records, record_span)
                                        : count_terminators(search, chunk->lines, chunk->size);
    chunk->selected_count =
        saturating_sub(record_count, is_inverted(search) ? chunk->selected_count : 0);
}

void riddle_select_records(searcher *search, search_worker *worker, search_chunk *chunk) {
    chunk->status = RIDDLE_OK;
    chunk->action = RIDDLE_SINK_CONTINUE;
    chunk->lines = chunk->text;
    chunk->binary_start = SIZE_MAX;
    chunk->selected_count = chunk->line_count = 0;
    chunk->records.size = chunk->matches.size = chunk->details.size = 0;
    if (chunk->size == 0)
        return;
    if (chunk->reader)
        riddle_find_matching_fields(search, worker, chunk);
    else
        riddle_find_matching_lines(search, worker, chunk);
    if (has_failed(chunk))
        return;

    if (search->sink.detail == RIDDLE_DETAIL_ENTRIES) {
        riddle_deliver_entries(search, worker, chunk);
    } else if (search->sink.detail == RIDDLE_DETAIL_COUNT && !search->options.max_count) {
        count_selected_records(search, chunk);
    } else {
        if (search->options.selection != RIDDLE_SELECT_MATCHING)
            select_unmatched_records(search, worker, chunk);
        chunk->selected_count = get_record_count(chunk);
        if (joins_records(search, chunk))
            join_adjacent_records(chunk);
    }
    /* An error in a structured format names its line. */
    if (search->sink.needs_line_numbers)
        number_records(search, chunk);
    else if (chunk->reader)
        chunk->line_count = chunk->table.line_count
                                ? chunk->table.line_count
                                : count_terminators(search, chunk->text, chunk->size);
}
