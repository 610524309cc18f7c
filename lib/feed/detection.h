/* Chooses how to parse a feed, from its options and its first lines. */
#ifndef RIDDLE_FEED_DETECTION_H
#define RIDDLE_FEED_DETECTION_H

#include "feed/format.h"

/* The format of entries that a user typed, which needs no detection. */
feed_format riddle_make_default_format(const riddle_feed_options *options);

/* `format` may point into `sample` afterwards. `name` is the input's. Fails if the input would be
 * misread with these options. */
riddle_status riddle_detect_feed_format(feed_format *format, const riddle_feed_options *options,
                                        span sample, const char *name, riddle_error *error);

#endif
