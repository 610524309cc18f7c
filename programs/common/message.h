/* Messages on standard error, and the exit statuses that every command shares. */
#ifndef RIDDLE_COMMON_MESSAGE_H
#define RIDDLE_COMMON_MESSAGE_H

#include "base/error.h"

enum { EXIT_FOUND = 0, EXIT_NOT_FOUND = 1, EXIT_ERROR = 2 };

/* Prints "riddle: ", the message and a newline. */
PRINTF_LIKE(1) void print_message(const char *format, ...);

/* Prints the message and ends the process with EXIT_ERROR. Any thread may call these. */
[[noreturn]] PRINTF_LIKE(1) void fail(const char *format, ...);
void fail_unless_ok(riddle_status status);

/* Prints "PATH:LINE: MESSAGE", without the parts of the location that `error` lacks. */
void print_error(const riddle_error *error);
[[noreturn]] void fail_with_error(const riddle_error *error);

/* Returns the text of `status`, or of errno for RIDDLE_ERROR_SYSTEM. */
const char *get_status_text(riddle_status status);

[[noreturn]] void fail_in_signal_handler(const char *name, const char *text);

/* Returns `memory`, which was just allocated, or fails if it is nullptr. */
[[gnu::returns_nonnull]] void *check_allocation(void *memory);

#endif
