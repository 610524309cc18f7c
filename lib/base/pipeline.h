/* An ordered pipeline: jobs are fetched serially, processed in parallel, and completed serially
 * in the order of fetching, so the output equals that of one thread. */
#ifndef RIDDLE_BASE_PIPELINE_H
#define RIDDLE_BASE_PIPELINE_H

#include "riddle/base.h"

/* With fewer bytes to work on, starting threads costs more than they save. */
enum { MIN_SIZE_FOR_THREADS = 1 << 20 };

typedef struct {
    size_t threads;
    /* How many uncompleted jobs a thread may hold while an earlier job is slow. */
    size_t jobs_per_thread;
    /* A job starts zero-initialized and cache-line aligned, and is reused by the same thread. */
    size_t job_size;
    void *context;

    /* Serial: fills `job` with the next input, or returns false at the end. */
    bool (*fetch)(void *context, void *job);
    /* Parallel. `thread` is an index below `threads`. */
    void (*process)(void *context, void *job, size_t thread);
    /* Serial, in the order of fetching. Returning false discards all later jobs. */
    bool (*complete)(void *context, void *job);
    /* Frees a job's resources when the pipeline ends. */
    void (*destroy)(void *job);
} pipeline_config;

/* Fails with RIDDLE_ERROR_MEMORY, possibly after completing some jobs. */
RIDDLE_MUST_USE riddle_status riddle_run_pipeline(const pipeline_config *config);

/* Called from `process`: waits until all earlier jobs are completed. The caller then has the
 * exclusive access that `complete` has. */
void riddle_wait_for_predecessors(void *job);

/* Called from `process` around critical sections, numbered from 0, that every job enters. Jobs
 * pass each stage one at a time, in the order of fetching. */
void riddle_enter_stage(void *job, size_t stage);
void riddle_leave_stage(void *job);

/* Returns how many threads can run at once: the affinity mask, limited by any cgroup CPU quota. */
size_t riddle_get_cpu_count(void);

#endif
