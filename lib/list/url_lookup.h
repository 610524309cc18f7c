/* Finds the entries that cover a URL: those of its host or a parent domain, with its port, and with
 * its path and query, its path, or a parent path. */
#ifndef RIDDLE_LIST_URL_LOOKUP_H
#define RIDDLE_LIST_URL_LOOKUP_H

#include "list/list.h"

/* Beyond these, an entry matches only its exact host or path. They bound the probes of one URL. */
enum { MAX_PARENT_HOST_LABELS = 8, MAX_PARENT_PATH_SEGMENTS = 32 };

typedef struct {
    uint32_t entry_id;   /* or RIDDLE_NOT_LISTED */
    riddle_u128 breadth; /* see get_key_breadth */
} url_match;

/* Returns true to continue, false to stop. */
typedef bool covering_url_fn(void *context, url_match match);

/* `url` is normalized. Calls `on_entry` for the narrowest entry first. */
riddle_status riddle_visit_covering_urls(const riddle_list *list, span url,
                                         covering_url_fn *on_entry, void *context);

riddle_status riddle_find_narrowest_url(const riddle_list *list, span url, url_match *match);

#endif
