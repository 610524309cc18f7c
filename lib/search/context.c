#include "search/context.h"

/* Builds the chunk's new records in `worker->records`. */
typedef struct {
    const searcher *search;
    search_worker *worker;
    context_state *state;
    search_chunk *chunk;
    riddle_record last; /* the last record that was added; zero before the first */
} context_builder;

/* The number of line terminators from the start of `record` to `end`, where the next one starts. */
static size_t count_lines_from(const context_builder *builder, const riddle_record *record,
                               size_t end) {
    const search_chunk *chunk = builder->chunk;
    if (!builder->search->sink.needs_line_numbers || end <= record->start)
        return 0;
    if (chunk->reader)
        return count_terminators(builder->search, chunk->text + record->start, end - record->start);
    return chunk->text[end - 1] == get_terminator(builder->search);
}

/* Finds the record after `previous`, if one starts before `max_start`. */
static bool find_next_record(const context_builder *builder, const riddle_record *previous,
                             size_t max_start, riddle_record *next) {
    const search_chunk *chunk = builder->chunk;
    record_span bounds = {previous->end, chunk->size};
    if (chunk->reader) {
        size_t index = count_records_before(&chunk->table, previous->end);
        if (index == ARRAY_COUNT(&chunk->table.records, record_span))
            return false;
        bounds = ARRAY_ITEMS(&chunk->table.records, record_span)[index];
    } else if (bounds.start < max_start) {
        bounds.end = get_line_end(builder->search, chunk, bounds.start);
    }
    *next = (riddle_record){.start = bounds.start,
                            .end = bounds.end,
                            .line_index = previous->line_index +
                                          count_lines_from(builder, previous, bounds.start),
                            .flags = RIDDLE_RECORD_CONTEXT};
    return bounds.start < max_start;
}

/* Replaces `*record` with the one before it, unless that has been added or is in another chunk. */
static bool find_previous_record(const context_builder *builder, riddle_record *record) {
    const search_chunk *chunk = builder->chunk;
    size_t min_start = builder->last.end;
    if (record->start <= min_start)
        return false;
    record_span bounds = {.end = record->start};
    if (chunk->reader) {
        size_t count = count_records_before(&chunk->table, record->start);
        if (count == 0)
            return false;
        bounds = ARRAY_ITEMS(&chunk->table.records, record_span)[count - 1];
        if (bounds.start < min_start)
            return false;
    } else {
        bounds.start = get_line_start(builder->search, chunk, min_start, record->start - 1);
    }
    riddle_record previous = {
        .start = bounds.start, .end = bounds.end, .flags = RIDDLE_RECORD_CONTEXT};
    previous.line_index = record->line_index - count_lines_from(builder, &previous, record->start);
    *record = previous;
    return true;
}

/* Appends to `records` up to `before_context` records that precede `record`. Returns how many. */
static size_t append_previous_records(const context_builder *builder, riddle_record record,
                                      riddle_array *records) {
    size_t first = ARRAY_COUNT(records, riddle_record), count = 0;
    while (count < builder->search->options.before_context &&
           find_previous_record(builder, &record) &&
           PUSH_OR_FAIL(builder->chunk, records, riddle_record, record))
        count++;
    for (size_t i = 0; i < count / 2; i++) {
        riddle_record *added = ARRAY_ITEMS(records, riddle_record) + first, swapped = added[i];
        added[i] = added[count - 1 - i];
        added[count - 1 - i] = swapped;
    }
    return count;
}

/* Notes that `count` consecutive records are delivered, in a text at `offset` of the file. */
static void mark_delivered(context_state *state, riddle_record *records, size_t count,
                           uint64_t offset) {
    if (state->delivered_end == 0 || offset + records[0].start > state->delivered_end)
        records[0].flags |= RIDDLE_RECORD_STARTS_GROUP;
    state->delivered_end = offset + records[count - 1].end;
}

/* Adds `record`, which the last `previous_count` records of `worker->records` precede. */
static bool add_record(context_builder *builder, riddle_record record, size_t previous_count) {
    riddle_array *records = &builder->worker->records;
    if (!PUSH_OR_FAIL(builder->chunk, records, riddle_record, record))
        return false;
    size_t first = ARRAY_COUNT(records, riddle_record) - 1 - previous_count;
    mark_delivered(builder->state, ARRAY_ITEMS(records, riddle_record) + first, previous_count + 1,
                   builder->chunk->offset);
    builder->last = record;
    return true;
}

static void add_after_context(context_builder *builder, size_t max_start) {
    riddle_record next;
    while (builder->state->after_count &&
           find_next_record(builder, &builder->last, max_start, &next) &&
           add_record(builder, next, 0))
        builder->state->after_count--;
}

/* Copies the last `count` records of the history, or all of them, to the chunk. */
static void add_earlier_records(const context_builder *builder, size_t count) {
    context_state *state = builder->state;
    search_chunk *chunk = builder->chunk;
    size_t history_count = ARRAY_COUNT(&state->history_records, riddle_record);
    count = min_size(count, history_count);
    if (count == 0)
        return;
    const riddle_record *first =
        ARRAY_ITEMS(&state->history_records, riddle_record) + history_count - count;
    size_t text_size = chunk->offset - first->start;
    const uint8_t *text = array_data(&state->history_text) + state->history_text.size - text_size;
    chunk->earlier_text.size = 0;
    if (!check_memory(chunk,
                      array_append(&chunk->earlier_text, text, text_size) &&
                          array_append(&chunk->earlier_records, first, count * sizeof *first)))
        return;
    riddle_record *records = ARRAY_ITEMS(&chunk->earlier_records, riddle_record);
    mark_delivered(state, records, count, 0);
    chunk->earlier_lines_before = first->line_index;
    for (size_t i = 0; i < count; i++) {
        records[i].start -= first->start;
        records[i].end -= first->start;
        records[i].line_index -= first->line_index;
    }
}

/* Appends the chunk's last undelivered records to the history. The history is trimmed only when it
 * is twice as long as needed, so that a large `before_context` costs constant time per record. */
static void update_history(const context_builder *builder) {
    context_state *state = builder->state;
    search_chunk *chunk = builder->chunk;
    size_t needed_count = builder->search->options.before_context;
    if (builder->last.end)
        state->history_records.size = state->history_text.size = 0;
    size_t old_count = ARRAY_COUNT(&state->history_records, riddle_record);
    riddle_record end = {.start = chunk->size, .line_index = chunk->line_count};
    size_t added_count = append_previous_records(builder, end, &state->history_records);
    size_t count = old_count + added_count;
    if (count == 0)
        return;
    riddle_record *records = ARRAY_ITEMS(&state->history_records, riddle_record);
    for (size_t i = old_count; i < count; i++) {
        records[i].flags |= records[i].start >= chunk->binary_start ? RIDDLE_RECORD_BINARY : 0;
        records[i].start += chunk->offset;
        records[i].end += chunk->offset;
        records[i].line_index += chunk->lines_before;
    }
    size_t erased_count =
        added_count == needed_count || count / 2 >= needed_count ? count - needed_count : 0;
    uint64_t start = records[erased_count].start;
    array_erase_front(&state->history_records, erased_count * sizeof *records);
    array_erase_front(&state->history_text,
                      state->history_text.size - saturating_sub(chunk->offset, start));
    size_t copy_start = saturating_sub(start, chunk->offset);
    check_memory(chunk, array_append(&state->history_text, chunk->text + copy_start,
                                     chunk->size - copy_start));
}

void riddle_add_context(const searcher *search, search_worker *worker, context_state *state,
                        search_chunk *chunk) {
    context_builder builder = {.search = search, .worker = worker, .state = state, .chunk = chunk};
    worker->records.size = 0;
    for (size_t i = 0; i < get_record_count(chunk); i++) {
        riddle_record selected = get_records(chunk)[i];
        add_after_context(&builder, selected.start);
        size_t previous_count = append_previous_records(&builder, selected, &worker->records);
        if (builder.last.end == 0)
            add_earlier_records(&builder, search->options.before_context - previous_count);
        add_record(&builder, selected, previous_count);
        state->after_count = search->options.after_context;
    }
    add_after_context(&builder, chunk->size);
    if (search->options.before_context)
        update_history(&builder);
    swap_arrays(&chunk->records, &worker->records);
}

void riddle_free_context(context_state *state) {
    array_free(&state->history_records);
    array_free(&state->history_text);
}
