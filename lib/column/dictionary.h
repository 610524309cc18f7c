#ifndef RIDDLE_COLUMN_DICTIONARY_H
#define RIDDLE_COLUMN_DICTIONARY_H

#include "column/job.h"

/* As riddle_run_column_job. If the column is dictionary-encoded and its values repeat, the
 * operation runs once for each value of the dictionaries, and each row gets a copy of a result. */
riddle_status riddle_run_job_by_value(column_job *job, struct ArrowSchema *result_schema,
                                      struct ArrowArray *result, riddle_error *error);

#endif
