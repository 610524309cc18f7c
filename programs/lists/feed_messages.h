/* Connects the list options to libriddle-io's feeds, and adds to its messages the remedy in terms
 * of command-line options. */
#ifndef RIDDLE_LISTS_FEED_MESSAGES_H
#define RIDDLE_LISTS_FEED_MESSAGES_H

#include "lists/options.h"
#include "riddle/feed.h"

/* The result points into `options`, and prints warnings unless they are turned off. */
riddle_feed_options make_feed_options(const list_options *options);

/* A riddle_warning_fn, which ignores `context`. */
void print_feed_warning(void *context, const riddle_error *warning);

/* `options`, which may be nullptr, are those that the feed was read with. */
[[noreturn]] void fail_with_feed_error(const riddle_error *error, const list_options *options);

#endif
