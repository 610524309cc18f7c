#include "search/deliver.h"

static riddle_batch make_batch(const searcher *search, search_worker *worker,
                               const search_chunk *chunk) {
    return (riddle_batch){.file = chunk->file,
                          .lists = search->lists,
                          .output = chunk->output,
                          .worker_state = worker->sink_state};
}

static void call_sink(searcher *search, search_chunk *chunk, const riddle_batch *batch) {
    const riddle_sink *sink = &search->sink;
    if (sink->is_serial)
        riddle_output_wait_until_first(chunk->output);
    if (chunk->action != RIDDLE_SINK_CONTINUE || has_failed(chunk) || is_stopped(search))
        return;
    chunk->action = sink->process_batch(sink->context, batch);
    stop_unless(search, chunk->action != RIDDLE_SINK_STOP);
}

void riddle_deliver_entries(searcher *search, search_worker *worker, search_chunk *chunk) {
    riddle_batch batch = make_batch(search, worker, chunk);
    batch.matches = ARRAY_ITEMS(&chunk->matches, riddle_match);
    batch.match_count = get_match_count(chunk);
    if (batch.match_count)
        call_sink(search, chunk, &batch);
    chunk->selected_count += batch.match_count;
    chunk->matches.size = 0;
}

typedef struct {
    search_chunk *chunk;
    riddle_record *record;
} context_scan;

static bool add_context_match(void *context, riddle_match match) {
    context_scan *scan = context;
    match.offset += scan->record->start;
    scan->record->match_count++;
    return push_match(scan->chunk, &scan->chunk->matches, match);
}

/* In an inverted search the context lines are those with matches, of which the main scan found
 * only the first. Replaces the chunk's matches with those of `records`. */
static void find_context_matches(const searcher *search, search_worker *worker, search_chunk *chunk,
                                 const uint8_t *text, const riddle_array *records) {
    chunk->matches.size = 0;
    for (size_t i = 0; i < ARRAY_COUNT(records, riddle_record); i++) {
        riddle_record *record = &ARRAY_ITEMS(records, riddle_record)[i];
        if (!(record->flags & RIDDLE_RECORD_CONTEXT))
            continue;
        record->first_match = get_match_count(chunk);
        riddle_set_scan scan = {.report = RIDDLE_LEFTMOST_LONGEST,
                                .is_rescan = true,
                                .on_match = add_context_match,
                                .context = &(context_scan){chunk, record}};
        riddle_bytes line = {text + record->start, record->end - record->start};
        check_status(chunk, riddle_worker_scan(search, worker, &scan, line));
    }
}

/* Completes `batch` with `records`, which lie in its text, and delivers it. */
static void deliver_batch(searcher *search, search_worker *worker, search_chunk *chunk,
                          riddle_batch *batch, const riddle_array *records) {
    bool has_context_matches = search->sink.detail == RIDDLE_DETAIL_LONGEST_MATCHES &&
                               is_inverted(search) && has_context(search) && !chunk->reader;
    if (has_context_matches)
        find_context_matches(search, worker, chunk, (const uint8_t *)batch->text, records);
    if (has_context_matches || records == &chunk->records) {
        batch->matches = ARRAY_ITEMS(&chunk->matches, riddle_match);
        batch->match_count = get_match_count(chunk);
        if (chunk->details.size)
            batch->details = ARRAY_ITEMS(&chunk->details, riddle_match_detail);
    }
    batch->records = ARRAY_ITEMS(records, riddle_record);
    batch->record_count = ARRAY_COUNT(records, riddle_record);
    call_sink(search, chunk, batch);
}

void riddle_deliver_records(searcher *search, search_worker *worker, search_chunk *chunk) {
    if (search->sink.detail == RIDDLE_DETAIL_COUNT || search->sink.detail == RIDDLE_DETAIL_ENTRIES)
        return;
    if (chunk->earlier_records.size) {
        riddle_batch batch = make_batch(search, worker, chunk);
        batch.text = (const char *)array_data(&chunk->earlier_text);
        batch.text_size = chunk->earlier_text.size;
        batch.offset = chunk->offset - batch.text_size;
        batch.first_line_number = chunk->earlier_lines_before + 1;
        deliver_batch(search, worker, chunk, &batch, &chunk->earlier_records);
    }
    if (chunk->records.size || (chunk->size && search->sink.needs_all_text)) {
        riddle_batch batch = make_batch(search, worker, chunk);
        batch.text = (const char *)chunk->text;
        batch.text_size = chunk->size;
        batch.has_added_terminator = chunk->has_added_terminator;
        batch.offset = chunk->offset;
        batch.first_line_number = chunk->lines_before + 1;
        if (chunk->reader) {
            batch.fields = ARRAY_ITEMS(&chunk->table.fields, riddle_field);
            batch.has_ragged_records = chunk->table.has_ragged_records;
            batch.field_count = ARRAY_COUNT(&chunk->table.fields, riddle_field);
        }
        deliver_batch(search, worker, chunk, &batch, &chunk->records);
    }
}
