/* --follow: searches each file on a thread of its own, as it grows. */
#ifndef RIDDLE_GREP_FOLLOW_H
#define RIDDLE_GREP_FOLLOW_H

#include "grep/options.h"

/* Loads the lists, and returns the exit status once every input has ended, as a pipe can, or has
 * reached the limit of -m or -l. */
int follow_files(const grep_options *options);

#endif
