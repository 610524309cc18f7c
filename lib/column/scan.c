/* The operations that scan each value.
 *
 * A scan for each row would spend most of its time starting and finishing. So short rows are joined
 * by LF in a buffer that stays in the cache, and scanned as one text. LF ends a word, a token and a
 * line, as the end of a row does. Only an entry that can match LF can span two rows; if one does,
 * those rows are scanned again one by one. An exception that spans rows would leave no such trace,
 * so rows are never joined if an exception can match LF. */
#include "base/error.h"
#include "column/operations.h"
#include "list/list_set.h"
#include "text/utf8.h"

enum { MAX_JOINED_SIZE = 128 << 10, MAX_JOINED_ROW_SIZE = 8 << 10, MAX_QUOTED_ENTRY_SIZE = 80 };

/* Consecutive rows of a batch, and their matches. */
typedef struct {
    size_t first_row, row_count; /* in the column */
    const uint8_t *text;
    /* Row `i` is at `starts[i]` in `text`, and ends one byte before the next. */
    size_t starts[BATCH_ROW_COUNT + 1];
    const riddle_match *matches; /* with offsets in `text`, in order of row */
    size_t match_count;
    uint16_t *match_rows; /* for each match, the `i` of its row */
} row_group;

typedef riddle_status group_fn(column_worker *worker, const row_group *group);

typedef struct {
    riddle_array *matches;
    bool stops_at_first, is_out_of_memory;
} match_collector;

static bool collect_match(void *context, riddle_match match) {
    match_collector *collector = context;
    collector->is_out_of_memory = !array_append(collector->matches, &match, sizeof match);
    return !collector->is_out_of_memory && !collector->stops_at_first;
}

static size_t get_match_end(riddle_match match) {
    return match.offset + match.size;
}

static size_t get_row_end(const row_group *group, size_t index) {
    // No match ends after the last row, so `index` is less than `row_count`.
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    return group->starts[index + 1] - 1;
}

/* Sets `*spans_rows` if a match includes the separator after a row. */
static riddle_status scan_group(column_worker *worker, riddle_report report, row_group *group,
                                bool *spans_rows) {
    match_collector collector = {.matches = &worker->matches,
                                 .stops_at_first =
                                     report == RIDDLE_FIRST_IN_LINE && group->row_count == 1};
    worker->matches.size = 0;
    riddle_status status = riddle_set_scanner_scan(
        worker->scanner,
        &(riddle_set_scan){.report = report, .on_match = collect_match, .context = &collector},
        (riddle_bytes){group->text, get_row_end(group, group->row_count - 1)});
    group->match_count = ARRAY_COUNT(&worker->matches, riddle_match);
    group->match_rows =
        (uint16_t *)array_reserve(&worker->matches, group->match_count * sizeof *group->match_rows);
    group->matches = ARRAY_ITEMS(&worker->matches, riddle_match);
    if (collector.is_out_of_memory || !group->match_rows)
        return RIDDLE_ERROR_MEMORY;
    for (size_t i = 0, row = 0; i < group->match_count && !*spans_rows; i++) {
        while (get_match_end(group->matches[i]) > get_row_end(group, row))
            row++;
        group->match_rows[i] = (uint16_t)row;
        *spans_rows = group->matches[i].offset < group->starts[row];
    }
    return status;
}

/* In a scan for tokens, an LF after this would be a soft line break of quoted-printable text. */
static bool ends_in_equals_sign(riddle_bytes value) {
    const uint8_t *text = value.data;
    size_t size = value.size - (value.size && text[value.size - 1] == '\r');
    return size && text[size - 1] == '=';
}

/* Makes a group of up to `count` values, and at least one. */
static void join_rows(column_worker *worker, const riddle_bytes *values, size_t count,
                      row_group *group) {
    if (count == 1 || values->size > MAX_JOINED_ROW_SIZE) {
        group->text = values->data ? values->data : "";
        group->row_count = 1;
        group->starts[0] = 0;
        group->starts[1] = values->size + 1;
        return;
    }
    uint8_t *text = array_data(&worker->joined_rows);
    size_t size = 0, i = 0;
    for (bool is_last = false; !is_last && i < count && values[i].size <= MAX_JOINED_ROW_SIZE;
         i++) {
        group->starts[i] = size;
        if (values[i].size) {
            __builtin_prefetch((const uint8_t *)values[i].data + PREFETCH_DISTANCE);
            __builtin_prefetch((const uint8_t *)values[i].data + PREFETCH_DISTANCE + CACHE_LINE);
            memcpy(text + size, values[i].data, values[i].size);
        }
        size += values[i].size;
        text[size++] = '\n';
        is_last =
            size >= MAX_JOINED_SIZE || (worker->scans_tokens && ends_in_equals_sign(values[i]));
    }
    group->text = text;
    group->row_count = i;
    group->starts[i] = size;
}

static riddle_status prepare_worker(column_worker *worker) {
    if (worker->scanner)
        return RIDDLE_OK;
    if (!array_reserve(&worker->joined_rows, MAX_JOINED_SIZE + MAX_JOINED_ROW_SIZE))
        return RIDDLE_ERROR_MEMORY;
    /* Exception lists may be of any kind. */
    riddle_list_set_info info = riddle_list_set_describe(worker->job->set);
    worker->scans_tokens = info.kind != RIDDLE_KIND_TEXT || info.has_exceptions;
    return riddle_set_scanner_new(
        &worker->scanner, worker->job->set,
        &(riddle_set_scanner_options){.boundary = worker->job->options.boundary});
}

static riddle_status scan_batch(column_worker *worker, riddle_report report,
                                group_fn *write_group) {
    const row_batch *batch = &worker->batch;
    riddle_status status = prepare_worker(worker);
    row_group group;
    size_t unjoined_end = worker->job->set->is_text_exception_byte['\n'] ? batch->row_count : 0;
    for (size_t index = 0; index < batch->row_count && status == RIDDLE_OK;) {
        bool spans_rows = false;
        group.first_row = batch->first_row + index;
        join_rows(worker, batch->values + index,
                  index < unjoined_end ? 1 : batch->row_count - index, &group);
        if ((index > 0 && (status = riddle_check_job(worker)) != RIDDLE_OK) ||
            (status = scan_group(worker, report, &group, &spans_rows)) != RIDDLE_OK)
            break;
        if (spans_rows) {
            unjoined_end = index + group.row_count;
            continue;
        }
        status = write_group(worker, &group);
        index += group.row_count;
    }
    return status;
}

static riddle_status write_booleans(column_worker *worker, const row_group *group) {
    for (size_t i = 0; i < group->match_count; i++)
        set_boolean(&worker->job->result, group->first_row + group->match_rows[i], true);
    return RIDDLE_OK;
}

riddle_status riddle_batch_contains_any(column_worker *worker) {
    return scan_batch(worker, RIDDLE_FIRST_IN_LINE, write_booleans);
}

/* An entry that is not valid UTF-8 can match a part of a character. */
static riddle_status check_character_boundaries(column_worker *worker, const row_group *group) {
    for (size_t i = 0; !worker->job->result.is_binary && i < group->match_count; i++) {
        size_t end = get_match_end(group->matches[i]), row = group->match_rows[i];
        if (utf8_is_continuation(group->text[group->matches[i].offset]) ||
            (end < get_row_end(group, row) && utf8_is_continuation(group->text[end])))
            return set_error_detail(&worker->error, RIDDLE_COLUMN_INVALID_UTF8,
                                    riddle_set_error(&worker->error, RIDDLE_ERROR_FORMAT,
                                                     "a match in row %zu splits a UTF-8 "
                                                     "character; cast the column to binary",
                                                     group->first_row + row));
    }
    return RIDDLE_OK;
}

static riddle_status write_matched_texts(column_worker *worker, const row_group *group) {
    result_range *range = worker->range;
    int64_t *row_ends = get_row_ends(&worker->job->result) + group->first_row;
    int64_t item_count = get_item_count(range);
    int64_t *item_ends = array_extend(&range->item_ends, group->match_count * sizeof *item_ends);
    if (!item_ends)
        return RIDDLE_ERROR_MEMORY;
    size_t row = 0;
    for (size_t i = 0; i < group->match_count; i++, item_count++) {
        for (; row < group->match_rows[i]; row++)
            row_ends[row] = item_count;
        if (!array_append(&range->text, group->text + group->matches[i].offset,
                          group->matches[i].size))
            return RIDDLE_ERROR_MEMORY;
        item_ends[i] = (int64_t)range->text.size;
    }
    for (; row < group->row_count; row++)
        row_ends[row] = item_count;
    return check_character_boundaries(worker, group);
}

riddle_status riddle_batch_extract_all(column_worker *worker) {
    return scan_batch(worker,
                      worker->job->options.extracts_overlapping ? RIDDLE_EVERY_MATCH
                                                                : RIDDLE_LEFTMOST_LONGEST,
                      write_matched_texts);
}

static riddle_status append_replacement(column_worker *worker, uint32_t entry_id) {
    const riddle_column_options *options = &worker->job->options;
    const riddle_bytes *replacement = options->replacement;
    riddle_set_entry found;
    if (!replacement) {
        riddle_status status = riddle_get_labeled_entry(worker, entry_id, &found);
        if (status != RIDDLE_OK)
            return status;
        replacement = &found.entry.label;
        if (!replacement->size && !options->has_empty_labels) {
            span text = utf8_keep_prefix(span_from_bytes(found.entry.text), MAX_QUOTED_ENTRY_SIZE);
            return set_error_detail(&worker->error, RIDDLE_COLUMN_NEEDS_LABEL,
                                    riddle_set_error(&worker->error, RIDDLE_ERROR_ARGUMENT,
                                                     "the entry '%.*s' has no label",
                                                     (int)span_size(text), text.start));
        }
    }
    return array_append(&worker->range->text, replacement->data, replacement->size)
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

static riddle_status append_mask(riddle_array *output, const uint8_t *text, size_t size) {
    size_t character_count = 0;
    for (size_t offset = 0; offset < size; character_count++)
        offset += max_size(utf8_decode_first(text + offset, size - offset).size, 1);
    uint8_t *mask = array_extend(output, character_count);
    if (mask)
        memset(mask, '*', character_count);
    return mask ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

static riddle_status write_replaced_texts(column_worker *worker, const row_group *group) {
    riddle_array *text = &worker->range->text;
    int64_t *row_ends = get_row_ends(&worker->job->result) + group->first_row;
    for (size_t row = 0, i = 0; row < group->row_count; row++) {
        size_t offset = group->starts[row];
        for (; i < group->match_count && group->match_rows[i] == row; i++) {
            if (!array_append(text, group->text + offset, group->matches[i].offset - offset))
                return RIDDLE_ERROR_MEMORY;
            riddle_status status = worker->job->options.masks
                                       ? append_mask(text, group->text + group->matches[i].offset,
                                                     group->matches[i].size)
                                       : append_replacement(worker, group->matches[i].entry);
            if (status != RIDDLE_OK)
                return status;
            offset = get_match_end(group->matches[i]);
        }
        if (!array_append(text, group->text + offset, get_row_end(group, row) - offset))
            return RIDDLE_ERROR_MEMORY;
        row_ends[row] = (int64_t)text->size;
    }
    return check_character_boundaries(worker, group);
}

riddle_status riddle_batch_replace_all(column_worker *worker) {
    return scan_batch(worker, RIDDLE_LEFTMOST_LONGEST, write_replaced_texts);
}
