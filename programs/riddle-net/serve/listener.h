/* The address of --listen, and its sockets. These functions exit on failure. */
#ifndef RIDDLE_SERVE_LISTENER_H
#define RIDDLE_SERVE_LISTENER_H

#include <netdb.h>

typedef struct {
    const char *text; /* HOST:PORT, as given */
    struct sockaddr_storage address;
    socklen_t address_size;
    char host[NI_MAXHOST]; /* the name that a local client connects to */
    bool is_loopback;
} listen_endpoint;

listen_endpoint resolve_endpoint(const char *text);

/* Fails if another process listens on the port. Port 0 is replaced by the kernel's choice. */
void reserve_port(listen_endpoint *endpoint);

/* Returns a non-blocking listening socket. Each thread has one on the same port, and the kernel
 * distributes connections among them (SO_REUSEPORT). */
int open_listener(listen_endpoint *endpoint);

#endif
