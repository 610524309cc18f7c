#include "serve/listener.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#include "common/message.h"
#include "text/address.h"

listen_endpoint resolve_endpoint(const char *text) {
    const char *colon = strrchr(text, ':');
    span host = {(const uint8_t *)text, (const uint8_t *)(colon ? colon : text)},
         port = span_from_string(colon ? colon + 1 : "");
    if (consume_prefix(&host, "["))
        consume_suffix(&host, "]");
    long port_number = consume_number(&port, 5);
    listen_endpoint endpoint = {.text = text};
    snprintf(endpoint.host, sizeof endpoint.host, "%.*s", (int)span_size(host), host.start);
    if (port_number < 0 || port_number > UINT16_MAX || !is_empty(port) || is_empty(host))
        fail("invalid --listen '%s': expected HOST:PORT, such as 127.0.0.1:8443, 0.0.0.0:443 or "
             "[::]:443",
             text);
    struct addrinfo *found;
    int error = getaddrinfo(
        endpoint.host, colon + 1,
        &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &found);
    if (error)
        fail("%s: %s", text, gai_strerror(error));
    memcpy(&endpoint.address, found->ai_addr, endpoint.address_size = found->ai_addrlen);
    address_range address =
        found->ai_family == AF_INET
            ? riddle_address_from_bytes(
                  (uint8_t *)&((struct sockaddr_in *)&endpoint.address)->sin_addr, IPV4_SIZE)
            : riddle_address_from_bytes(
                  ((struct sockaddr_in6 *)&endpoint.address)->sin6_addr.s6_addr, IPV6_SIZE);
    freeaddrinfo(found);
    endpoint.is_loopback =
        address.size == IPV4_SIZE ? address.first >> 24 == 127 : address.first == 1;
    if (address.first == 0)
        snprintf(endpoint.host, sizeof endpoint.host, "localhost");
    return endpoint;
}

static int bind_socket(listen_endpoint *endpoint, bool shares_port) {
    int fd = socket(endpoint->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
        enabled = 1;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) != 0 ||
        (shares_port && setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &enabled, sizeof enabled) != 0) ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled) != 0 ||
        bind(fd, (struct sockaddr *)&endpoint->address, endpoint->address_size) != 0 ||
        getsockname(fd, (struct sockaddr *)&endpoint->address, &endpoint->address_size) != 0 ||
        (shares_port && listen(fd, SOMAXCONN) != 0))
        fail("cannot listen on %s: %s", endpoint->text, strerror(errno));
    return fd;
}

/* Without SO_REUSEPORT, bind gives EADDRINUSE if another server listens on this port. */
void reserve_port(listen_endpoint *endpoint) {
    close(bind_socket(endpoint, false));
}

int open_listener(listen_endpoint *endpoint) {
    return bind_socket(endpoint, true);
}
