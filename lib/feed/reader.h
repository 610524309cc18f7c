/* Reads a feed's text into its main parser. Chunks of lines are parsed on several threads and added
 * to the list in order; a JSON document is read whole. */
#ifndef RIDDLE_FEED_READER_H
#define RIDDLE_FEED_READER_H

#include "feed/parser.h"
#include "riddle/source.h"

/* `source` is positioned after the format's preamble. A failure is left in the parser. */
void riddle_read_feed_text(feed_parser *parser, riddle_source *source);

/* Appends the rest of `source` to `contents`, but stops once they exceed `size_limit`. */
riddle_status riddle_read_whole_source(riddle_source *source, size_t size_limit,
                                       riddle_array *contents, riddle_error *error);

#endif
