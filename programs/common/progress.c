#include "common/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/quantity.h"
#include "common/status_line.h"

enum { FIRST_DELAY_MS = 1000, REFRESH_INTERVAL_MS = 200, THREAD_STACK_SIZE = 256 << 10 };

static struct {
    bool is_active, is_finished;
    const char *activity;
    int fd; /* whose offset is the progress, or -1 */
    double start_seconds;
    _Atomic uint64_t done_bytes, total_bytes;
    pthread_t thread;
    pthread_mutex_t lock; /* guards is_finished */
    pthread_cond_t finished;
} job = {.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static void draw_progress(uint64_t done_bytes) {
    double done = (double)done_bytes, total = (double)job.total_bytes;
    double rate = done / (get_monotonic_seconds() - job.start_seconds);
    char text[200];
    if (done > 0 && done < total) {
        long seconds = (long)((total - done) / rate) + 1;
        snprintf(text, sizeof text, "%s: %s of %s (%d%%), %s/s, %ld:%02ld left", job.activity,
                 format_size(done).text, format_size(total).text, (int)(100 * done / total),
                 format_size(rate).text, seconds / 60, seconds % 60);
    } else {
        snprintf(text, sizeof text, "%s: %s, %s/s", job.activity, format_size(done).text,
                 format_size(rate).text);
    }
    status_line_draw(text);
}

/* Returns whether the job finished within the timeout. */
static bool wait_until_finished(long timeout_ms) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    long nanoseconds = deadline.tv_nsec + timeout_ms * 1'000'000;
    deadline = (struct timespec){deadline.tv_sec + nanoseconds / 1'000'000'000,
                                 nanoseconds % 1'000'000'000};
    pthread_mutex_lock(&job.lock);
    while (!job.is_finished &&
           pthread_cond_clockwait(&job.finished, &job.lock, CLOCK_MONOTONIC, &deadline) == 0)
        ;
    bool is_finished = job.is_finished;
    pthread_mutex_unlock(&job.lock);
    return is_finished;
}

static void *refresh_until_finished(void *) {
    uint64_t shown_bytes = 0;
    for (long timeout_ms = FIRST_DELAY_MS; !wait_until_finished(timeout_ms);
         timeout_ms = REFRESH_INTERVAL_MS) {
        off_t offset = job.fd < 0 ? -1 : lseek(job.fd, 0, SEEK_CUR);
        uint64_t done_bytes = offset < 0 ? job.done_bytes : (uint64_t)offset;
        /* A job that makes no progress may be waiting for a pager, which owns the terminal. */
        if (done_bytes != shown_bytes)
            draw_progress(shown_bytes = done_bytes);
    }
    return nullptr;
}

static bool start_job(const char *activity, uint64_t total_bytes, int fd) {
    progress_finish();
    if (!status_line_is_supported())
        return false;
    job.activity = activity;
    job.fd = fd;
    job.start_seconds = get_monotonic_seconds();
    job.done_bytes = 0;
    job.total_bytes = total_bytes;
    job.is_finished = false;
    /* Signals must interrupt the command's own threads, not this one. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &signals);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    job.is_active = pthread_create(&job.thread, &attributes, refresh_until_finished, nullptr) == 0;
    pthread_attr_destroy(&attributes);
    return job.is_active;
}

bool progress_start(const char *activity, uint64_t total_bytes) {
    return start_job(activity, total_bytes, -1);
}

bool progress_start_reading(const char *activity, int fd) {
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    return start_job(activity, is_regular ? (uint64_t)status.st_size : 0, is_regular ? fd : -1);
}

void progress_advance(uint64_t byte_count) {
    if (job.is_active)
        atomic_fetch_add_explicit(&job.done_bytes, byte_count, memory_order_relaxed);
}

void progress_add_total(uint64_t byte_count) {
    if (job.is_active)
        atomic_fetch_add_explicit(&job.total_bytes, byte_count, memory_order_relaxed);
}

void progress_finish(void) {
    if (!job.is_active)
        return;
    pthread_mutex_lock(&job.lock);
    job.is_finished = true;
    pthread_cond_signal(&job.finished);
    pthread_mutex_unlock(&job.lock);
    pthread_join(job.thread, nullptr);
    job.is_active = false;
    status_line_suspend();
    status_line_resume(true);
}
