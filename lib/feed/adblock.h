/* Adblock filter lists. Only the rules that block or allow a whole domain give entries. */
#ifndef RIDDLE_FEED_ADBLOCK_H
#define RIDDLE_FEED_ADBLOCK_H

#include "feed/parser.h"

/* Whether the line is a rule that no other syntax has: ||a.test^, @@..., a.test##.ad and so on. */
bool riddle_is_adblock_rule(span line);

/* Whether a comment line is the header of an adblock list. */
bool riddle_is_adblock_header(span line);

/* In an adblock list, a line is a rule unless it starts with an indicator or a hosts address. */
parse_outcome riddle_parse_adblock_line(feed_parser *parser, span line);

#endif
