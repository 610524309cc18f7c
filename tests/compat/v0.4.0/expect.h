/* The programs in this directory use every public name of release 0.4.0, and are valid C11 and
 * C++11. A change of the library that requires a change here breaks users' programs too. */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/base.h>

static inline void expect(bool holds, const char *condition, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    exit(EXIT_FAILURE);
}

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == RIDDLE_OK)
/* C11 and C++11 share no initializer that zeroes a structure without a warning. */
#define DECLARE_ZEROED(type, name)                                                                 \
    type name;                                                                                     \
    memset(&name, 0, sizeof name)

static inline riddle_bytes make_bytes(const void *data, size_t size) {
    riddle_bytes bytes = {data, size};
    return bytes;
}

static inline riddle_bytes make_string(const char *text) {
    return make_bytes(text, strlen(text));
}

static inline bool equals_string(riddle_bytes bytes, const char *text) {
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

/* The result is valid until the next call. */
static inline riddle_bytes read_file(const char *path) {
    static char content[1 << 20];
    FILE *file = fopen(path, "rb");
    EXPECT(file != NULL);
    size_t size = fread(content, 1, sizeof content, file);
    EXPECT(size < sizeof content && fclose(file) == 0);
    return make_bytes(content, size);
}

#endif
