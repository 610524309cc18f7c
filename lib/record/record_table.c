/* What the formats share: reporting errors, and the table of a chunk's records. */
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "record/format.h"

riddle_status riddle_reject_record(record_table *table, size_t record_start, const char *format,
                                   ...) {
    table->error_offset = record_start;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(table->error_message, sizeof table->error_message, format, arguments);
    va_end(arguments);
    return RIDDLE_ERROR_FORMAT;
}

riddle_status riddle_set_record_error(riddle_error *error, riddle_record_error detail,
                                      const char *format, ...) {
    if (!error)
        return RIDDLE_ERROR_FORMAT;
    riddle_set_status_error(error, RIDDLE_ERROR_FORMAT);
    error->detail = (int)detail;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return RIDDLE_ERROR_FORMAT;
}

void riddle_record_table_free(record_table *table) {
    array_free(&table->records);
    array_free(&table->fields);
    array_free(&table->scratch);
}
