/* Unbound's configuration: local-zone: "DOMAIN" TYPE and local-data: "DOMAIN A ADDRESS". */
#ifndef RIDDLE_FEED_UNBOUND_H
#define RIDDLE_FEED_UNBOUND_H

#include "feed/parser.h"

static inline bool is_unbound_line(span line) {
    return starts_with(line, "local-zone:") || starts_with(line, "local-data:") ||
           span_equals_nocase(line, "server:");
}

/* For a line that is one. */
parse_outcome riddle_parse_unbound_line(feed_parser *parser, span line);

#endif
