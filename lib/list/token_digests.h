/* Finds the digests in a run of RUNS_OF_HEX that is no digest as a whole. */
#ifndef RIDDLE_LIST_TOKEN_DIGESTS_H
#define RIDDLE_LIST_TOKEN_DIGESTS_H

#include "text/span.h"

/* Returns whether riddle_parse_digest accepts `token`. If not, other parts of the run are tried. */
typedef bool digest_token_fn(void *context, span token);

void riddle_split_hex_run(span text, span run, digest_token_fn *try_digest, void *context);

#endif
