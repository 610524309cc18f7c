/* JSON and JSON Lines feeds, with the entries and labels at chosen paths.
 *
 * A path is keys separated by dots. A key may itself have dots, "*" stands for any key, and arrays
 * are traversed. An entry takes each label from the innermost object that both paths pass through.
 */
#ifndef RIDDLE_FEED_JSON_FEED_H
#define RIDDLE_FEED_JSON_FEED_H

#include "feed/parser.h"

/* Parses any number of JSON values, with the format's columns as paths. */
void riddle_parse_json_feed(feed_parser *parser, span text);

#endif
