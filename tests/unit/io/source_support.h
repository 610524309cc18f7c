/* Helpers for the tests of sources. */
#ifndef RIDDLE_TESTS_SOURCE_SUPPORT_H
#define RIDDLE_TESTS_SOURCE_SUPPORT_H

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "riddle/source.h"
#include "support.h"

#define OPTIONS(...)                                                                               \
    (&(riddle_source_options){.struct_size = sizeof(riddle_source_options), __VA_ARGS__})
#define LITERAL(text) ((riddle_bytes){text, sizeof(text) - 1})

/* Appends all of the text to `text`, in reads of `capacity` bytes. */
static inline riddle_status read_whole_source(riddle_source *source, size_t capacity,
                                              riddle_array *text, riddle_error *error) {
    riddle_status status;
    size_t size;
    do {
        uint8_t *end = array_reserve(text, capacity);
        assert_non_null(end);
        status = riddle_source_read(source, end, capacity, &size, error);
        text->size += size;
    } while (size > 0);
    return status;
}

static inline void append_to_file(const char *path, riddle_bytes content) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    assert_int_equal(write(fd, content.data, content.size), content.size);
    close(fd);
}

/* A cmocka setup and teardown: the test runs in a new directory. */
static inline int enter_temporary_directory(void **state) {
    char *path = strdup("/tmp/riddle-test-XXXXXX");
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static inline int remove_temporary_directory(void **state) {
    int result = chdir("/") | nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

#define TEST_IN_DIRECTORY(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, enter_temporary_directory, remove_temporary_directory)

#endif
