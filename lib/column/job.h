/* Runs one operation over a column: divides the rows among threads, and passes them in batches to
 * the operation's function.
 *
 *   apply, add           the public calls
 *   dictionary           runs an operation once for each value of a dictionary
 *   lookup, scan         the operations
 *   job                  threads, cancellation and errors
 *   reader, result       Arrow input and output */
#ifndef RIDDLE_COLUMN_JOB_H
#define RIDDLE_COLUMN_JOB_H

#include "column/reader.h"
#include "column/result.h"

typedef struct column_job column_job;

/* One thread's state. */
typedef struct {
    column_job *job;
    result_range *range; /* that `batch` belongs to */
    bool is_calling_thread;
    row_batch batch;
    riddle_error error;
    riddle_set_scanner *scanner; /* this and the following are only for scans */
    bool scans_tokens;
    riddle_array joined_rows, matches;
} column_worker;

/* Writes the result of each row of `worker->batch`. The rows that are null are already marked. */
typedef riddle_status batch_fn(column_worker *worker);

struct column_job {
    const riddle_list_set *set;
    const riddle_bloom *bloom;
    riddle_column_options options;
    column_reader reader;
    column_result result; /* the caller sets `type` and `is_binary` */
    batch_fn *process_batch;
    const struct ArrowArray *value_results; /* for a dictionary: the result of each value */
    _Atomic riddle_status status;           /* of the first worker that failed */
};

/* Copies `options`, which may be nullptr or of another release. */
riddle_column_options riddle_copy_column_options(const riddle_column_options *options);

/* Fails if `options->should_continue` returns false. */
riddle_status riddle_check_cancellation(const riddle_column_options *options, riddle_error *error);

/* Fails if the job has been cancelled, or another worker has failed. */
riddle_status riddle_check_job(column_worker *worker);

riddle_status riddle_run_column_job(column_job *job, struct ArrowSchema *result_schema,
                                    struct ArrowArray *result, riddle_error *error);

#endif
