/* Complete reads and writes, and atomic file replacement. On failure, errno has the cause. */
#ifndef RIDDLE_BASE_FILE_H
#define RIDDLE_BASE_FILE_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

bool riddle_write_all(int fd, const void *bytes, size_t size);

/* Returns how many bytes it read, which is less than `size` only at the end; or -1. */
ssize_t riddle_read_all(int fd, void *bytes, size_t size);
ssize_t riddle_read_all_at(int fd, void *bytes, size_t size, uint64_t offset);

/* Returns the descriptor of a new, unlinked file in TMPDIR (by default /var/tmp), or -1. */
int riddle_open_temporary_file(void);

typedef struct {
    int fd;
    bool is_direct; /* a device or pipe, which is written directly, not replaced */
    bool has_name;  /* the file exists under `temporary`; otherwise it is an O_TMPFILE */
    char path[PATH_MAX], temporary[PATH_MAX];
} riddle_atomic_file;

typedef enum {
    FILE_SHARED,  /* with the mode and ACL of the file that it replaces, or what the umask leaves */
    FILE_PRIVATE, /* with mode 0600 */
} file_access;

/* Opens a file that appears at `path` only when committed. A crash leaves `path` unchanged. */
bool riddle_atomic_file_open(riddle_atomic_file *file, const char *path, file_access access);

/* Returns a path under which the uncommitted file can be read. It may point into `buffer`. */
const char *riddle_atomic_file_get_path(const riddle_atomic_file *file, char buffer[PATH_MAX]);

/* Syncs the file, renames it to its path, and closes it. Unless `replaces` is set, this fails
 * with EEXIST if the path exists. */
bool riddle_atomic_file_commit(riddle_atomic_file *file, bool replaces);

/* Discards an uncommitted file, and preserves errno. */
void riddle_atomic_file_abort(riddle_atomic_file *file);

#endif
