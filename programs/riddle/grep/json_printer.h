/* Formats matches for --json. */
#ifndef RIDDLE_GREP_JSON_PRINTER_H
#define RIDDLE_GREP_JSON_PRINTER_H

#include "grep/options.h"
#include "lists/set.h"

/* Formats the batch in `text`, which must be empty, and moves that to the batch's output. */
void print_json_batch(const grep_options *options, const list_set *set, const riddle_batch *batch,
                      buffer *text);

#endif
