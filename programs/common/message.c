#include "common/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/status_line.h"

[[gnu::format(printf, 1, 0)]] static void print_line(const char *format, va_list values) {
    status_line_suspend();
    fputs("riddle: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    status_line_resume(true);
}

void print_message(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line(format, values);
    va_end(values);
}

void fail(const char *format, ...) {
    /* The line is never resumed, so a second failing thread blocks until the process exits. */
    status_line_suspend();
    va_list values;
    va_start(values, format);
    print_line(format, values);
    va_end(values);
    _exit(EXIT_ERROR);
}

void print_error(const riddle_error *error) {
    if (error->line_number)
        print_message("%s:%" PRIu64 ": %s", error->path, error->line_number, error->message);
    else
        print_message("%s%s%s", error->path, *error->path ? ": " : "", error->message);
}

void fail_with_error(const riddle_error *error) {
    status_line_suspend();
    print_error(error);
    _exit(EXIT_ERROR);
}

void fail_in_signal_handler(const char *name, const char *text) {
    static atomic_flag failing = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&failing))
        pause();
    const char *parts[] = {"riddle: ", name, ": ", text, "\n", nullptr};
    for (const char **part = parts; *part && write(STDERR_FILENO, *part, strlen(*part)) >= 0;)
        part++;
    _exit(EXIT_ERROR);
}

const char *get_status_text(riddle_status status) {
    return status == RIDDLE_ERROR_SYSTEM ? strerror(errno) : riddle_status_text(status);
}

void fail_unless_ok(riddle_status status) {
    if (status != RIDDLE_OK)
        fail("%s", get_status_text(status));
}

void *check_allocation(void *memory) {
    if (!memory)
        fail("%s", riddle_status_text(RIDDLE_ERROR_MEMORY));
    return memory;
}
