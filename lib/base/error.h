/* Fills a riddle_error. Each function accepts nullptr for `error`, and returns the status. */
#ifndef RIDDLE_BASE_ERROR_H
#define RIDDLE_BASE_ERROR_H

#include "riddle/error.h"

#define PRINTF_LIKE(format_index) [[gnu::format(printf, format_index, (format_index) + 1)]]

/* Sets the status and message, and clears the location. RIDDLE_ERROR_SYSTEM also records errno. */
PRINTF_LIKE(3)
riddle_status riddle_set_error(riddle_error *error, riddle_status status, const char *format, ...);

/* riddle_set_error with the text of `status`, or of errno for RIDDLE_ERROR_SYSTEM. */
riddle_status riddle_set_status_error(riddle_error *error, riddle_status status);

/* Adds a location to an error that is already set. `line_number` may be 0. */
void riddle_set_error_location(riddle_error *error, const char *path, uint64_t line_number);

#endif
