#include "column/job.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/pipeline.h"

/* A thread takes tens of microseconds to start, and as long again to set up. */
enum { MIN_BYTES_PER_THREAD = 512 << 10 };

/* Ranges are small enough to balance the load, and to let the calling thread, which alone checks
 * for cancellation, work until nearly the end. */
enum { RANGES_PER_THREAD = 8, MAX_RANGE_ROW_COUNT = 256 << 10, RANGE_ALIGNMENT = 64 };

/* What a row costs besides its bytes, as a number of bytes. */
enum { ROW_OVERHEAD = 32 };

typedef struct {
    column_job *job;
    pthread_t calling_thread;
    atomic_size_t next_range;
    riddle_error *error; /* written by the thread that changes `job->status` */
} job_state;

riddle_column_options riddle_copy_column_options(const riddle_column_options *options) {
    riddle_column_options copy = {};
    if (options)
        memcpy(&copy, options, min_size(options->struct_size, sizeof copy));
    return copy;
}

riddle_status riddle_check_cancellation(const riddle_column_options *options, riddle_error *error) {
    if (!options->should_continue || options->should_continue(options->context))
        return RIDDLE_OK;
    return set_error_detail(
        error, RIDDLE_COLUMN_CANCELLED,
        riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "the call was cancelled"));
}

riddle_status riddle_check_job(column_worker *worker) {
    riddle_status status = worker->job->status;
    return status == RIDDLE_OK && worker->is_calling_thread
               ? riddle_check_cancellation(&worker->job->options, &worker->error)
               : status;
}

static riddle_status process_range(column_worker *worker, column_reader *reader) {
    column_job *job = worker->job;
    result_range *range = worker->range;
    row_batch *batch = &worker->batch;
    riddle_seek_column(reader, range->first_row);
    reader->row_count = range->end_row;
    riddle_status status = RIDDLE_OK;
    while (status == RIDDLE_OK && reader->next_row < range->end_row &&
           (status = riddle_check_job(worker)) == RIDDLE_OK &&
           (status = riddle_read_rows(reader, batch, &worker->error)) == RIDDLE_OK) {
        for (size_t i = 0; batch->may_have_nulls && i < batch->row_count; i++)
            if (!batch->values[i].data)
                set_null(&job->result, range, batch->first_row + i);
        status = job->process_batch(worker);
    }
    reader->row_count = job->reader.row_count;
    return status;
}

static void record_failure(job_state *state, riddle_status status, const riddle_error *error) {
    if (!atomic_compare_exchange_strong(&state->job->status, &(riddle_status){RIDDLE_OK}, status))
        return;
    if (!error || error->status == RIDDLE_OK)
        riddle_set_status_error(state->error, status);
    else if (state->error)
        *state->error = *error;
}

static void run_worker(void *context, size_t) {
    job_state *state = context;
    column_job *job = state->job;
    column_reader reader = job->reader;
    column_worker *worker = malloc(sizeof *worker);
    if (!worker) {
        record_failure(state, RIDDLE_ERROR_MEMORY, nullptr);
        return;
    }
    worker->job = job;
    worker->is_calling_thread = pthread_equal(pthread_self(), state->calling_thread);
    worker->error.status = RIDDLE_OK;
    worker->scanner = nullptr;
    worker->joined_rows = worker->matches = (riddle_array){};
    for (size_t index;
         job->status == RIDDLE_OK &&
         (index = atomic_fetch_add(&state->next_range, 1)) < job->result.range_count;) {
        worker->range = &job->result.ranges[index];
        riddle_status status = process_range(worker, &reader);
        if (status != RIDDLE_OK)
            record_failure(state, status, &worker->error);
    }
    riddle_set_scanner_free(worker->scanner);
    array_free(&worker->joined_rows);
    array_free(&worker->matches);
    free(worker);
}

/* Extrapolates the column's size from its first batch. */
static size_t choose_thread_count(const column_job *job) {
    column_reader reader = job->reader;
    bool may_use_threads = job->options.threads != 1 && reader.row_count > RANGE_ALIGNMENT;
    row_batch *batch = may_use_threads ? malloc(sizeof *batch) : nullptr;
    size_t useful_count = 1;
    if (batch && riddle_read_rows(&reader, batch, nullptr) == RIDDLE_OK) {
        size_t size = 0;
        for (size_t i = 0; i < batch->row_count; i++)
            size += batch->values[i].size + ROW_OVERHEAD;
        size_t rows_per_thread =
            div_round_up(MIN_BYTES_PER_THREAD * batch->row_count, max_size(size, 1));
        useful_count = min_size(reader.row_count / max_size(rows_per_thread, 1), MAX_THREADS);
    }
    free(batch);
    if (useful_count <= 1)
        return 1;
    return min_size(useful_count,
                    job->options.threads ? job->options.threads : riddle_get_cpu_count());
}

riddle_status riddle_run_column_job(column_job *job, struct ArrowSchema *result_schema,
                                    struct ArrowArray *result, riddle_error *error) {
    size_t thread_count = choose_thread_count(job), row_count = job->reader.row_count;
    size_t range_row_count =
        thread_count == 1
            ? row_count
            : min_size(row_count / (thread_count * RANGES_PER_THREAD), MAX_RANGE_ROW_COUNT);
    job_state state = {.job = job, .calling_thread = pthread_self(), .error = error};
    job->result.row_count = row_count;
    if (!riddle_allocate_result(&job->result, round_up(range_row_count + 1, RANGE_ALIGNMENT)))
        record_failure(&state, RIDDLE_ERROR_MEMORY, nullptr);
    else if (row_count)
        riddle_run_tasks(thread_count, thread_count, run_worker, &state);
    if (job->status == RIDDLE_OK &&
        !riddle_export_result(&job->result, thread_count, result_schema, result))
        record_failure(&state, RIDDLE_ERROR_MEMORY, nullptr);
    riddle_free_result(&job->result);
    return job->status;
}
