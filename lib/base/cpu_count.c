/* The default thread count. A container usually sees all of its host's CPUs in the affinity mask,
 * and is limited by a cgroup quota instead. */
#include "base/cpu_count.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/pipeline.h"

/* Reads the start of a file into a terminated string, which is empty on failure. */
static char *read_text_file(const char *path, char *text, size_t capacity) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    text[size < 0 ? 0 : size] = '\0';
    return text;
}

static char *read_control_file(const char *directory, const char *name, char text[static 64]) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return read_text_file(path, text, 64);
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. An absent limit is
 * "max" or -1. */
static size_t read_quota(const char *directory, bool is_version2) {
    char text[64], *rest;
    long quota =
        strtol(read_control_file(directory, is_version2 ? "cpu.max" : "cpu.cfs_quota_us", text),
               &rest, 10);
    if (quota <= 0)
        return SIZE_MAX;
    long period = strtol(
        is_version2 ? rest : read_control_file(directory, "cpu.cfs_period_us", text), nullptr, 10);
    return period > 0 ? div_round_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* Without a cgroup namespace, a container's own group is the root of its mount, so the walk
 * continues upwards through directories that do not exist. */
static size_t read_hierarchy_quota(const char *mount_path, const char *group, bool is_version2) {
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%s%s", mount_path, is_version2 ? "" : "/cpu",
             strcmp(group, "/") == 0 ? "" : group);
    size_t root_length = strlen(mount_path) + (is_version2 ? 0 : strlen("/cpu")), limit = SIZE_MAX;
    for (char *end = strchr(directory, '\0'); end; end = strrchr(directory + root_length, '/')) {
        *end = '\0';
        limit = min_size(limit, read_quota(directory, is_version2));
    }
    return limit;
}

static bool has_cpu_controller(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

size_t riddle_read_cgroup_cpu_limit(const char *membership_path, const char *mount_path) {
    char text[2 * PATH_MAX], *lines = read_text_file(membership_path, text, sizeof text);
    size_t limit = SIZE_MAX;
    /* Each line is ID:CONTROLLERS:PATH. Version 2 lists no controllers. */
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_version2 = line && !*controllers;
        if (line && (is_version2 || has_cpu_controller(controllers)))
            limit = min_size(limit, read_hierarchy_quota(mount_path, line, is_version2));
    }
    return limit;
}

size_t riddle_get_cpu_count(void) {
    cpu_set_t cpus;
    /* sched_getaffinity fails only if there are more CPUs than a cpu_set_t can hold. */
    size_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                       ? min_size((size_t)CPU_COUNT(&cpus), MAX_THREADS)
                       : MAX_THREADS;
    return count == 1 ? 1
                      : min_size(count, riddle_read_cgroup_cpu_limit("/proc/self/cgroup",
                                                                     "/sys/fs/cgroup"));
}
