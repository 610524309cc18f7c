/* One client's connection: non-blocking TLS reads and writes around a sequence of requests. */
#ifndef RIDDLE_SERVE_CONNECTION_H
#define RIDDLE_SERVE_CONNECTION_H

#include "serve/exchange.h"

typedef enum {
    PHASE_IDLE, /* in the handshake, or between requests */
    PHASE_READING,
    PHASE_SENDING_CONTINUE,
    PHASE_RESPONDING,
    /* After the last response, input is discarded until the client closes. To close with unread
     * input would send a TCP reset, which can destroy the response (RFC 9112, 9.6). */
    PHASE_LINGERING,
    PHASE_CLOSED,
} connection_phase;

typedef struct connection {
    LIST_ENTRY(connection) links; /* in the worker's list */
    uint32_t registered_events;   /* in the worker's epoll set */
    admission_slot slot;
    SSL *tls;
    bool is_authenticated, is_corked;
    http_exchange exchange;

    connection_phase phase;
    double phase_start_time, last_progress_time;
    uint64_t phase_byte_count;

    buffer input, output;
    span unparsed;                   /* the rest of `input` */
    span unsent_output, unsent_body; /* the rest of `output`, and what follows it */
} connection;

/* Takes ownership of the non-blocking socket `fd`. Returns nullptr, and closes `fd`, if the
 * connection limit leaves no slot. */
connection *open_connection(service_state *service, thread_counters *counters, int fd);
void close_connection(connection *client);

/* Does the I/O that is possible without blocking. Returns the epoll event to wait for, or 0 if the
 * connection has ended. */
uint32_t advance_connection(connection *client);

bool has_timed_out(const connection *client, double now);

/* The capacity of the request body's and the generated response's buffers, where they are large. A
 * served file is shared, so it does not count. */
size_t get_large_buffer_size(const connection *client);

/* Frees the large buffers that are empty. Until then they are reused, to save page faults. */
void free_unused_buffers(connection *client);

#endif
