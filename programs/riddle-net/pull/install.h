/* Decides whether a list with a valid signature may replace the installed one, and replaces it.
 * Functions that return int print their own messages, and return an exit status. */
#ifndef RIDDLE_PULL_INSTALL_H
#define RIDDLE_PULL_INSTALL_H

#include "base/file.h"
#include "pull/download.h"
#include "riddle/list.h"

typedef struct {
    const https_url *url;
    const char *path;          /* of the installed list */
    const char *expected_name; /* from --name, or nullptr */
    bool is_quiet;
} install_options;

/* Returns nullptr if the file is missing or empty. Exits if it is not a compiled list. */
riddle_list *open_installed_list(const char *path);

/* Returns false if no usable ETag was stored with the installed list. */
bool read_installed_etag(const char *path, char etag[MAX_ETAG_SIZE + 1]);

/* For a server that reports no change: checks the name and expiry of the installed list. */
int revalidate_installed_list(const install_options *options);

/* `list` was opened from `file`, which is committed if the list is accepted. */
int install_list(const install_options *options, riddle_atomic_file *file, const riddle_list *list,
                 const char *etag);

#endif
