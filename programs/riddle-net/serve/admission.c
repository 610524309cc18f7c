#include "serve/admission.h"

#include <assert.h>
#include <sys/socket.h>

void init_admission_control(admission_control *control, size_t max_connections) {
    *control =
        (admission_control){.mutex = PTHREAD_MUTEX_INITIALIZER, .max_connections = max_connections};
    TAILQ_INIT(&control->evictable);
}

static void set_slot_state(admission_control *control, admission_slot *slot,
                           typeof(slot->state) state) {
    if (slot->state == SLOT_EVICTABLE)
        TAILQ_REMOVE(&control->evictable, slot, links);
    if (state == SLOT_EVICTABLE)
        TAILQ_INSERT_TAIL(&control->evictable, slot, links);
    if (slot->state == SLOT_UNUSED && state != SLOT_UNUSED)
        control->connection_count++;
    if (slot->state != SLOT_UNUSED && state == SLOT_UNUSED)
        control->connection_count--;
    slot->state = state;
    assert(control->connection_count <= control->max_connections);
}

/* Other threads keep setting was_active, so the search ends after one rotation. */
static void evict_connection(admission_control *control) {
    admission_slot *victim = TAILQ_FIRST(&control->evictable);
    for (size_t i = 0; i < control->connection_count && atomic_exchange(&victim->was_active, false);
         i++) {
        set_slot_state(control, victim, SLOT_EVICTABLE);
        victim = TAILQ_FIRST(&control->evictable);
    }
    shutdown(victim->fd, SHUT_RDWR);
    set_slot_state(control, victim, SLOT_UNUSED);
}

admission_result admit_connection(admission_control *control, admission_slot *slot, int fd) {
    *slot = (admission_slot){.fd = fd, .was_active = true};
    pthread_mutex_lock(&control->mutex);
    admission_result result = control->connection_count < control->max_connections ? ADMITTED
                              : TAILQ_EMPTY(&control->evictable) ? NOT_ADMITTED
                                                                 : ADMITTED_BY_EVICTION;
    if (result == ADMITTED_BY_EVICTION)
        evict_connection(control);
    if (result != NOT_ADMITTED)
        set_slot_state(control, slot, SLOT_EVICTABLE);
    pthread_mutex_unlock(&control->mutex);
    return result;
}

void pin_slot(admission_control *control, admission_slot *slot) {
    pthread_mutex_lock(&control->mutex);
    if (slot->state == SLOT_EVICTABLE)
        set_slot_state(control, slot, SLOT_PINNED);
    pthread_mutex_unlock(&control->mutex);
}

void release_slot(admission_control *control, admission_slot *slot) {
    pthread_mutex_lock(&control->mutex);
    set_slot_state(control, slot, SLOT_UNUSED);
    pthread_mutex_unlock(&control->mutex);
}
