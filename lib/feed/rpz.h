/* Response policy zones, as written by hand, dumped by a server or transferred with dig.
 *
 * A rule is a resource record. Its owner name, relative to the zone's apex, is the trigger; its
 * data is the action. */
#ifndef RIDDLE_FEED_RPZ_H
#define RIDDLE_FEED_RPZ_H

#include "feed/parser.h"

/* Without a final dot. */
typedef struct {
    uint8_t text[2 * DOMAIN_BUFFER_SIZE];
    size_t size;
} zone_name;

/* What earlier lines have set. A zero-initialized state is that of the start of a file. */
typedef struct {
    zone_name apex, origin, owner;
    bool is_in_parentheses;
} zone_state;

/* Whether the line is $ORIGIN, $TTL or an SOA record, which only a zone file has. */
bool riddle_is_zone_header(span line);

/* Whether the line is NAME [TTL] [IN] CNAME TARGET, or a record of another type with a class. */
bool riddle_is_zone_record(span line);

parse_outcome riddle_parse_zone_line(feed_parser *parser, zone_state *zone, span line);

#endif
