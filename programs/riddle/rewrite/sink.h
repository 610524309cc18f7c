/* Runs a search whose output a riddle_rewriter writes to standard output. */
#ifndef RIDDLE_REWRITE_SINK_H
#define RIDDLE_REWRITE_SINK_H

#include "riddle/rewrite.h"
#include "search_command.h"

/* Returns EXIT_FOUND if a record was selected, EXIT_NOT_FOUND or EXIT_ERROR. A header that several
 * files share is printed once. `replaces` is false for a join. */
int run_rewriter(search_request *request, const list_set *set, const riddle_rewriter *rewriter,
                 bool replaces);

#endif
