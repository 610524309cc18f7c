/* Finds the extent of the URL around a host in text. */
#ifndef RIDDLE_LIST_TOKEN_URLS_H
#define RIDDLE_LIST_TOKEN_URLS_H

#include "text/url.h"

enum { MAX_URL_ENDS = 10 };

/* Punctuation such as a comma may belong to a URL or follow it, so a token has several ends. */
typedef struct {
    const uint8_t *start;
    const uint8_t *ends[MAX_URL_ENDS]; /* ascending */
    size_t end_count, likeliest_end_index;
    bool has_scheme, has_path;
} url_token;

/* Counts the URLs that overlap, so that the work on a line of nested URLs stays linear. Zero it for
 * each text. */
typedef struct {
    const uint8_t *end;
    size_t count;
} url_nesting;

/* Returns false if `host` belongs to no URL, as in an e-mail address. A bare host is a URL without
 * a scheme or path. Hosts must come in ascending order. */
bool riddle_find_url_around(span text, span host, url_nesting *nesting, url_token *url);

/* Whether a URL may end before this ASCII byte, which may also be part of it. */
ALWAYS_INLINE bool is_url_punctuation(uint8_t byte) {
    return is_one_of(byte, ",;')]}|*^:!&$");
}

#endif
