/* The files being served. Each is a private copy in memory, so no change to the directory can
 * disturb a request, and no request names a path in the file system. */
#ifndef RIDDLE_SERVE_CATALOG_H
#define RIDDLE_SERVE_CATALOG_H

#include <pthread.h>

#include "serve/served_file.h"

typedef struct {
    const char *directory;
    pthread_mutex_t mutex; /* guards `served` */
    buffer served;         /* of served_file *, sorted by name */
    buffer watched;        /* used only by refresh_catalog */
    atomic_ulong load_count, failed_load_count;
} file_catalog;

/* Loads the files that have changed in the directory. Only one thread may call it. */
void refresh_catalog(file_catalog *catalog, bool is_initial);
void destroy_catalog(file_catalog *catalog);

/* Returns a new reference to the file `name`, or nullptr. */
served_file *acquire_file(file_catalog *catalog, const char *name);

/* Fills the empty `references` with a new reference to each file. */
void acquire_all_files(file_catalog *catalog, buffer *references);
void release_all_files(buffer *references);

#endif
