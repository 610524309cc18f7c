/* Rewrites bzip2 data as one stream for each block, so that the blocks can be decoded in parallel.
 */
#ifndef RIDDLE_IO_BZIP2_SPLITTER_H
#define RIDDLE_IO_BZIP2_SPLITTER_H

#include "io/byte_stream.h"

/* Takes ownership of `inner` unless it fails: it then returns nullptr, and has set the error. */
byte_stream *riddle_open_bzip2_splitter(byte_stream *inner);

#endif
