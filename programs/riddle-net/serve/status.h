/* The bodies of /lists and /metrics. */
#ifndef RIDDLE_SERVE_STATUS_H
#define RIDDLE_SERVE_STATUS_H

#include "serve/service.h"

void append_lists_json(service_state *service, buffer *text);

/* In Prometheus's text format. */
void append_metrics(service_state *service, buffer *text);

#endif
