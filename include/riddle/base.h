/* What every Riddle header shares: byte strings, results and the version.
 *
 * The library never prints, exits or keeps mutable globals. */
#ifndef RIDDLE_BASE_H
#define RIDDLE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RIDDLE_VERSION "0.5.0"

/* The jump through the PLT would be a tenth of a look-up's time. */
#if __has_attribute(noplt)
#define RIDDLE_API __attribute__((visibility("default"), noplt))
#else
#define RIDDLE_API __attribute__((visibility("default")))
#endif
#define RIDDLE_MUST_USE __attribute__((warn_unused_result))

/* Bytes that the caller owns. They need no terminator and may hold NUL.
 * `data` may be NULL when `size` is 0. */
typedef struct riddle_bytes {
    const void *data;
    size_t size;
} riddle_bytes;

typedef enum riddle_status {
    RIDDLE_OK = 0,
    RIDDLE_ERROR_MEMORY,
    RIDDLE_ERROR_RANDOM,
    RIDDLE_ERROR_LOCALE,
    RIDDLE_ERROR_ENTRY_TOO_LONG,
    RIDDLE_ERROR_LIST_TOO_LARGE,
    RIDDLE_ERROR_UNSUITABLE_SEED,
    RIDDLE_ERROR_ARGUMENT,
    RIDDLE_ERROR_FULL,
    RIDDLE_ERROR_UNLIKE,
    RIDDLE_ERROR_SYSTEM, /* errno has the cause */
    RIDDLE_ERROR_FORMAT,
    RIDDLE_ERROR_VERSION,
    RIDDLE_ERROR_DAMAGED,
    RIDDLE_ERROR_KIND,
    RIDDLE_ERROR_FILTER,
    RIDDLE_ERROR_CRYPTO,
    RIDDLE_ERROR_KEY,
    RIDDLE_ERROR_PASSPHRASE,
    RIDDLE_ERROR_SIGNATURE,
    RIDDLE_ERROR_WRONG_KEY,
    RIDDLE_ERROR_FILE_CHANGED,    /* a compiled list was overwritten while it was open */
    RIDDLE_ERROR_PUBLIC_SUFFIXES, /* libpsl could not be loaded */
} riddle_status;

/* Describes `status` in a static lower-case phrase. */
RIDDLE_API const char *riddle_status_text(riddle_status status);

/* The version of the library that is linked, as RIDDLE_VERSION is of the headers. */
RIDDLE_API const char *riddle_version(void);

/* The kernel that new objects use: "avx512", "avx2", "neon" or "portable". It is the best that
 * the processor runs, unless the environment variable RIDDLE_KERNEL names another that it runs.
 * Every kernel gives the same results. */
RIDDLE_API const char *riddle_kernel_name(void);

#ifdef __cplusplus
}
#endif

#endif
