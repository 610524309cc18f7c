/* Tells the JSON formats apart by the first keys of a text, which may be truncated. */
#ifndef RIDDLE_FEED_JSON_DETECTION_H
#define RIDDLE_FEED_JSON_DETECTION_H

#include "feed/format.h"

/* Whether the text starts as a JSON object, or as an array of objects or strings. */
bool riddle_starts_as_json(span sample);

/* Whether the first line is a whole JSON value, and another line follows. */
bool riddle_is_json_lines(span sample);

/* Returns the format that states its types, or else SYNTAX_JSON. */
feed_syntax riddle_detect_json_feed(span sample);

#endif
