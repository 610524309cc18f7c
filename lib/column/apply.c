/* The calls that return a column: each checks its arguments, and runs a job. */
#include "base/error.h"
#include "column/dictionary.h"
#include "column/operations.h"
#include "text/utf8.h"

static const struct {
    batch_fn *process_batch;
    result_type type;
    bool scans;
} OPERATIONS[] = {
    [RIDDLE_COLUMN_IS_LISTED] = {riddle_batch_is_listed, RESULT_BOOLEANS, false},
    [RIDDLE_COLUMN_GET_LABELS] = {riddle_batch_get_labels, RESULT_TEXTS, false},
    [RIDDLE_COLUMN_CONTAINS_ANY] = {riddle_batch_contains_any, RESULT_BOOLEANS, true},
    [RIDDLE_COLUMN_EXTRACT_ALL] = {riddle_batch_extract_all, RESULT_TEXT_LISTS, true},
    [RIDDLE_COLUMN_REPLACE_ALL] = {riddle_batch_replace_all, RESULT_TEXTS, true},
};

static riddle_status check_scan(const column_job *job, riddle_error *error) {
    const riddle_bytes *replacement = job->options.replacement;
    if (has_integers(&job->reader))
        return set_error_detail(error, RIDDLE_COLUMN_UNSUPPORTED_TYPE,
                                riddle_set_error(error, RIDDLE_ERROR_KIND,
                                                 "a column of integers cannot be scanned; cast "
                                                 "it to strings"));
    if (replacement && job->options.masks)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                "a replacement cannot be combined with masking");
    if (replacement && !job->result.is_binary &&
        !utf8_is_valid(replacement->data, replacement->size))
        return set_error_detail(
            error, RIDDLE_COLUMN_INVALID_UTF8,
            riddle_set_error(error, RIDDLE_ERROR_FORMAT, "the replacement is not valid UTF-8"));
    return RIDDLE_OK;
}

riddle_status riddle_list_set_apply(const riddle_list_set *set, riddle_column_operation operation,
                                    const riddle_column *column,
                                    const riddle_column_options *options,
                                    struct ArrowSchema *result_schema, struct ArrowArray *result,
                                    riddle_error *error) {
    *result_schema = (struct ArrowSchema){};
    *result = (struct ArrowArray){};
    if ((size_t)operation >= sizeof OPERATIONS / sizeof *OPERATIONS)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "unknown operation %d",
                                (int)operation);
    column_job job = {.set = set,
                      .options = riddle_copy_column_options(options),
                      .result.type = OPERATIONS[operation].type,
                      .process_batch = OPERATIONS[operation].process_batch};
    riddle_status status = riddle_open_column(&job.reader, column, error);
    if (status == RIDDLE_OK && OPERATIONS[operation].scans) {
        job.result.is_binary = job.reader.values.is_binary;
        status = check_scan(&job, error);
    } else if (status == RIDDLE_OK && has_integers(&job.reader)) {
        status = riddle_check_key_type(&job.reader, riddle_list_set_describe(set).kind, error);
    }
    return status == RIDDLE_OK ? riddle_run_job_by_value(&job, result_schema, result, error)
                               : status;
}

static riddle_status test_batch_in_bloom(column_worker *worker) {
    const row_batch *batch = &worker->batch;
    column_job *job = worker->job;
    bool is_member[BATCH_ROW_COUNT];
    if (has_integers(&job->reader))
        riddle_bloom_has_many_u64(job->bloom, batch->integers, batch->row_count, is_member);
    else
        riddle_bloom_has_many_bytes(job->bloom, batch->values, batch->row_count, is_member);
    for (size_t i = 0; batch->may_have_nulls && i < batch->row_count; i++)
        is_member[i] &= batch->values[i].data != nullptr;
    set_booleans(&job->result, batch->first_row, is_member, batch->row_count);
    return RIDDLE_OK;
}

riddle_status riddle_bloom_has_column(const riddle_bloom *bloom, const riddle_column *column,
                                      const riddle_column_options *options,
                                      struct ArrowSchema *result_schema, struct ArrowArray *result,
                                      riddle_error *error) {
    *result_schema = (struct ArrowSchema){};
    *result = (struct ArrowArray){};
    column_job job = {.bloom = bloom,
                      .options = riddle_copy_column_options(options),
                      .result.type = RESULT_BOOLEANS,
                      .process_batch = test_batch_in_bloom};
    riddle_status status = riddle_open_column(&job.reader, column, error);
    return status == RIDDLE_OK ? riddle_run_job_by_value(&job, result_schema, result, error)
                               : status;
}
