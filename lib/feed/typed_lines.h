/* Typed feeds of one rule or entry per line. Each line is tried in each syntax, so a concatenation
 * of feeds is a feed too. */
#ifndef RIDDLE_FEED_TYPED_LINES_H
#define RIDDLE_FEED_TYPED_LINES_H

#include "feed/parser.h"

parse_outcome riddle_parse_typed_line(feed_parser *parser, span line);

/* Parses whole lines, and records their outcomes. */
void riddle_parse_typed_lines(feed_parser *parser, span text);

/* Parses a value with no label or comment beside it, such as a field of a table. */
parse_outcome riddle_parse_value(feed_parser *parser, span value, span label);

/* Whether `label`, written after an entry and a tab, would be read back as something else. */
bool riddle_label_needs_comment_mark(riddle_kind kind, span label);

#endif
