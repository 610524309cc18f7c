/* Indicators whose type the feed states, as STIX, MISP and Zeek intel files do. A value is parsed
 * only as that type, never guessed. */
#ifndef RIDDLE_FEED_STATED_TYPES_H
#define RIDDLE_FEED_STATED_TYPES_H

#include "feed/parser.h"

typedef enum {
    STATED_OTHER, /* no entry can express it: a mutex, a registry key, a file's name */
    STATED_DOMAIN,
    STATED_ADDRESS,
    STATED_HOST, /* a domain or an address */
    STATED_DIGEST,
    STATED_URL,
    STATED_EMAIL,
} stated_type;

/* A row of a table that ends in a zeroed row. */
typedef struct {
    const char *names; /* in lower case, separated by spaces */
    stated_type type;
} stated_type_names;

stated_type riddle_find_stated_type(const stated_type_names *table, span name);

/* Emits the value as an entry, unless it is not valid for `type` or not of the feed's kind. */
parse_outcome riddle_parse_stated_value(feed_parser *parser, stated_type type, span value,
                                        span label);

#endif
