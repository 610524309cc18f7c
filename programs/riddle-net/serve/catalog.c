#include "serve/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/quantity.h"
#include "common/times.h"
#include "record/excerpt.h"

/* A file may be missing briefly while it is replaced, so it is served for this many refreshes. */
enum { MAX_MISSING_COUNT = 5 };
static constexpr double RETRY_SECONDS = 10;

typedef struct {
    char name[NAME_MAX + 1]; /* first, for compare_names */
    struct stat current_status, attempted_status;
    unsigned missing_count;
    bool is_rejected, has_logged_expiry;
    double retry_time; /* finite after a transient failure */
    served_file *file;
} watched_file;

static text_excerpt get_printable_name(const watched_file *entry) {
    return riddle_make_excerpt(span_from_string(entry->name));
}

/* Returns the replaced file, which the caller releases once no thread can find it; or nullptr. */
static served_file *reload_file(file_catalog *catalog, int directory_fd, watched_file *entry) {
    const char *error;
    entry->attempted_status = entry->current_status;
    errno = 0;
    served_file *file = load_file(directory_fd, entry->name, &entry->current_status, &error);
    // NOLINTNEXTLINE(clang-analyzer-unix.Errno): a stale errno only costs one more attempt
    bool is_transient = errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == EIO;
    entry->is_rejected = !file;
    entry->retry_time = !file && is_transient ? get_monotonic_seconds() + RETRY_SECONDS : INFINITY;
    if (!file) {
        print_message("%s: %s; %s", get_printable_name(entry).text, error,
                      entry->file ? "the previous version stays in service" : "not served");
        catalog->failed_load_count++;
        return nullptr;
    }
    if (file->list) {
        riddle_list_info info = riddle_list_describe(file->list);
        print_message("%s: serving serial %" PRIu64 ", %s entries", get_printable_name(entry).text,
                      info.edition.serial, format_count(info.count).text);
    }
    served_file *replaced = entry->file;
    entry->file = file;
    entry->has_logged_expiry = false;
    catalog->load_count++;
    return replaced;
}

static void log_expiry_once(watched_file *entry) {
    if (entry->has_logged_expiry || !has_list_expired(entry->file))
        return;
    entry->has_logged_expiry = true;
    print_message("%s: warning: the list expired at %s; responses are flagged until it is rebuilt",
                  get_printable_name(entry).text, format_timestamp(entry->file->expiry_time).text);
}

/* While a rejected list leaves its previous version in service, the previous signature must stay
 * too. Names are sorted, so a list directly precedes its signature. */
static bool is_signature_deferred(const watched_file *entry, const watched_file *predecessor) {
    size_t size = strlen(predecessor->name);
    return predecessor->is_rejected && predecessor->file &&
           strncmp(entry->name, predecessor->name, size) == 0 &&
           strcmp(entry->name + size, ".sig") == 0;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(first, second);
}

static void watch_new_files(buffer *watched, DIR *directory) {
    size_t known_count = BUFFER_COUNT(watched, watched_file);
    buffer_reserve(watched, 0);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (get_file_type(entry->d_name) == FILE_IGNORED ||
            bsearch(entry->d_name, buffer_data(watched), known_count, sizeof(watched_file),
                    compare_names))
            continue;
        watched_file *added = memset(buffer_extend(watched, sizeof *added), 0, sizeof *added);
        snprintf(added->name, sizeof added->name, "%s", entry->d_name);
    }
    qsort(buffer_data(watched), BUFFER_COUNT(watched, watched_file), sizeof(watched_file),
          compare_names);
}

/* Updates the status of `entry`, and returns whether to load it. A file that is still being written
 * is not loaded until two refreshes see the same version. */
static bool poll_file(watched_file *entry, DIR *directory, bool is_initial) {
    struct stat previous_status = entry->current_status;
    bool exists = directory && fstatat(dirfd(directory), entry->name, &entry->current_status,
                                       AT_SYMLINK_NOFOLLOW) == 0;
    entry->missing_count = exists ? 0 : entry->missing_count + 1;
    return exists && (is_initial || is_same_version(&entry->current_status, &previous_status)) &&
           (!is_same_version(&entry->current_status, &entry->attempted_status) ||
            get_monotonic_seconds() > entry->retry_time);
}

void release_all_files(buffer *references) {
    for (size_t i = 0; i < BUFFER_COUNT(references, served_file *); i++)
        release_file(BUFFER_ITEMS(references, served_file *)[i]);
    buffer_free(references);
}

void refresh_catalog(file_catalog *catalog, bool is_initial) {
    DIR *directory = opendir(catalog->directory);
    if (!directory && is_initial)
        fail("%s: %s", catalog->directory, strerror(errno));
    if (!directory && errno != ENOENT)
        return;
    if (directory)
        watch_new_files(&catalog->watched, directory);
    buffer served = {}, retired = {};
    watched_file *entries = BUFFER_ITEMS(&catalog->watched, watched_file);
    size_t retained_count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&catalog->watched, watched_file); i++) {
        watched_file *entry = &entries[i];
        if (poll_file(entry, directory, is_initial) &&
            !(retained_count && is_signature_deferred(entry, &entries[retained_count - 1])))
            BUFFER_PUSH(&retired, served_file *) = reload_file(catalog, dirfd(directory), entry);
        if (entry->missing_count > MAX_MISSING_COUNT) {
            print_message("%s: removed, and no longer served", get_printable_name(entry).text);
            BUFFER_PUSH(&retired, served_file *) = entry->file;
            continue;
        }
        if (entry->file) {
            log_expiry_once(entry);
            BUFFER_PUSH(&served, served_file *) = entry->file;
        }
        entries[retained_count++] = *entry;
    }
    catalog->watched.size = retained_count * sizeof *entries;
    if (directory)
        closedir(directory);

    pthread_mutex_lock(&catalog->mutex);
    buffer previously_served = catalog->served;
    catalog->served = served;
    pthread_mutex_unlock(&catalog->mutex);
    buffer_free(&previously_served);
    release_all_files(&retired);
}

void destroy_catalog(file_catalog *catalog) {
    release_all_files(&catalog->served);
    buffer_free(&catalog->watched);
}

static int compare_name_to_file(const void *name, const void *file) {
    return strcmp(name, (*(served_file *const *)file)->name);
}

served_file *acquire_file(file_catalog *catalog, const char *name) {
    pthread_mutex_lock(&catalog->mutex);
    size_t count = BUFFER_COUNT(&catalog->served, served_file *);
    served_file **found = count ? bsearch(name, buffer_data(&catalog->served), count,
                                          sizeof(served_file *), compare_name_to_file)
                                : nullptr;
    served_file *file = found ? retain_file(*found) : nullptr;
    pthread_mutex_unlock(&catalog->mutex);
    return file;
}

void acquire_all_files(file_catalog *catalog, buffer *references) {
    pthread_mutex_lock(&catalog->mutex);
    buffer_append(references, buffer_data(&catalog->served), catalog->served.size);
    for (size_t i = 0; i < BUFFER_COUNT(references, served_file *); i++)
        retain_file(BUFFER_ITEMS(references, served_file *)[i]);
    pthread_mutex_unlock(&catalog->mutex);
}
