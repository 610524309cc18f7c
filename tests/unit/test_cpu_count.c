/* The CPU quota, read from mock cgroup hierarchies. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpu_count.h"
#include "support.h"

static char root[PATH_MAX];

static int enter_empty_directory(void **) {
    snprintf(root, sizeof root, "/tmp/riddle-test-XXXXXX");
    return mkdtemp(root) ? chdir(root) : -1;
}

static int remove_path(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static int remove_directory(void **) {
    return nftw(root, remove_path, 8, FTW_DEPTH);
}

static void write_file(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *directory = strndup(path, (size_t)(slash - path));
        mkdir(directory, 0700);
        free(directory);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static size_t read_limit(void) {
    return riddle_read_cgroup_cpu_limit("membership", "mount");
}

static void test_no_quota(void **) {
    assert_int_equal(read_limit(), SIZE_MAX);
    write_file("membership", "3:cpu:/\n0::/\nmalformed\n");
    write_file("mount/cpu.max", "max 100000\n");
    write_file("mount/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(read_limit(), SIZE_MAX);
}

static void test_version2_takes_the_smallest_ancestor_rounded_up(void **) {
    write_file("membership", "0::/pod/container\n");
    write_file("mount/pod/container/cpu.max", "800000 100000\n");
    write_file("mount/pod/cpu.max", "250000 100000\n");
    assert_int_equal(read_limit(), 3);
    write_file("mount/cpu.max", "1000 100000\n");
    assert_int_equal(read_limit(), 1);
}

static void test_version1_without_a_namespace(void **) {
    write_file("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
    write_file("mount/cpu/other/cpu.cfs_quota_us", "1\n");
    write_file("mount/cpu/other/cpu.cfs_period_us", "1\n");
    write_file("mount/cpu/cpu.cfs_quota_us", "200000\n");
    write_file("mount/cpu/cpu.cfs_period_us", "50000\n");
    assert_int_equal(read_limit(), 4);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_empty_directory, remove_directory)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(test_no_quota),
        TEST(test_version2_takes_the_smallest_ancestor_rounded_up),
        TEST(test_version1_without_a_namespace),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
