#include "column/dictionary.h"

#include <stdlib.h>

enum { MIN_ROWS_PER_VALUE = 2 };

/* The column's dictionaries, as the chunks of another column. */
typedef struct {
    struct ArrowArray *chunks;
    size_t chunk_count, value_count;
    size_t *first_indices; /* for each chunk of the original column: its dictionary's first row */
} dictionary_column;

static bool is_same_array(const struct ArrowArray *a, const struct ArrowArray *b) {
    if (a->offset != b->offset || a->length != b->length || a->null_count != b->null_count ||
        a->n_buffers != b->n_buffers)
        return false;
    for (int64_t i = 0; i < a->n_buffers; i++)
        if (a->buffers[i] != b->buffers[i])
            return false;
    return true;
}

/* Consecutive chunks usually share a dictionary. Returns false if there are too many values. */
static bool collect_dictionaries(const column_reader *reader, dictionary_column *values) {
    for (size_t i = 0; i < reader->column->chunk_count; i++) {
        const struct ArrowArray *dictionary = get_field_array(reader, i)->dictionary;
        if (i == 0 || !is_same_array(dictionary, &values->chunks[values->chunk_count - 1])) {
            values->chunks[values->chunk_count++] = *dictionary;
            values->value_count += (size_t)dictionary->length;
        }
        values->first_indices[i] = values->value_count - (size_t)dictionary->length;
        if (values->value_count > reader->row_count / MIN_ROWS_PER_VALUE)
            return false;
    }
    return true;
}

/* These append row `index` of a result to `range`, and return false if out of memory. */

static bool append_text(result_range *range, const struct ArrowArray *texts, size_t index) {
    const int64_t *offsets = (const int64_t *)texts->buffers[1] + index;
    return array_append(&range->text, (const uint8_t *)texts->buffers[2] + offsets[0],
                        (size_t)(offsets[1] - offsets[0]));
}

static bool append_text_list(result_range *range, const struct ArrowArray *lists, size_t index) {
    const int64_t *offsets = (const int64_t *)lists->buffers[1] + index;
    for (int64_t item = offsets[0]; item < offsets[1]; item++)
        if (!append_text(range, lists->children[0], (size_t)item) ||
            !ARRAY_PUSH(&range->item_ends, int64_t, (int64_t)range->text.size))
            return false;
    return true;
}

static riddle_status copy_value_results(column_worker *worker) {
    const row_batch *batch = &worker->batch;
    const struct ArrowArray *source = worker->job->value_results;
    column_result *result = &worker->job->result;
    result_range *range = worker->range;
    bool booleans[BATCH_ROW_COUNT];
    for (size_t i = 0; i < batch->row_count; i++) {
        size_t index = batch->integers[i], row = batch->first_row + i;
        bool has_value = batch->values[i].data;
        if (has_value && source->null_count && !get_bit(source->buffers[0], index))
            set_null(result, range, row);
        if (result->type == RESULT_BOOLEANS) {
            booleans[i] = has_value && get_bit(source->buffers[1], index);
            continue;
        }
        bool is_text = result->type == RESULT_TEXTS;
        if (has_value && !(is_text ? append_text : append_text_list)(range, source, index))
            return RIDDLE_ERROR_MEMORY;
        get_row_ends(result)[row] = is_text ? (int64_t)range->text.size : get_item_count(range);
    }
    if (result->type == RESULT_BOOLEANS)
        set_booleans(result, batch->first_row, booleans, batch->row_count);
    return RIDDLE_OK;
}

static riddle_status process_values(const column_job *job, const dictionary_column *values,
                                    struct ArrowArray *results, riddle_error *error) {
    const struct ArrowSchema *schema = job->reader.column->schema;
    riddle_column column = {(job->reader.is_struct ? schema->children[0] : schema)->dictionary,
                            values->chunks, values->chunk_count};
    column_job value_job = *job;
    struct ArrowSchema result_schema;
    riddle_status status = riddle_open_column(&value_job.reader, &column, error);
    if (status == RIDDLE_OK &&
        (status = riddle_run_column_job(&value_job, &result_schema, results, error)) == RIDDLE_OK)
        result_schema.release(&result_schema);
    return status;
}

riddle_status riddle_run_job_by_value(column_job *job, struct ArrowSchema *result_schema,
                                      struct ArrowArray *result, riddle_error *error) {
    if (job->reader.indices.layout == LAYOUT_NULL || job->reader.row_count == 0)
        return riddle_run_column_job(job, result_schema, result, error);
    size_t chunk_count = job->reader.column->chunk_count;
    dictionary_column values = {.chunks = calloc(chunk_count, sizeof *values.chunks),
                                .first_indices = calloc(chunk_count, sizeof *values.first_indices)};
    struct ArrowArray value_results = {};
    riddle_error value_error = {};
    if (values.chunks && values.first_indices && collect_dictionaries(&job->reader, &values) &&
        process_values(job, &values, &value_results, &value_error) == RIDDLE_OK) {
        job->value_results = &value_results;
        job->reader.dictionary_first_indices = values.first_indices;
        job->process_batch = copy_value_results;
    }
    /* After any other failure the rows are processed, since none may have the value that failed. */
    riddle_status status = value_error.status;
    if (value_error.detail != RIDDLE_COLUMN_CANCELLED)
        status = riddle_run_column_job(job, result_schema, result, error);
    else if (error)
        *error = value_error;
    if (value_results.release)
        value_results.release(&value_results);
    free(values.chunks);
    free(values.first_indices);
    return status;
}
