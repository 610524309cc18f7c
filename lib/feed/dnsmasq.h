/* dnsmasq rules: OPTION=/DOMAIN/.../TARGET, for the options address, server and local. */
#ifndef RIDDLE_FEED_DNSMASQ_H
#define RIDDLE_FEED_DNSMASQ_H

#include "feed/parser.h"

static inline bool is_dnsmasq_rule(span line) {
    return starts_with(line, "server=/") || starts_with(line, "address=/") ||
           starts_with(line, "local=/");
}

/* For a line that is such a rule. */
parse_outcome riddle_parse_dnsmasq_rule(feed_parser *parser, span line);

#endif
