/* Atomic files, on file systems that lack hard links or RENAME_NOREPLACE. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "numeric.h"

static bool has_hard_links;

/* These two mock the libc functions. */
int link(const char *from, const char *to) {
    errno = access(to, F_OK) == 0 ? EEXIST : EPERM;
    return has_hard_links ? linkat(AT_FDCWD, from, AT_FDCWD, to, 0) : -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int renameat2(int from_directory, const char *from, int to_directory, const char *to,
              unsigned flags) {
    errno = EINVAL;
    return has_hard_links
               ? -1
               : (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, flags);
}

static bool create_file(const char *path, const char *text) {
    riddle_atomic_file file;
    assert_true(riddle_atomic_file_open(&file, path, FILE_PRIVATE));
    assert_true(riddle_write_all(file.fd, text, strlen(text)));
    return riddle_atomic_file_commit(&file, false);
}

static void test_commit_without_replacement(void **) {
    for (int links = 0; links < 2; links++) {
        has_hard_links = links;
        char directory[] = "/tmp/riddle-test-XXXXXX", path[PATH_MAX], text[8] = "";
        assert_true(mkdtemp(directory));
        snprintf(path, sizeof path, "%s/key", directory);
        assert_true(create_file(path, "first"));
        assert_false(create_file(path, "second"));
        assert_int_equal(errno, EEXIST);
        int fd = open(path, O_RDONLY);
        assert_less_than(0, riddle_read_all(fd, text, sizeof text - 1));
        assert_string_equal(text, "first");
        assert_int_equal(close(fd), 0);
        assert_int_equal(unlink(path), 0);
        assert_int_equal(rmdir(directory), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_commit_without_replacement),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
