#ifndef RIDDLE_COMMON_LIST_FILE_H
#define RIDDLE_COMMON_LIST_FILE_H

#include "riddle/entries.h"

typedef struct {
    bool verbatim;
    /* Why an entry with a NUL byte would never match, or nullptr if it could. */
    const char *nul_problem;
} list_reading;

/* Adds the lines of a list file, or of standard input for "-". Any error ends the program. */
void read_list_file(riddle_entries *entries, const char *path, list_reading options);

#endif
