/* Errors and warnings that say where and why, for the calls that read files.
 *
 *     riddle_error error;
 *     if (some_call(..., &error) != RIDDLE_OK)
 *         fprintf(stderr, "%s:%llu: %s\n", error.path, (unsigned long long)error.line_number,
 *                 error.message);
 */
#ifndef RIDDLE_ERROR_H
#define RIDDLE_ERROR_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A call that takes a `riddle_error *` accepts NULL, and writes to it only when it fails. The
 * struct owns no memory, and may be copied. */
typedef struct riddle_error {
    riddle_status status;
    int system_error;     /* the errno value for RIDDLE_ERROR_SYSTEM; otherwise 0 */
    int detail;           /* a finer cause, where the failing call documents one; otherwise 0 */
    uint64_t line_number; /* from 1; 0 if the error concerns no single line */
    char path[4096];      /* of the input; empty if the error concerns none */
    char message[1024];   /* the cause, in lower case, without the path and line number */
} riddle_error;

/* Receives a condition that did not stop the call. `warning->status` is RIDDLE_OK, and `warning`
 * is valid until the function returns. */
typedef void riddle_warning_fn(void *context, const riddle_error *warning);

#ifdef __cplusplus
}
#endif

#endif
