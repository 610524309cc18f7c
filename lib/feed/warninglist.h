/* MISP warninglists: {"name": ..., "type": ..., "list": [...]}, whose type says how values match.
 */
#ifndef RIDDLE_FEED_WARNINGLIST_H
#define RIDDLE_FEED_WARNINGLIST_H

#include "feed/parser.h"

/* Parses the parser's `document`. */
void riddle_parse_warninglist(feed_parser *parser);

#endif
