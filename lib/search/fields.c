#include "search/fields.h"

#include <stdio.h>

#include "search/field_values.h"
#include "search/read_ids.h"

typedef struct {
    searcher *search;
    search_worker *worker;
    search_chunk *chunk;
    field_values values;
    /* Matches are added in order of record. Those of a second pass are merged in afterwards. */
    bool is_second_pass;
    size_t value_index; /* for add_covering_entry */
} field_search;

static void add_extra_match(field_search *state, size_t value_index, riddle_match match,
                            bool is_suppressed) {
    extra_match mapped = riddle_map_value_match(&state->values, value_index, match);
    mapped.detail.is_suppressed = is_suppressed;
    PUSH_OR_FAIL(state->chunk, &state->worker->extra_matches, extra_match, mapped);
}

/* `match.offset` is within the value. */
static void add_match(field_search *state, size_t value_index, riddle_match match) {
    search_chunk *chunk = state->chunk;
    if (state->search->sink.detail == RIDDLE_DETAIL_ENTRIES) {
        push_match(chunk, &chunk->matches, match);
        return;
    }
    if (state->is_second_pass) {
        add_extra_match(state, value_index, match, false);
        return;
    }
    record_span record = get_value_record(&state->values, value_index);
    size_t record_count = get_record_count(chunk);
    if ((record_count == 0 || get_records(chunk)[record_count - 1].start != record.start) &&
        !push_record(chunk, &chunk->records, record.start, record.end, get_match_count(chunk)))
        return;
    if (!sink_needs_matches(state->search) || is_inverted(state->search))
        return;
    extra_match mapped = riddle_map_value_match(&state->values, value_index, match);
    get_records(chunk)[get_record_count(chunk) - 1].match_count++;
    push_match(chunk, &chunk->matches, mapped.match);
    PUSH_OR_FAIL(chunk, &chunk->details, riddle_match_detail, mapped.detail);
}

static bool is_read_id(const field_search *state, size_t value_index) {
    return get_first_field(&state->values, value_index)->flags & RIDDLE_FIELD_READ_ID;
}

/* `matches` are in `chunk->values`, in order of offset. */
static void add_scanned_matches(field_search *state, const riddle_array *matches,
                                bool is_suppressed) {
    const uint8_t *text = array_data(&state->chunk->values);
    const riddle_bytes *values = state->values.values;
    size_t index = 0;
    for (size_t i = 0; i < ARRAY_COUNT(matches, riddle_match); i++) {
        riddle_match match = ARRAY_ITEMS(matches, riddle_match)[i];
        while (index + 1 < state->values.count &&
               (const uint8_t *)values[index + 1].data <= text + match.offset)
            index++;
        match.offset -= (size_t)((const uint8_t *)values[index].data - text);
        if (match.offset + match.size > values[index].size || is_read_id(state, index))
            continue;
        if (is_suppressed)
            add_extra_match(state, index, match, true);
        else
            add_match(state, index, match);
    }
}

static void scan_values(field_search *state) {
    const searcher *search = state->search;
    riddle_collect_matches(search, state->worker, state->chunk,
                           array_to_bytes(&state->chunk->values));
    add_scanned_matches(state, &state->worker->found, false);
    add_scanned_matches(state, &state->worker->suppressed, true);
    riddle_match empty_match = {.entry = (uint32_t)search->list_info.first_empty_entry_id};
    for (size_t i = 0; has_empty_entry(search) && i < state->values.count; i++)
        if (riddle_empty_entry_matches(search, state->values.values[i]))
            add_extra_match(state, i, empty_match, false);
    state->is_second_pass = true;
}

static riddle_match match_whole_value(const field_search *state, size_t index, uint32_t entry_id) {
    return (riddle_match){0, (uint32_t)min_size(state->values.values[index].size, UINT32_MAX),
                          entry_id};
}

static bool add_covering_entry(void *context, uint32_t entry_id) {
    field_search *state = context;
    add_match(state, state->value_index, match_whole_value(state, state->value_index, entry_id));
    return true;
}

/* In "1, ann", the space belongs to no key. */
static bool is_padded(const field_search *state, size_t value_index) {
    span value = span_from_bytes(state->values.values[value_index]);
    return !is_empty(value) && (*value.start == ' ' || value.end[-1] == ' ') &&
           !(get_first_field(&state->values, value_index)->flags & RIDDLE_FIELD_QUOTED) &&
           !state->search->options.keeps_cr;
}

/* `keys` has one for each value: the value itself, or another form of it. */
static void look_up_keys(field_search *state, const riddle_bytes *keys, bool takes_only_ids) {
    const searcher *search = state->search;
    search_chunk *chunk = state->chunk;
    size_t count = state->values.count;
    state->worker->entry_ids.size = 0;
    uint32_t *entry_ids = array_extend(&state->worker->entry_ids, 2 * count * sizeof *entry_ids);
    if (!check_memory(chunk, entry_ids))
        return;
    uint32_t *suppressed_ids = search->list_info.has_exceptions ? entry_ids + count : nullptr;
    if (!check_status(chunk, riddle_list_set_find_many(search->lists, keys, count, entry_ids,
                                                       suppressed_ids, nullptr)))
        return;
    bool visits_covering =
        search->sink.needs_covering_entries && search->list_info.kind != RIDDLE_KIND_TEXT;
    for (size_t i = 0; i < count; i++) {
        if (takes_only_ids && !is_read_id(state, i))
            continue;
        riddle_bytes key = keys[i];
        uint32_t entry_id = entry_ids[i],
                 suppressed_id = suppressed_ids ? suppressed_ids[i] : RIDDLE_NOT_LISTED;
        if (!riddle_is_listed(entry_id) && !riddle_is_listed(suppressed_id) &&
            is_padded(state, i)) {
            key = span_to_bytes(trim_blanks(span_from_bytes(key)));
            check_status(chunk, riddle_list_set_find_many(search->lists, &key, 1, &entry_id,
                                                          &suppressed_id, nullptr));
        }
        if (riddle_is_listed(suppressed_id) && search->sink.needs_suppressed_matches)
            add_extra_match(state, i, match_whole_value(state, i, suppressed_id), true);
        if (!riddle_is_listed(entry_id))
            continue;
        state->value_index = i;
        if (visits_covering)
            check_status(chunk, riddle_list_set_visit_covering(search->lists, key,
                                                               add_covering_entry, state, nullptr));
        else
            add_match(state, i, match_whole_value(state, i, entry_id));
    }
    state->is_second_pass = get_record_count(chunk) > 0;
}

/* Returns a key for each value: a read's ID in `form`, and otherwise nothing. */
static const riddle_bytes *make_id_keys(field_search *state, unsigned form) {
    const field_values *values = &state->values;
    size_t size = values->count * (sizeof(riddle_bytes) + MAX_ID_AFFIX_SIZE);
    for (size_t i = 0; i < values->count; i++)
        size += is_read_id(state, i) ? values->values[i].size : 0;
    riddle_bytes *keys = (riddle_bytes *)array_reserve(&state->worker->id_keys, size);
    if (!check_memory(state->chunk, keys))
        return nullptr;
    uint8_t *end = (uint8_t *)(keys + values->count);
    for (size_t i = 0; i < values->count; end += keys[i++].size)
        keys[i] = (riddle_bytes){
            end, is_read_id(state, i) ? riddle_write_id_form(end, values->values[i], form) : 0};
    return keys;
}

static void parse_chunk(searcher *search, search_chunk *chunk) {
    record_table *table = &chunk->table;
    table->records.size = table->fields.size = table->found_parts = table->line_count = 0;
    table->has_ragged_records = false;
    chunk->status = chunk->reader->format->parse(chunk->reader,
                                                 (riddle_bytes){chunk->text, chunk->size}, table);
    if (chunk->status == RIDDLE_ERROR_FORMAT) {
        chunk->size = table->error_offset;
        table->line_count = 0;
    }
    /* Reading first keeps the cache line shared among the threads. */
    if (table->records.size && !search->has_parsed_records)
        search->has_parsed_records = true;
    if (table->found_parts & ~search->found_field_parts)
        search->found_field_parts |= table->found_parts;
}

/* Without this error, a list of whole headers would silently match no read. */
static void reject_headers_as_ids(search_chunk *chunk) {
    record_table *table = &chunk->table;
    table->records.size = table->fields.size = table->line_count = 0;
    chunk->size = table->error_offset = 0;
    chunk->status = RIDDLE_ERROR_FORMAT;
    snprintf(table->error_message, sizeof table->error_message,
             "an entry of the list has a space or tab, which no read ID has; list only the IDs, "
             "or search the field 'header'");
}

void riddle_find_matching_fields(searcher *search, search_worker *worker, search_chunk *chunk) {
    parse_chunk(search, chunk);
    field_search state = {.search = search, .worker = worker, .chunk = chunk};
    const record_reader *reader = chunk->reader;
    unsigned forms = reader->has_read_ids ? riddle_get_id_forms(search) : 0;
    if (forms & ID_FORM_WITH_BLANK && reader->has_only_read_ids && !has_failed(chunk))
        reject_headers_as_ids(chunk);
    bool scans = search->options.boundary != RIDDLE_WHOLE_LINE && !reader->has_only_read_ids;
    if (has_failed(chunk) || chunk->table.fields.size == 0 ||
        !riddle_decode_values(&state.values, worker, chunk, scans))
        return;
    if (scans)
        scan_values(&state);
    else
        look_up_keys(&state, state.values.values, false);
    /* The look-up above has covered the bare IDs. */
    forms &= ~(ID_FORM_WITH_BLANK | (scans ? 0U : 1U));
    for (const riddle_bytes *keys;
         forms && (keys = make_id_keys(&state, count_trailing_zeros(forms))); forms &= forms - 1)
        look_up_keys(&state, keys, true);
    riddle_merge_extra_matches(search, worker, chunk);
}
