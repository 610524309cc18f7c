#ifndef RIDDLE_PULL_URL_H
#define RIDDLE_PULL_URL_H

/* An HTTPS URL. Free it with destroy_url. */
typedef struct {
    char *text;
    char *display_text; /* for messages: without the user name, password, query and fragment */
    char *path;         /* percent-decoded */
} https_url;

/* Parses `text`, and replaces `old_suffix` at the end of its path with `new_suffix`. Returns a
 * zeroed URL if the path has another ending. Exits if `text` is not an HTTPS URL. */
https_url parse_url(const char *text, const char *old_suffix, const char *new_suffix);

void destroy_url(https_url *url);

#endif
