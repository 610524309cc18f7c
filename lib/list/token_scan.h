/* Finds the tokens of a text that one list has: domains, addresses, digests, URLs and e-mail
 * addresses, and for a Bloom filter of text, whole lines. */
#ifndef RIDDLE_LIST_TOKEN_SCAN_H
#define RIDDLE_LIST_TOKEN_SCAN_H

#include "list/probe_batch.h"
#include "list/token_layers.h"
#include "list/token_urls.h"

/* The caller sets the fields from `skipped_types` on. */
typedef struct {
    probe_batch batch;
    span tokens[MAX_QUERIES]; /* of each query in `batch` */
    bool is_scanning_lines;
    token_layers layers;
    url_nesting url_nesting;
    const uint8_t *matched_host_end; /* of the last URL that was reported */

    unsigned skipped_types;
    span text;
    const riddle_scan_options *options; /* of which `report` is ignored */
    riddle_match_fn *on_match;          /* whose result is ignored */
    void *context;
} token_scan;

/* Reports each listed token with its narrowest entry, in roughly ascending order of offset. Of a
 * token that soft line breaks split, the match is the part in its first line. */
riddle_status riddle_scan_tokens(token_scan *scan, const riddle_list *list);

#endif
