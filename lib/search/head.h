/* What the first bytes of a file decide: its record format, line terminator and whether it is
 * binary. */
#ifndef RIDDLE_SEARCH_HEAD_H
#define RIDDLE_SEARCH_HEAD_H

#include "io/chunk_reader.h"
#include "record/format.h"
#include "search/searcher.h"

/* Whether the source's lines end in CR alone. It consumes nothing. */
bool riddle_has_cr_lines(riddle_source *source);

/* Opens `reader`, and consumes the header. For an empty source, leaves `reader->format` nullptr. */
riddle_status riddle_open_records(const riddle_record_options *options, bool falls_back_to_lines,
                                  riddle_source *source, record_reader *reader,
                                  riddle_error *error);

/* Where the records of an opened `reader` end. */
record_boundary riddle_make_record_boundary(const record_reader *reader);

/* Whether the whole file counts as binary. `reader` has just read `first_chunk`. */
bool riddle_is_binary_file(const searcher *search, const riddle_chunk_reader *reader,
                           const riddle_chunk *first_chunk);

#endif
