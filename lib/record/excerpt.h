/* Quotes input in a message. */
#ifndef RIDDLE_RECORD_EXCERPT_H
#define RIDDLE_RECORD_EXCERPT_H

#include "text/span.h"

typedef struct {
    char text[80];
} text_excerpt;

/* Returns the start of `text`, with '?' for each byte that a terminal could take as a command. */
text_excerpt riddle_make_excerpt(span text);

#endif
