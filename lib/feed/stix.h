/* STIX 2 bundles, TAXII envelopes and arrays of STIX objects. The entries are the patterns of the
 * indicators that are neither revoked nor expired. */
#ifndef RIDDLE_FEED_STIX_H
#define RIDDLE_FEED_STIX_H

#include "feed/parser.h"

/* Ends in nullptr. */
extern const char *const riddle_stix_attribute_names[];

/* Parses the parser's `document`. */
void riddle_parse_stix(feed_parser *parser);

#endif
