/* Plain text lists: each line is an entry. The lines of a chunk are examined singly only if its
 * alphabet shows that they may have padding or non-ASCII characters. */
#ifndef RIDDLE_FEED_TEXT_LINES_H
#define RIDDLE_FEED_TEXT_LINES_H

#include "feed/parser.h"
#include "match/entry_lines.h"

/* Sets `lines` to the entries of `chunk`. `parser`, which must buffer, gets their variants and any
 * error of a particular line. Fails as riddle_split_entry_lines does. */
riddle_status riddle_parse_text_lines(feed_parser *parser, span chunk, entry_lines *lines);

#endif
