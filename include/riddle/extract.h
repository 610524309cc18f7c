/* Finds the domains, addresses, digests, URLs and e-mail addresses in text, without a list. They
 * are the tokens that a list's scan looks up; docs/kinds.md describes them. */
#ifndef RIDDLE_EXTRACT_H
#define RIDDLE_EXTRACT_H

#include "riddle/list.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. */
typedef struct riddle_extractor riddle_extractor;

typedef struct riddle_indicator {
    riddle_entry_type type;
    riddle_bytes text; /* normalized, in a form that riddle_list_add accepts */
    size_t offset;     /* of the first occurrence that `count` includes */
    size_t count;      /* of occurrences */
} riddle_indicator;

/* `kind` is domain, ip, digest, url or email, or mixed for all five; any other fails with
 * RIDDLE_ERROR_ARGUMENT. Also fails with RIDDLE_ERROR_MEMORY or RIDDLE_ERROR_PUBLIC_SUFFIXES, and
 * then sets `*extractor` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_extractor_new(riddle_extractor **extractor,
                                                              riddle_kind kind);

/* Accepts NULL. */
RIDDLE_API void riddle_extractor_free(riddle_extractor *extractor);

/* Sets `*indicators` to those in `text`, which should be whole lines, in order of offset. They are
 * valid until the next call. Most repeats only raise an item's `count`, but several items may have
 * the same text. Fails with RIDDLE_ERROR_MEMORY. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_extractor_scan(riddle_extractor *extractor,
                                                               riddle_bytes text,
                                                               const riddle_indicator **indicators,
                                                               size_t *indicator_count);

#ifdef __cplusplus
}
#endif

#endif
