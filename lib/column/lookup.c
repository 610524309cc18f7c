/* The operations that look each value up as a whole key. */
#include "base/error.h"
#include "column/operations.h"
#include "text/utf8.h"

static riddle_status find_keys(column_worker *worker, uint32_t entry_ids[static BATCH_ROW_COUNT]) {
    row_batch *batch = &worker->batch;
    riddle_format_integers(&worker->job->reader, batch);
    return riddle_list_set_find_many(worker->job->set, batch->values, batch->row_count, entry_ids,
                                     nullptr, &worker->error);
}

riddle_status riddle_batch_is_listed(column_worker *worker) {
    const row_batch *batch = &worker->batch;
    uint32_t entry_ids[BATCH_ROW_COUNT];
    riddle_status status = find_keys(worker, entry_ids);
    if (status != RIDDLE_OK)
        return status;
    bool is_listed[BATCH_ROW_COUNT];
    for (size_t i = 0; i < batch->row_count; i++)
        is_listed[i] = riddle_is_listed(entry_ids[i]);
    for (size_t i = 0; batch->may_have_nulls && i < batch->row_count; i++)
        is_listed[i] &= batch->values[i].data != nullptr;
    set_booleans(&worker->job->result, batch->first_row, is_listed, batch->row_count);
    return RIDDLE_OK;
}

riddle_status riddle_get_labeled_entry(column_worker *worker, uint32_t entry_id,
                                       riddle_set_entry *entry) {
    riddle_error *error = &worker->error;
    riddle_status status = riddle_list_set_get_entry(worker->job->set, entry_id, entry, error);
    if (status != RIDDLE_OK || worker->job->result.is_binary ||
        utf8_is_valid(entry->entry.label.data, entry->entry.label.size))
        return status;
    return set_error_detail(error, RIDDLE_COLUMN_INVALID_UTF8,
                            riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                                             "the label of entry %u is not valid UTF-8", entry_id));
}

riddle_status riddle_batch_get_labels(column_worker *worker) {
    const row_batch *batch = &worker->batch;
    column_result *result = &worker->job->result;
    riddle_array *text = &worker->range->text;
    uint32_t entry_ids[BATCH_ROW_COUNT];
    riddle_status status = find_keys(worker, entry_ids);
    for (size_t i = 0; status == RIDDLE_OK && i < batch->row_count; i++) {
        bool has_label = false;
        if (batch->values[i].data && riddle_is_listed(entry_ids[i])) {
            riddle_set_entry found;
            if ((status = riddle_get_labeled_entry(worker, entry_ids[i], &found)) != RIDDLE_OK)
                return status;
            if (!array_append(text, found.entry.label.data, found.entry.label.size))
                return RIDDLE_ERROR_MEMORY;
            has_label = found.entry.label.size || worker->job->options.has_empty_labels;
        }
        if (batch->values[i].data && !has_label)
            set_null(result, worker->range, batch->first_row + i);
        get_row_ends(result)[batch->first_row + i] = (int64_t)text->size;
    }
    return status;
}
