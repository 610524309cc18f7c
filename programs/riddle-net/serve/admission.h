/* Enforces the connection limit across all threads. At the limit, a new connection evicts one that
 * has not authenticated, so that idle connections cannot lock clients out. The victim is chosen by
 * the second-chance (CLOCK) algorithm, which approximates "least recently active" and needs no lock
 * for each request. */
#ifndef RIDDLE_SERVE_ADMISSION_H
#define RIDDLE_SERVE_ADMISSION_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

typedef struct admission_slot {
    TAILQ_ENTRY(admission_slot) links;
    int fd;
    enum { SLOT_UNUSED, SLOT_EVICTABLE, SLOT_PINNED } state; /* guarded by the mutex */
    atomic_bool was_active;
} admission_slot;

typedef struct {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, admission_slot) evictable;
    atomic_size_t connection_count;
    size_t max_connections;
} admission_control;

typedef enum { ADMITTED, ADMITTED_BY_EVICTION, NOT_ADMITTED } admission_result;

void init_admission_control(admission_control *control, size_t max_connections);

/* Eviction shuts the victim's socket down. The thread that owns the victim then reads the end of
 * the stream, and closes it. */
admission_result admit_connection(admission_control *control, admission_slot *slot, int fd);

/* Exempts the slot of an authenticated connection from eviction. */
void pin_slot(admission_control *control, admission_slot *slot);

/* Must precede the closing of slot->fd, or an eviction could shut down a reused descriptor. */
void release_slot(admission_control *control, admission_slot *slot);

static inline void mark_slot_active(admission_slot *slot) {
    atomic_store_explicit(&slot->was_active, true, memory_order_relaxed);
}

#endif
