/* URLs that a feed writes with spaces in their path: http://a.test/my file.exe. A space may also
 * precede a label, so where both readings are plausible, both become entries. */
#ifndef RIDDLE_FEED_SPACED_URLS_H
#define RIDDLE_FEED_SPACED_URLS_H

#include "feed/parser.h"

/* Whether few of the URLs in `sample` are followed by a space, which then starts no label. */
bool riddle_has_spaced_urls(span sample);

/* Emits the URL with spaces that `line` may start with. Returns OUTCOME_OTHER_SYNTAX if the line
 * should also be read as a URL and a label. */
parse_outcome riddle_parse_spaced_url_line(feed_parser *parser, span line);

/* For a value from a column, which has no label. Returns OUTCOME_OTHER_SYNTAX for any other. */
parse_outcome riddle_parse_spaced_url_value(feed_parser *parser, span value, span label);

#endif
