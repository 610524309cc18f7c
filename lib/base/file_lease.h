/* Keeps a file mapping's contents constant, although another process may overwrite the file.
 *
 * Linux blocks a writer's open() while a read lease is held, and signals the holder. A thread waits
 * for that signal, replaces the mapping with a private copy at the same address, and releases the
 * lease. Until then, processes share the file's pages. */
#ifndef RIDDLE_BASE_FILE_LEASE_H
#define RIDDLE_BASE_FILE_LEASE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

/* Below this size, a copy costs no more than a mapping and a thread. */
enum { MIN_SIZE_FOR_LEASE = 1 << 20 };

/* A zero-initialized lease is not held. */
typedef struct {
    int fd;
    uint8_t *mapping;
    struct stat opened_status;
    unsigned timeout_ms;
    pid_t process_id; /* that started the thread; 0 if there is no thread */
    pthread_t thread;
    sem_t started;
    bool is_granted;
    atomic_bool is_stopping;
    /* The copy came too late or could not be allocated, so the mapping may have changed. */
    atomic_bool is_lost;
} file_lease;

/* Whether the file still has the size and modification time of `opened_status`. */
bool riddle_file_is_unchanged(int fd, const struct stat *opened_status);

/* Maps the file over the reserved addresses at `mapping`. Returns false, leaving those as they
 * were, if no lease is granted: the caller does not own the file, a writer has it open, or its file
 * system has no leases. `fd` must stay open until the lease is released.
 *
 * Unless `timeout_ms` is 0, the copy is made after that time even if no writer has come. */
bool riddle_file_lease_map(file_lease *lease, int fd, const struct stat *opened_status,
                           void *mapping, unsigned timeout_ms);

/* The mapping must not be read afterwards. */
void riddle_file_lease_release(file_lease *lease);

#endif
