/* Address ranges that are written as several fields. */
#ifndef RIDDLE_FEED_RANGES_H
#define RIDDLE_FEED_RANGES_H

#include "feed/indicator.h"

typedef enum {
    RANGE_NONE,      /* nothing continues the address */
    RANGE_PAIR,      /* FIRST,LAST */
    RANGE_EXPLICIT,  /* FIRST - LAST, FIRST to LAST, ADDRESS MASK or ADDRESS /LENGTH */
    RANGE_AMBIGUOUS, /* a pair of near addresses, which may be meant as a range */
    RANGE_MALFORMED,
} range_form;

/* If `*rest` continues `*address` to a range, consumes that text and extends the address. Any two
 * ascending addresses are a range if `is_range_table`; otherwise only aligned ones are. */
range_form riddle_consume_range_end(span *rest, parsed_indicator *address, bool is_range_table);

/* Whether the lines of `sample` are all FIRST,LAST ranges, and too regular to be a coincidence. */
bool riddle_is_range_table(span sample);

/* PeerGuardian's NAME:FIRST-LAST. */
bool riddle_parse_named_range(span line, parsed_indicator *range, span *name);

#endif
