/* Hosts files: ADDRESS NAME... [# COMMENT] */
#ifndef RIDDLE_FEED_HOSTS_H
#define RIDDLE_FEED_HOSTS_H

#include "feed/parser.h"

/* Whether blocked names are sent to this address: unspecified, loopback, broadcast or link-local.
 */
bool riddle_is_sink_address(address_range address);

/* Whether a hosts file has this name for the machine itself, as it has "localhost". */
bool riddle_is_local_name(span name);

/* Consumes the address if the line is a hosts line. Unless `kind` is domain, it must be a sink. */
bool riddle_consume_hosts_address(riddle_kind kind, span *line);

parse_outcome riddle_parse_hosts_line(feed_parser *parser, span line);

#endif
