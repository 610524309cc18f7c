/* Finds the timestamp of a log line. docs/report.md lists the notations. */
#ifndef RIDDLE_REPORT_TIMESTAMP_H
#define RIDDLE_REPORT_TIMESTAMP_H

#include "text/span.h"

constexpr int64_t NO_TIMESTAMP = INT64_MIN;

typedef enum {
    TIMESTAMP_LACKS_ZONE = 1,
    TIMESTAMP_LACKS_YEAR = 2,
    TIMESTAMP_IS_AMBIGUOUS = 4, /* 03/04/2026, which gives NO_TIMESTAMP */
} timestamp_flag;

typedef struct {
    int64_t seconds; /* since 1970 in UTC, or NO_TIMESTAMP */
    unsigned flags;  /* of timestamp_flag */
} log_timestamp;

typedef struct {
    int32_t utc_offset; /* in seconds, for a time without a zone */
    /* A date without a year is the latest one that is at most a day after this time. */
    int64_t reference_time;
} timestamp_defaults;

/* Returns the first timestamp in the first kilobyte of `line`. */
log_timestamp find_timestamp(span line, timestamp_defaults defaults);

/* Consumes +01, -0530 or +05:30. */
bool consume_utc_offset(span *text, int32_t *seconds);

#endif
