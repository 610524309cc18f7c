#ifndef RIDDLE_SERVE_EXCHANGE_H
#define RIDDLE_SERVE_EXCHANGE_H

#include "serve/http.h"
#include "serve/service.h"

/* One request and its response: what a handler works on. */
typedef struct {
    service_state *service;
    thread_counters *counters;
    http_request request;
    http_response response;
    served_file *file; /* a reference that keeps response.external_body alive, or nullptr */
    buffer decoded;    /* scratch space for a decoded file name or query parameter */
    bool has_valid_token;
} http_exchange;

#endif
