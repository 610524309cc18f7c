/* Adblock and RPZ rules. They are held until the end of the feed, because a later rule can cancel
 * an earlier one or change its precedence. */
#ifndef RIDDLE_FEED_RULES_H
#define RIDDLE_FEED_RULES_H

#include "feed/parser.h"

enum : uint32_t {
    RULE_EXCEPTION = 1 << 0,
    RULE_IMPORTANT = 1 << 1, /* adblock: prevails over exceptions that are not important */
    RULE_BADFILTER = 1 << 2, /* adblock: cancels the rule that has the same key and other flags */
    RULE_ALL = 1 << 3,       /* adblock: $all */
    RULE_DOCUMENT = 1 << 4,  /* adblock: $document */
    RULE_ZONE = 1 << 5,      /* an RPZ rule */
};

/* Emits the rules that are in effect. `source_name` is that of the list's current source. */
void riddle_resolve_rules(feed_parser *parser, riddle_bytes source_name);

#endif
