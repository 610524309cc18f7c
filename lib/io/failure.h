/* Records a failure to read, with its riddle_source_error as the detail. */
#ifndef RIDDLE_IO_FAILURE_H
#define RIDDLE_IO_FAILURE_H

#include "base/error.h"
#include "riddle/source.h"

#define SOURCE_SHRANK_MESSAGE "the file shrank while it was being read"

/* `error` may be nullptr. Returns the status that corresponds to `detail`. */
PRINTF_LIKE(3)
riddle_status riddle_set_source_error(riddle_error *error, riddle_source_error detail,
                                      const char *format, ...);

/* Copies `cause` to `error`, which may be nullptr, with `path` as its location. Returns its status,
 * and writes nothing if that is RIDDLE_OK. */
riddle_status riddle_copy_source_error(riddle_error *error, const riddle_error *cause,
                                       const char *path);

#endif
