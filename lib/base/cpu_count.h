#ifndef RIDDLE_BASE_CPU_COUNT_H
#define RIDDLE_BASE_CPU_COUNT_H

#include <stddef.h>

/* Returns the smallest CPU quota of the process's cgroups and their ancestors, rounded up to whole
 * CPUs, or SIZE_MAX if there is none. `membership_path` is /proc/self/cgroup and `mount_path` is
 * /sys/fs/cgroup, except in tests. */
size_t riddle_read_cgroup_cpu_limit(const char *membership_path, const char *mount_path);

#endif
