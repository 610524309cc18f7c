/* MISP events, as exported, served in feeds or returned by a search. The entries are the attributes
 * that have `to_ids` set. */
#ifndef RIDDLE_FEED_MISP_H
#define RIDDLE_FEED_MISP_H

#include "feed/parser.h"

/* Ends in nullptr. */
extern const char *const riddle_misp_attribute_names[];

/* Parses the parser's `document`. */
void riddle_parse_misp_events(feed_parser *parser);

#endif
