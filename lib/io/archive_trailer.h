/* Checks what follows the last member of an archive that is read as a stream. libarchive ignores
 * it, though it can show that members were missed. */
#ifndef RIDDLE_IO_ARCHIVE_TRAILER_H
#define RIDDLE_IO_ARCHIVE_TRAILER_H

#include "io/byte_stream.h"
#include "io/format.h"

enum { RAR_END_HEADER_SIZE = 8 };

/* Reads `stream` to its end, where a decompressor has its checksum, and sets its error if the
 * trailer is wrong. `header_count` is the number of entries that were read, of any type. */
void riddle_check_archive_trailer(byte_stream *stream, const data_format *format,
                                  size_t header_count);

#endif
