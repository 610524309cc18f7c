#ifndef RIDDLE_SERVE_WORKER_H
#define RIDDLE_SERVE_WORKER_H

#include "serve/service.h"

/* Serves the connections of `listener_fd`, which it closes, until service->is_stopping. */
void run_worker(service_state *service, size_t thread_index, int listener_fd);

#endif
