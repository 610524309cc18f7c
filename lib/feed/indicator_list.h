/* Lines that list indicators, followed by a label or a comment:
 *
 *     bad.test phishing
 *     - a.test, 192.0.2.2, b.test  # from a report
 *     invoice.exe|0cc175b9c0f1b6a831c399e269772661 */
#ifndef RIDDLE_FEED_INDICATOR_LIST_H
#define RIDDLE_FEED_INDICATOR_LIST_H

#include "feed/parser.h"

parse_outcome riddle_parse_indicator_list(feed_parser *parser, span line);

/* Parses a value that has nothing but indicators: one, a range, or several with separators. */
parse_outcome riddle_parse_indicator_value(feed_parser *parser, span value, span label);

#endif
