/* A look-up reads its body as plain UTF-8 text. A body in another format would match nothing, which
 * a client could not tell from "not listed", so these functions recognize such bodies. They return
 * the message for a 415 response, or nullptr if the body is acceptable. */
#ifndef RIDDLE_SERVE_BODY_FORMAT_H
#define RIDDLE_SERVE_BODY_FORMAT_H

#include "serve/http.h"

/* For a body of keys, one on each line. */
const char *validate_keys_body(const http_request *request);

/* For text to scan, which may be a log in JSON, or contain stray bytes. */
const char *validate_text_body(const http_request *request);

/* For scanned text without a match, where invalid UTF-8 may be an entry in another encoding. */
const char *validate_unmatched_text_body(const http_request *request);

/* Returns the body without a UTF-8 byte order mark. */
span get_body_text(const http_request *request);

#endif
