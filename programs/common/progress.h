/* Shows the bytes read, the rate and the time left on standard error, if that is a terminal and the
 * job takes over a second. Otherwise these calls cost almost nothing. One job at a time. */
#ifndef RIDDLE_COMMON_PROGRESS_H
#define RIDDLE_COMMON_PROGRESS_H

#include <stdint.h>

/* Starts a job such as "searching". `total_bytes` is 0 if unknown. Returns whether progress can be
 * shown, so that a caller can skip computing a total. */
bool progress_start(const char *activity, uint64_t total_bytes);

/* progress_start for a job that reads `fd` sequentially: its size and offset are the progress. */
bool progress_start_reading(const char *activity, int fd);

/* Any thread may call these. Bytes are those of the files as stored, before decompression. */
void progress_advance(uint64_t byte_count);
void progress_add_total(uint64_t byte_count);

/* Ends the job, if one was started, and erases its line. */
void progress_finish(void);

#endif
