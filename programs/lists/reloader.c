#include "lists/reloader.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/input.h"

enum { POLL_MILLISECONDS = 200 };

/* Identifies a file's contents. All zero for a file that is missing. */
typedef struct {
    uint64_t device, inode, size, change_seconds, change_nanoseconds;
} file_version;

struct list_reloader {
    const list_options *options;
    riddle_list_use use;
    buffer loaded_versions; /* of file_version: at the last attempt to load */
    _Atomic(list_set *) new_set;
    int stop_fd;
    pthread_t thread;
};

/* Returns false if a path is standard input, missing, or not a regular file. */
static bool append_versions(buffer *versions, const buffer *sources) {
    bool is_regular = true;
    for (size_t i = 0; i < BUFFER_COUNT(sources, entry_source); i++) {
        entry_source source = BUFFER_ITEMS(sources, entry_source)[i];
        struct stat status = {};
        if (source.is_path)
            is_regular &= !is_stdin_path(source.text) && stat(source.text, &status) == 0 &&
                          S_ISREG(status.st_mode);
        BUFFER_PUSH(versions, file_version) =
            (file_version){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                           (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
    }
    return is_regular;
}

static bool read_versions(buffer *versions, const list_options *options) {
    versions->size = 0;
    bool has_regular_sources = append_versions(versions, &options->sources);
    return append_versions(versions, &options->exceptions) && has_regular_sources;
}

static bool are_versions_equal(const buffer *first, const buffer *second) {
    return first->size == second->size &&
           (!first->size || memcmp(buffer_data(first), buffer_data(second), first->size) == 0);
}

void free_list_set(list_set *set) {
    if (set)
        close_list_set(set);
    free(set);
}

static void reload_set(list_reloader *reloader) {
    list_set *set = check_allocation(malloc(sizeof *set));
    if (try_open_list_set(set, reloader->options, reloader->use)) {
        free_list_set(atomic_exchange(&reloader->new_set, set));
        return;
    }
    free(set);
    print_message("warning: cannot load the replaced list; the previous list stays in use");
}

/* A file that is written in place is incomplete for a while, so a change is loaded only after it
 * has lasted for one interval. */
static void *watch_files(void *context) {
    list_reloader *reloader = context;
    buffer previous = {}, current = {};
    while (poll(&(struct pollfd){.fd = reloader->stop_fd, .events = POLLIN}, 1,
                POLL_MILLISECONDS) <= 0) {
        if (read_versions(&current, reloader->options) && are_versions_equal(&current, &previous) &&
            !are_versions_equal(&current, &reloader->loaded_versions)) {
            reloader->loaded_versions.size = 0;
            buffer_append(&reloader->loaded_versions, buffer_data(&current), current.size);
            reload_set(reloader);
        }
        buffer older = previous;
        previous = current;
        current = older;
    }
    buffer_free(&previous);
    buffer_free(&current);
    return nullptr;
}

list_reloader *start_list_reloader(const list_options *options, riddle_list_use use) {
    buffer versions = {};
    if (!read_versions(&versions, options)) {
        buffer_free(&versions);
        return nullptr;
    }
    list_reloader *reloader = check_allocation(malloc(sizeof *reloader));
    *reloader = (list_reloader){.options = options,
                                .use = use,
                                .loaded_versions = versions,
                                .stop_fd = eventfd(0, EFD_CLOEXEC)};
    if (reloader->stop_fd < 0 ||
        pthread_create(&reloader->thread, nullptr, watch_files, reloader) != 0)
        fail("cannot start the thread that watches the list: out of memory or descriptors");
    return reloader;
}

list_set *take_reloaded_set(list_reloader *reloader) {
    return reloader ? atomic_exchange(&reloader->new_set, nullptr) : nullptr;
}

void stop_list_reloader(list_reloader *reloader) {
    if (!reloader)
        return;
    eventfd_write(reloader->stop_fd, 1);
    pthread_join(reloader->thread, nullptr);
    close(reloader->stop_fd);
    free_list_set(reloader->new_set);
    buffer_free(&reloader->loaded_versions);
    free(reloader);
}
