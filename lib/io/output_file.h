/* Writes a file atomically, compressed as its suffix says, on several threads:
 *
 *     .gz .bgz    gzip, as BGZF, which any gzip reads and which can be decompressed in parallel
 *     .zst        zstd, in independent frames
 *     .xz         xz, in independent streams
 *
 * The suffix of another compression format is an error, and any other name is not compressed. */
#ifndef RIDDLE_IO_OUTPUT_FILE_H
#define RIDDLE_IO_OUTPUT_FILE_H

#include "riddle/error.h"

typedef struct riddle_output_file riddle_output_file;

/* Until the commit, `path` stays as it was. On failure `*result` is nullptr. */
[[nodiscard]] riddle_status riddle_open_output_file(riddle_output_file **result, const char *path,
                                                    size_t threads, riddle_error *error);

/* One thread at a time may write. After a failure, only close the file. */
[[nodiscard]] riddle_status riddle_write_output_file(riddle_output_file *file, riddle_bytes data,
                                                     riddle_error *error);

/* Writes what is buffered, and puts the file at its path. */
[[nodiscard]] riddle_status riddle_commit_output_file(riddle_output_file *file,
                                                      riddle_error *error);

/* Discards the file unless it was committed. Accepts nullptr. */
void riddle_close_output_file(riddle_output_file *file);

#endif
