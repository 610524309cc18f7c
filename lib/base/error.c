#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

riddle_status riddle_set_error(riddle_error *error, riddle_status status, const char *format, ...) {
    if (!error)
        return status;
    error->status = status;
    error->system_error = status == RIDDLE_ERROR_SYSTEM ? errno : 0;
    error->detail = 0;
    error->line_number = 0;
    error->path[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

riddle_status riddle_set_status_error(riddle_error *error, riddle_status status) {
    return status == RIDDLE_ERROR_SYSTEM
               ? riddle_set_error(error, status, "%m")
               : riddle_set_error(error, status, "%s", riddle_status_text(status));
}

void riddle_set_error_location(riddle_error *error, const char *path, uint64_t line_number) {
    if (!error)
        return;
    snprintf(error->path, sizeof error->path, "%s", path);
    error->line_number = line_number;
}
