/* STIX 2 patterns, such as [domain-name:value = 'a.test' OR url:value IN ('b', 'c')].
 *
 * A comparison gives an entry only if it alone makes the whole pattern true: it tests for equality,
 * and only OR joins it to the rest. */
#ifndef RIDDLE_FEED_STIX_PATTERN_H
#define RIDDLE_FEED_STIX_PATTERN_H

#include "feed/parser.h"

/* Emits the pattern's entries. The outcome is OUTCOME_READ only if they express all of it. */
parse_outcome riddle_parse_stix_pattern(feed_parser *parser, span text, span label);

#endif
