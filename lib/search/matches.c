#include "search/matches.h"

#include <stdlib.h>

#include "text/utf8.h"

riddle_report riddle_choose_report(const searcher *search) {
    if (!sink_needs_matches(search) || is_inverted(search))
        return RIDDLE_FIRST_IN_LINE;
    return search->sink.detail == RIDDLE_DETAIL_LONGEST_MATCHES ? RIDDLE_LEFTMOST_LONGEST
                                                                : RIDDLE_EVERY_MATCH;
}

static int compare_matches(const void *first_match, const void *second_match) {
    const riddle_match *first = first_match, *second = second_match;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return (first->entry > second->entry) - (first->entry < second->entry);
}

void riddle_sort_matches(riddle_match *matches, size_t match_count) {
    for (size_t i = 1; i < match_count; i++) {
        if (compare_matches(&matches[i - 1], &matches[i]) > 0) {
            qsort(matches, match_count, sizeof *matches, compare_matches);
            return;
        }
    }
}

typedef struct {
    search_worker *worker;
    search_chunk *chunk;
} collection;

static bool collect_found(void *context, riddle_match match) {
    collection *state = context;
    return push_match(state->chunk, &state->worker->found, match);
}

static bool collect_suppressed(void *context, riddle_match match) {
    collection *state = context;
    return push_match(state->chunk, &state->worker->suppressed, match);
}

void riddle_collect_matches(const searcher *search, search_worker *worker, search_chunk *chunk,
                            riddle_bytes text) {
    worker->found.size = worker->suppressed.size = 0;
    riddle_set_scan scan = {
        .report = riddle_choose_report(search),
        .reports_covering_entries = search->sink.needs_covering_entries,
        .on_match = collect_found,
        .on_suppressed = search->sink.needs_suppressed_matches ? collect_suppressed : nullptr,
        .context = &(collection){worker, chunk}};
    check_status(chunk, riddle_worker_scan(search, worker, &scan, text));
    riddle_sort_matches(ARRAY_ITEMS(&worker->found, riddle_match),
                        ARRAY_COUNT(&worker->found, riddle_match));
}

static int compare_extra_matches(const void *first_match, const void *second_match) {
    const extra_match *first = first_match, *second = second_match;
    if (first->record.start != second->record.start)
        return first->record.start < second->record.start ? -1 : 1;
    if (first->record_flags != second->record_flags)
        return first->record_flags < second->record_flags ? -1 : 1;
    return compare_matches(&first->match, &second->match);
}

/* Merges two sorted sequences into the worker's arrays: the chunk's records, and extra matches. */
typedef struct {
    search_worker *worker;
    search_chunk *chunk;
    const extra_match *extra, *extra_end;
} merger;

static void push_merged_match(merger *merge, riddle_match match, riddle_match_detail detail) {
    push_match(merge->chunk, &merge->worker->matches, match);
    PUSH_OR_FAIL(merge->chunk, &merge->worker->details, riddle_match_detail, detail);
}

static bool has_extra_match_in(const merger *merge, const riddle_record *record) {
    return merge->extra < merge->extra_end && merge->extra->record.start == record->start &&
           merge->extra->record_flags == record->flags;
}

static void merge_record(merger *merge, riddle_record record) {
    const search_chunk *chunk = merge->chunk;
    const riddle_match *matches = ARRAY_ITEMS(&chunk->matches, riddle_match);
    size_t index = record.first_match, end = index + record.match_count;
    record.first_match = ARRAY_COUNT(&merge->worker->matches, riddle_match);
    for (bool has_extra; (has_extra = has_extra_match_in(merge, &record)) || index < end;) {
        if (has_extra &&
            (index == end || compare_matches(&merge->extra->match, &matches[index]) < 0)) {
            push_merged_match(merge, merge->extra->match, merge->extra->detail);
            merge->extra++;
        } else {
            riddle_match_detail detail = {
                .value = {chunk->text + record.start, record.end - 1 - record.start},
                .text = {chunk->text + matches[index].offset, matches[index].size}};
            if (chunk->details.size)
                detail = ARRAY_ITEMS(&chunk->details, riddle_match_detail)[index];
            push_merged_match(merge, matches[index++], detail);
        }
    }
    record.match_count =
        (uint32_t)(ARRAY_COUNT(&merge->worker->matches, riddle_match) - record.first_match);
    PUSH_OR_FAIL(merge->chunk, &merge->worker->records, riddle_record, record);
}

/* Adds the records that have only extra matches, and start before `offset`. */
static void merge_extra_records(merger *merge, size_t offset) {
    while (merge->extra < merge->extra_end && merge->extra->record.start < offset)
        merge_record(merge, (riddle_record){.start = merge->extra->record.start,
                                            .end = merge->extra->record.end,
                                            .flags = merge->extra->record_flags});
}

void riddle_merge_extra_matches(const searcher *search, search_worker *worker,
                                search_chunk *chunk) {
    extra_match *extras = ARRAY_ITEMS(&worker->extra_matches, extra_match);
    size_t extra_count = ARRAY_COUNT(&worker->extra_matches, extra_match);
    worker->extra_matches.size = 0;
    if (extra_count == 0 || has_failed(chunk))
        return;
    if (search->sink.detail == RIDDLE_DETAIL_ENTRIES) {
        for (size_t i = 0; i < extra_count; i++)
            push_match(chunk, &chunk->matches, extras[i].match);
        return;
    }
    qsort(extras, extra_count, sizeof *extras, compare_extra_matches);
    worker->records.size = worker->matches.size = worker->details.size = 0;
    merger merge = {worker, chunk, extras, extras + extra_count};
    for (size_t i = 0; i < get_record_count(chunk); i++) {
        merge_extra_records(&merge, get_records(chunk)[i].start);
        merge_record(&merge, get_records(chunk)[i]);
    }
    merge_extra_records(&merge, SIZE_MAX);
    swap_arrays(&chunk->records, &worker->records);
    swap_arrays(&chunk->matches, &worker->matches);
    swap_arrays(&chunk->details, &worker->details);
}

bool riddle_empty_entry_matches(const searcher *search, riddle_bytes text) {
    const uint8_t *bytes = text.data;
    if (search->options.boundary == RIDDLE_ANYWHERE || text.size == 0)
        return true;
    if (search->options.boundary == RIDDLE_WHOLE_LINE)
        return text.size == 1 && bytes[0] == '\r' && search->line_end == RIDDLE_LF_OR_CRLF;
    const riddle_charset *charset = &search->charset;
    for (size_t offset = 0; offset <= text.size;) {
        if (!riddle_ends_with_word_char(charset, bytes, offset) &&
            !riddle_starts_with_word_char(charset, bytes + offset, text.size - offset))
            return true;
        offset += charset->unicode && offset < text.size
                      ? max_size(utf8_decode_first(bytes + offset, text.size - offset).size, 1)
                      : 1;
    }
    return false;
}
