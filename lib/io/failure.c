#include "io/failure.h"

#include <stdarg.h>
#include <stdio.h>

static riddle_status get_status(riddle_source_error detail) {
    switch (detail) {
    case RIDDLE_SOURCE_CORRUPT:
    case RIDDLE_SOURCE_SHRANK:
        return RIDDLE_ERROR_DAMAGED;
    case RIDDLE_SOURCE_IS_OUTPUT:
        return RIDDLE_ERROR_ARGUMENT;
    default:
        return RIDDLE_ERROR_FORMAT;
    }
}

riddle_status riddle_set_source_error(riddle_error *error, riddle_source_error detail,
                                      const char *format, ...) {
    if (!error)
        return get_status(detail);
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    riddle_set_error(error, get_status(detail), "%s", message);
    error->detail = (int)detail;
    return error->status;
}

riddle_status riddle_copy_source_error(riddle_error *error, const riddle_error *cause,
                                       const char *path) {
    if (error && cause->status != RIDDLE_OK) {
        *error = *cause;
        riddle_set_error_location(error, path, 0);
    }
    return cause->status;
}
