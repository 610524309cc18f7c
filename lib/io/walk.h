/* Turns operands into the files to read, chosen and ordered as by GNU grep. While one thread takes
 * files, others can list directories ahead of it. */
#ifndef RIDDLE_IO_WALK_H
#define RIDDLE_IO_WALK_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "io/name_filter.h"

typedef enum { DIRECTORIES_READ, DIRECTORIES_RECURSE, DIRECTORIES_SKIP } directory_policy;
typedef enum { DEVICES_READ, DEVICES_SKIP, DEVICES_READ_IF_NAMED } device_policy;

typedef struct {
    /* "-" is standard input. None means that too or, when recursing, the working directory. */
    const char *const *operands;
    size_t operand_count;
    directory_policy directories;
    device_policy devices;
    bool follow_links; /* in directories; an operand is always followed */
    /* Also yield the links, FIFOs, sockets and devices that a directory walk skips. */
    bool yields_skipped;
    riddle_name_filter filter;
} riddle_walk_rules;

/* Starts zeroed, and may be reused. Free `path_storage` at the end. */
typedef struct {
    const char *path; /* nullptr for standard input */
    bool is_regular;
    mode_t skipped_type;  /* such as S_IFLNK, under `yields_skipped`; otherwise 0 */
    bool is_in_directory; /* and so not an operand */
    bool is_loop;         /* a directory that contains itself */
    int system_error;     /* the errno value if it cannot be read, ENOMEM included */
    riddle_array path_storage;
} riddle_walk_item;

enum { WALK_QUEUE_CAPACITY = 128 };

/* All fields are private. */
typedef struct {
    const riddle_walk_rules *rules;
    pthread_mutex_t lock; /* guards the next four fields */
    size_t operand_index;
    riddle_array directory_stack, names, path;
    atomic_size_t added_count, taken_count;
    riddle_walk_item queue[WALK_QUEUE_CAPACITY];
} riddle_walk;

void riddle_init_walk(riddle_walk *walk, const riddle_walk_rules *rules);
void riddle_destroy_walk(riddle_walk *walk);

/* For one thread at a time. Returns false at the end. */
bool riddle_get_next_file(riddle_walk *walk, riddle_walk_item *item);

/* Queues further files. Any thread may call it between files; it never waits for another. */
void riddle_walk_ahead(riddle_walk *walk);

#endif
