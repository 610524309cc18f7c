/* Standard output, buffered. One thread at a time may use it. A write error ends the program. */
#ifndef RIDDLE_COMMON_OUTPUT_H
#define RIDDLE_COMMON_OUTPUT_H

#include "common/buffer.h"
#include "common/message.h"

enum { OUTPUT_BATCH = 64 << 10 };

void output_write(const void *data, size_t size);
void output_text(const char *text);
PRINTF_LIKE(1) void output_format(const char *format, ...);

/* Writes `text`, and clears it. */
void output_buffer(buffer *text);

void output_flush(void);

/* Replaces a file atomically, or ends the process. "-" is standard output. */
void write_whole_file(const char *path, riddle_bytes content);

/* Flushes and closes, since some file systems report a full disk only then. */
void output_close(void);

#endif
