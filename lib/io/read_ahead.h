/* A stream that reads another on background threads, so that a decompressor keeps its core and its
 * cache while the caller works on earlier bytes. Independent blocks are decoded in parallel. */
#ifndef RIDDLE_IO_READ_AHEAD_H
#define RIDDLE_IO_READ_AHEAD_H

#include "io/byte_stream.h"

/* Takes ownership of `inner`, which must not be live: closing waits for the read in progress.
 * Returns `inner` itself if no thread can be started. */
byte_stream *riddle_open_read_ahead_stream(byte_stream *inner, size_t threads);

#endif
