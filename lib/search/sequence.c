#include "search/sequence.h"

static void apply_max_count(const searcher *search, const file_sequence *sequence,
                            search_chunk *chunk) {
    chunk->selected_count =
        min_size(chunk->selected_count, search->options.max_count - sequence->selected_count);
    chunk->records.size = chunk->selected_count * sizeof(riddle_record);
    if (chunk->selected_count == 0) {
        chunk->matches.size = chunk->details.size = 0;
        return;
    }
    const riddle_record *last = &get_records(chunk)[chunk->selected_count - 1];
    chunk->selected_end = chunk->offset + last->end;
    if (search->options.selection == RIDDLE_SELECT_MATCHING)
        chunk->matches.size = (last->first_match + last->match_count) * sizeof(riddle_match);
}

static void flag_binary_records(search_chunk *chunk) {
    for (size_t i = 0; i < get_record_count(chunk); i++)
        if (get_records(chunk)[i].start >= chunk->binary_start)
            get_records(chunk)[i].flags |= RIDDLE_RECORD_BINARY;
}

void riddle_sequence_chunk(const searcher *search, search_worker *worker, file_sequence *sequence,
                           search_chunk *chunk) {
    chunk->offset = sequence->offset += chunk->skipped_size;
    chunk->lines_before = sequence->lines_before;
    chunk->selected_end = chunk->earlier_records.size = 0;
    if (sequence->is_finished || has_failed(chunk)) {
        chunk->size = chunk->selected_count = chunk->records.size = chunk->matches.size = 0;
        chunk->is_last = sequence->is_finished = true;
        return;
    }
    if (sequence->is_binary)
        chunk->binary_start = 0;
    sequence->is_binary = chunk->binary_start != SIZE_MAX;
    if (search->options.max_count)
        apply_max_count(search, sequence, chunk);
    if (has_context(search))
        riddle_add_context(search, worker, &sequence->context, chunk);
    if (sequence->is_binary)
        flag_binary_records(chunk);

    sequence->offset += chunk->size;
    sequence->lines_before += chunk->line_count;
    sequence->selected_count += chunk->selected_count;
    bool has_enough = search->options.max_count &&
                      sequence->selected_count == search->options.max_count &&
                      sequence->context.after_count == 0;
    /* The malformed record lies beyond the last one that is needed. */
    if (has_enough && chunk->status == RIDDLE_ERROR_FORMAT)
        chunk->status = RIDDLE_OK;
    chunk->is_last = sequence->is_finished =
        has_enough || chunk->status != RIDDLE_OK ||
        (sequence->is_binary && search->options.binary_mode == RIDDLE_BINARY_SKIP);
}
