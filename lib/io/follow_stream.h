/* Reads what is appended to a file, as `tail -n 0 -F` does. */
#ifndef RIDDLE_IO_FOLLOW_STREAM_H
#define RIDDLE_IO_FOLLOW_STREAM_H

#include "io/byte_stream.h"
#include "io/format.h"

/* Takes ownership of `fd`, the regular file at `path`, or -1 if that does not exist yet. Sets
 * `*format` to the encoding that the file's byte order mark states, or nullptr; the stream leaves
 * out the mark. `path` and `options` must outlive it. Returns nullptr after setting `error`. */
byte_stream *riddle_open_follow_stream(const char *path, int fd,
                                       const riddle_source_options *options,
                                       const data_format **format, riddle_error *error);

#endif
