/* Tells apart large text lists of different things, such as domains and digests. The matcher's
 * prefilter depends on what all entries have in common, so one index for both would be slower than
 * two passes over the data. Results never depend on the shape. */
#ifndef RIDDLE_FEED_LIST_SHAPE_H
#define RIDDLE_FEED_LIST_SHAPE_H

#include <stdint.h>

/* The classes of bytes that most of a list's first lines contain. Equal shapes merge well. */
typedef uint16_t list_shape;

enum : list_shape { ANY_SHAPE = 0 };

/* Returns ANY_SHAPE unless `path` is a large regular file that can be read. */
list_shape riddle_sample_list_shape(const char *path);

#endif
