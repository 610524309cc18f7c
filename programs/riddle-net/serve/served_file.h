/* An immutable, reference-counted copy of one file of the served directory. */
#ifndef RIDDLE_SERVE_SERVED_FILE_H
#define RIDDLE_SERVE_SERVED_FILE_H

#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "lists/set.h"

typedef enum { FILE_IGNORED, FILE_LIST, FILE_SIGNATURE, FILE_SEALED_LIST } file_type;

typedef struct {
    atomic_size_t reference_count;
    char name[NAME_MAX + 1];
    char etag[40];
    riddle_bytes contents;
    buffer copy; /* holds `contents`, unless `list` does */

    /* Only for FILE_LIST; otherwise zero. */
    riddle_list *list;
    list_set set;        /* owns `list` */
    int64_t expiry_time; /* in seconds since 1970; 0 for never */
    buffer description;  /* an unterminated JSON object */
} served_file;

file_type get_file_type(const char *name);

/* Whether two results of stat describe the same version of a file. */
bool is_same_version(const struct stat *first, const struct stat *second);

/* Copies and validates the version `status` of the file `name`. On failure, returns nullptr and
 * sets
 * `*error`. */
served_file *load_file(int directory_fd, const char *name, const struct stat *status,
                       const char **error);

served_file *retain_file(served_file *file);

/* Accepts nullptr. */
void release_file(served_file *file);

bool has_list_expired(const served_file *file);

#endif
