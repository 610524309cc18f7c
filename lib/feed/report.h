/* Turns the statistics of a parsed feed into warnings, or into an error if it was misread. */
#ifndef RIDDLE_FEED_REPORT_H
#define RIDDLE_FEED_REPORT_H

#include "feed/parser.h"

/* `name` is the input's. A failure is left in the parser. */
void riddle_report_feed(feed_parser *parser, const char *name, bool has_entries);

#endif
