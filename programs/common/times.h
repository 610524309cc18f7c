/* Formats and parses UTC timestamps, in seconds since 1970. */
#ifndef RIDDLE_COMMON_TIMES_H
#define RIDDLE_COMMON_TIMES_H

#include "common/quantity.h"

/* As 2027-03-01T12:00:00Z. */
short_text format_timestamp(int64_t timestamp);

/* Parses that form, with or without the time of day; @SECONDS; or a duration after `now`: 90m,
 * 12h, 30d, 2w. Returns 0 for invalid text. */
int64_t parse_timestamp(const char *text, int64_t now);

#endif
