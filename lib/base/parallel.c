#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/bits.h"

typedef struct {
    riddle_task_fn *run;
    void *context;
    size_t count;
    atomic_size_t next;
} task_queue;

static void *drain_queue(void *argument) {
    task_queue *queue = argument;
    for (size_t task; (task = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->run(queue->context, task);
    return nullptr;
}

/* Under `ulimit -v`, the threads' stacks and buffers must leave most of the limit for the data. */
static size_t get_max_thread_count(void) {
    const rlim_t address_space_per_thread = 64 << 20;
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0
               ? min_size(1 + limit.rlim_cur / address_space_per_thread, MAX_THREADS)
               : MAX_THREADS;
}

void riddle_run_tasks(size_t threads, size_t count, riddle_task_fn *run, void *context) {
    task_queue queue = {.run = run, .context = context, .count = count};
    pthread_t workers[MAX_THREADS];
    size_t requested = min_size(threads, count);
    if (requested > 1)
        requested = min_size(requested, get_max_thread_count());
    size_t started = 0;
    while (started + 1 < requested &&
           pthread_create(&workers[started], nullptr, drain_queue, &queue) == 0)
        started++;
    drain_queue(&queue);
    while (started > 0)
        pthread_join(workers[--started], nullptr);
}
