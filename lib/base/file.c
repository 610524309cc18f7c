#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/random.h"

static bool can_retry(int fd, short events) {
    if (errno == EAGAIN)
        poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1);
    return errno == EAGAIN || errno == EINTR;
}

bool riddle_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (!can_retry(fd, POLLOUT))
            return false;
    }
    return true;
}

ssize_t riddle_read_all(int fd, void *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t read_size = 1; read_size != 0 && done < size;) {
        read_size = read(fd, (char *)bytes + done, size - done);
        if (read_size > 0)
            done += (size_t)read_size;
        else if (read_size < 0 && !can_retry(fd, POLLIN))
            return -1;
    }
    return (ssize_t)done;
}

ssize_t riddle_read_all_at(int fd, void *bytes, size_t size, uint64_t offset) {
    size_t done = 0;
    for (ssize_t read_size = 1; read_size != 0 && done < size;) {
        read_size = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (read_size > 0)
            done += (size_t)read_size;
        else if (read_size < 0 && errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

int riddle_open_temporary_file(void) {
    const char *directory = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/riddle-XXXXXX",
             directory && *directory ? directory : "/var/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static const char *get_directory(const riddle_atomic_file *file, char copy[PATH_MAX]) {
    return dirname(memcpy(copy, file->path, PATH_MAX));
}

/* Resolves symbolic links, so that the link is kept and its target is replaced or created. */
static bool follow_links(riddle_atomic_file *file, const char *path) {
    enum { MAX_LINKS = 40 };
    char directory[PATH_MAX], target[PATH_MAX];
    int size = snprintf(file->path, PATH_MAX, "%s", path);
    for (int links = 0; links < MAX_LINKS && size < PATH_MAX; links++) {
        int target_size = (int)readlink(file->path, target, sizeof target);
        if (target_size < 0)
            return true;
        bool is_absolute = *target == '/';
        size = snprintf(file->path, PATH_MAX, "%s%s%.*s",
                        is_absolute ? "" : get_directory(file, directory), is_absolute ? "" : "/",
                        target_size, target);
    }
    errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

static bool resolve_paths(riddle_atomic_file *file, const char *path) {
    char directory[PATH_MAX];
    uint64_t suffix;
    if (riddle_random_bytes(&suffix, sizeof suffix) != RIDDLE_OK || !follow_links(file, path))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(file->temporary, PATH_MAX, "%s/.riddle-%016" PRIx64,
                    get_directory(file, directory), suffix) < PATH_MAX;
}

/* Returns the descriptor that /dev/stdout or /dev/fd/N names, or -1. Its file may be open for
 * appending, so it must not be replaced. */
static int parse_descriptor_path(const char *path) {
    if (strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0) {
        char *digits = strchr(strstr(path, "/fd/") + 1, '/') + 1, *end;
        long number = strtol(digits, &end, 10);
        return end > digits && !*end && number <= INT_MAX ? (int)number : -1;
    }
    return strcmp(path, "/dev/stdout") == 0   ? STDOUT_FILENO
           : strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO
                                              : -1;
}

/* With an ACL, the mode's group bits are the ACL's mask. Copied without the ACL, they would
 * grant access to the whole group. */
static bool copy_acl(const char *path, int fd) {
    static const char name[] = "system.posix_acl_access";
    char acl[4096];
    ssize_t size = getxattr(path, name, acl, sizeof acl);
    return size < 0 ? errno == ENODATA || errno == ENOTSUP
                    : fsetxattr(fd, name, acl, (size_t)size, 0) == 0;
}

bool riddle_atomic_file_open(riddle_atomic_file *file, const char *path, file_access access) {
    *file = (riddle_atomic_file){.fd = -1};
    struct stat old;
    int descriptor = parse_descriptor_path(path);
    bool exists = stat(path, &old) == 0;
    /* follow_links must not resolve a link that the kernel refuses (fs.protected_symlinks). */
    if (!exists && errno != ENOENT && descriptor < 0)
        return false;
    file->is_direct = descriptor >= 0 || (exists && !S_ISREG(old.st_mode));
    if (file->is_direct) {
        file->fd = descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
                                   : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return file->fd >= 0;
    }
    if (!resolve_paths(file, path))
        return false;
    mode_t mode = access == FILE_PRIVATE || exists ? 0600 : 0666;
    char directory[PATH_MAX];
    /* An O_TMPFILE leaves nothing behind after a crash, but linking it needs /proc. */
    if (faccessat(AT_FDCWD, "/proc/self/fd", F_OK, 0) == 0)
        file->fd = open(get_directory(file, directory), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file->fd < 0) {
        file->fd = open(file->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        file->has_name = file->fd >= 0;
    }
    if (file->fd >= 0 && exists && access == FILE_SHARED) {
        /* Only root may keep the owner, and only members the group; a new group gets no access. */
        bool keeps_group = fchown(file->fd, old.st_uid, old.st_gid) == 0 ||
                           fchown(file->fd, (uid_t)-1, old.st_gid) == 0;
        fchmod(file->fd, old.st_mode & (keeps_group && copy_acl(path, file->fd) ? 0777 : 0707));
    }
    return file->fd >= 0;
}

const char *riddle_atomic_file_get_path(const riddle_atomic_file *file, char buffer[PATH_MAX]) {
    snprintf(buffer, PATH_MAX, "/proc/self/fd/%d", file->fd);
    return file->has_name ? file->temporary : buffer;
}

/* FAT has no hard links, and NFS no RENAME_NOREPLACE. Both calls fail if `to` exists. */
static int rename_no_replace(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ? 0 : link(from, to);
}

static bool publish_file(riddle_atomic_file *file, bool replaces) {
    char link_path[PATH_MAX];
    riddle_atomic_file_get_path(file, link_path);
    if (fsync(file->fd) != 0 ||
        (!file->has_name &&
         linkat(AT_FDCWD, link_path, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0))
        return false;
    file->has_name = true;
    if ((replaces ? rename : rename_no_replace)(file->temporary, file->path) != 0)
        return false;
    int directory = open(get_directory(file, link_path), O_RDONLY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    return true;
}

bool riddle_atomic_file_commit(riddle_atomic_file *file, bool replaces) {
    errno = EEXIST;
    bool committed = file->is_direct ? replaces : publish_file(file, replaces);
    riddle_atomic_file_abort(file);
    return committed;
}

void riddle_atomic_file_abort(riddle_atomic_file *file) {
    int saved_errno = errno;
    if (file->has_name)
        unlink(file->temporary);
    if (file->fd >= 0)
        close(file->fd);
    *file = (riddle_atomic_file){.fd = -1};
    errno = saved_errno;
}
