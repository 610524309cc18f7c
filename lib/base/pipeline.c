#include "base/pipeline.h"

#include <assert.h>
#include <pthread.h>

#include "base/bits.h"
#include "base/memory.h"
#include "base/parallel.h"

typedef struct pipeline pipeline;

typedef struct slot {
    pipeline *owner;
    struct slot *next_in_order, *next_in_thread;
    enum { SLOT_FREE, SLOT_WORKING, SLOT_DONE } state;
    size_t completed_stages;
    riddle_region memory; /* the allocation that contains this slot */
    alignas(CACHE_LINE) uint8_t job[];
} slot;

struct pipeline {
    const pipeline_config *config;
    pthread_mutex_t fetch_lock; /* separate from `lock`, since `fetch` may block on a pipe */
    bool is_exhausted;

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    slot *oldest, *newest;
    bool is_completing, is_stopped;
    slot *slots_by_thread[MAX_THREADS];
};

/* Returns the thread's first free slot, which is the likeliest to be in its cache. Returns
 * nullptr after a stop, or if memory is exhausted; the other threads then take over. */
static slot *claim_slot(pipeline *state, size_t thread) {
    pthread_mutex_lock(&state->lock);
    slot **link;
    for (;;) {
        size_t busy = 0;
        for (link = &state->slots_by_thread[thread]; *link && (*link)->state != SLOT_FREE; busy++)
            link = &(*link)->next_in_thread;
        if (busy < state->config->jobs_per_thread)
            break;
        pthread_cond_wait(&state->advanced, &state->lock);
    }
    riddle_region memory;
    if (!*link && riddle_region_new(&memory, sizeof(slot) + state->config->job_size)) {
        *link = memory.data;
        **link = (slot){.owner = state, .memory = memory};
    }
    slot *claimed = state->is_stopped ? nullptr : *link;
    pthread_mutex_unlock(&state->lock);
    return claimed;
}

static bool fetch_job(pipeline *state, slot *fetched) {
    pthread_mutex_lock(&state->fetch_lock);
    state->is_exhausted =
        state->is_exhausted || !state->config->fetch(state->config->context, fetched->job);
    bool has_job = !state->is_exhausted;
    if (has_job) {
        pthread_mutex_lock(&state->lock);
        fetched->state = SLOT_WORKING;
        fetched->completed_stages = 0;
        fetched->next_in_order = nullptr;
        *(state->oldest ? &state->newest->next_in_order : &state->oldest) = fetched;
        state->newest = fetched;
        pthread_mutex_unlock(&state->lock);
    }
    pthread_mutex_unlock(&state->fetch_lock);
    return has_job;
}

/* Marks a job as processed. The thread that finds the oldest job processed completes it, so no
 * thread blocks only to keep the order. */
static void submit_job(pipeline *state, slot *done) {
    pthread_mutex_lock(&state->lock);
    assert(done->state == SLOT_WORKING);
    done->state = SLOT_DONE;
    while (!state->is_completing && state->oldest && state->oldest->state == SLOT_DONE) {
        slot *oldest = state->oldest;
        if (!state->is_stopped) {
            state->is_completing = true;
            pthread_mutex_unlock(&state->lock);
            bool should_continue = state->config->complete(state->config->context, oldest->job);
            pthread_mutex_lock(&state->lock);
            state->is_completing = false;
            state->is_stopped = !should_continue;
        }
        state->oldest = oldest->next_in_order;
        oldest->state = SLOT_FREE;
        pthread_cond_broadcast(&state->advanced);
    }
    pthread_mutex_unlock(&state->lock);
}

static void run_thread(void *context, size_t thread) {
    pipeline *state = context;
    for (slot *next; (next = claim_slot(state, thread)) && fetch_job(state, next);) {
        state->config->process(state->config->context, next->job, thread);
        submit_job(state, next);
    }
}

riddle_status riddle_run_pipeline(const pipeline_config *config) {
    assert(config->threads >= 1 && config->threads <= MAX_THREADS && config->jobs_per_thread);
    /* Adaptive mutexes spin briefly: with small jobs, a wake-up takes longer than the wait. */
    pipeline state = {.config = config,
                      .fetch_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                      .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                      .advanced = PTHREAD_COND_INITIALIZER};
    riddle_run_tasks(config->threads, config->threads, run_thread, &state);
    for (size_t thread = 0; thread < config->threads; thread++) {
        for (slot *used = state.slots_by_thread[thread], *next; used; used = next) {
            next = used->next_in_thread;
            config->destroy(used->job);
            riddle_region memory = used->memory;
            riddle_region_free(&memory);
        }
    }
    return state.is_exhausted || state.is_stopped ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

static slot *get_slot(void *job) {
    return (slot *)((char *)job - offsetof(slot, job));
}

static bool is_stage_free(const slot *waiting, size_t stage) {
    for (const slot *before = waiting->owner->oldest; before != waiting;
         before = before->next_in_order)
        if (before->completed_stages <= stage)
            return false;
    return true;
}

void riddle_enter_stage(void *job, size_t stage) {
    slot *waiting = get_slot(job);
    pipeline *state = waiting->owner;
    pthread_mutex_lock(&state->lock);
    while (!is_stage_free(waiting, stage))
        pthread_cond_wait(&state->advanced, &state->lock);
    pthread_mutex_unlock(&state->lock);
}

void riddle_leave_stage(void *job) {
    pipeline *state = get_slot(job)->owner;
    pthread_mutex_lock(&state->lock);
    get_slot(job)->completed_stages++;
    pthread_cond_broadcast(&state->advanced);
    pthread_mutex_unlock(&state->lock);
}

void riddle_wait_for_predecessors(void *job) {
    slot *waiting = get_slot(job);
    pipeline *state = waiting->owner;
    pthread_mutex_lock(&state->lock);
    while (state->oldest != waiting)
        pthread_cond_wait(&state->advanced, &state->lock);
    pthread_mutex_unlock(&state->lock);
}
