#include "common/mapping.h"

#include <pthread.h>
#include <signal.h>

#include "base/parallel.h"
#include "common/message.h"
#include "io/source.h"

/* A thread maps one file at a time. The signal handler reads a slot's `source` first. */
static struct {
    const riddle_source *_Atomic source;
    riddle_bytes range;
} mappings[MAX_THREADS];
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

static void handle_bus_error(int, siginfo_t *signal_info, void *) {
    struct stat current;
    for (size_t i = 0; i < COUNT_OF(mappings); i++) {
        const riddle_source *source = mappings[i].source;
        riddle_bytes range = mappings[i].range;
        if (!source || (uintptr_t)signal_info->si_addr - (uintptr_t)range.data >= range.size)
            continue;
        bool has_shrunk =
            fstat(source->fd, &current) == 0 && current.st_size < source->status.st_size;
        fail_in_signal_handler(source->path,
                               has_shrunk ? SOURCE_SHRANK_MESSAGE : "the file could not be read");
    }
    fail_in_signal_handler("a mapped file", "the file could not be read");
}

void track_mapping(void *, const riddle_source *source, riddle_bytes range) {
    pthread_mutex_lock(&mappings_lock);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handle_bus_error, .sa_flags = SA_SIGINFO},
              nullptr);
    for (size_t i = 0; i < COUNT_OF(mappings); i++) {
        if (mappings[i].source != (range.size ? nullptr : source))
            continue;
        mappings[i].range = range;
        mappings[i].source = range.size ? source : nullptr;
        break;
    }
    pthread_mutex_unlock(&mappings_lock);
}
