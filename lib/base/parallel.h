#ifndef RIDDLE_BASE_PARALLEL_H
#define RIDDLE_BASE_PARALLEL_H

#include <stddef.h>

enum { MAX_THREADS = 256 };

typedef void riddle_task_fn(void *context, size_t task);

/* Runs tasks 0 to `count` - 1, started in that order, on up to `threads` threads including the
 * caller's. If a thread cannot be created, the others run its tasks. */
void riddle_run_tasks(size_t threads, size_t count, riddle_task_fn *run, void *context);

#endif
