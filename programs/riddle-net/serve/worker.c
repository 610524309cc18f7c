/* One thread's event loop. A periodic sweep closes the connections that have timed out or that
 * exceed the thread's memory budget. */
#include "serve/worker.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "serve/connection.h"

enum {
    MAX_EVENTS = 64,
    /* For the request bodies and responses of one thread. */
    MAX_BUFFERED_SIZE = 512 << 20,
};

static constexpr double SWEEP_INTERVAL_SECONDS = 0.1;
static constexpr double SHUTDOWN_TIMEOUT_SECONDS = 5;

typedef struct {
    service_state *service;
    thread_counters *counters;
    int epoll_fd, listener_fd; /* listener_fd is -1 during shutdown */
    bool is_accepting;
    LIST_HEAD(, connection) connections; /* newest first */
    double shutdown_deadline;
} worker_state;

static void set_accepting(worker_state *worker, bool is_accepting) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = nullptr};
    if (is_accepting != worker->is_accepting &&
        epoll_ctl(worker->epoll_fd, is_accepting ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
                  worker->listener_fd, &event) == 0)
        worker->is_accepting = is_accepting;
}

static void remove_connection(connection *client) {
    LIST_REMOVE(client, links);
    close_connection(client);
}

/* Removes the connection if `events` is 0. */
static void wait_for_events(worker_state *worker, connection *client, uint32_t events) {
    int operation = client->registered_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = client};
    if (events && (events == client->registered_events ||
                   epoll_ctl(worker->epoll_fd, operation, client->slot.fd, &event) == 0))
        client->registered_events = events;
    else
        remove_connection(client);
}

static void accept_connection(worker_state *worker) {
    int fd = accept4(worker->listener_fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    /* The listener stays readable after these errors, so it pauses until the next sweep. */
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS))
        set_accepting(worker, false);
    connection *client = fd < 0 ? nullptr : open_connection(worker->service, worker->counters, fd);
    if (client) {
        LIST_INSERT_HEAD(&worker->connections, client, links);
        wait_for_events(worker, client, EPOLLIN);
    }
}

/* Over the memory budget, the oldest connections with large buffers are closed. */
static void sweep_connections(worker_state *worker, double now) {
    size_t retained_size = 0;
    for (connection *client = LIST_FIRST(&worker->connections), *next; client; client = next) {
        next = LIST_NEXT(client, links);
        /* During a steady series of requests, the buffers are about to be used again. */
        if (now > client->last_progress_time + SWEEP_INTERVAL_SECONDS ||
            retained_size + get_large_buffer_size(client) > MAX_BUFFERED_SIZE)
            free_unused_buffers(client);
        size_t size = get_large_buffer_size(client);
        if (has_timed_out(client, now) || retained_size + size > MAX_BUFFERED_SIZE) {
            increment_counter(&worker->counters->dropped_connections, 1);
            remove_connection(client);
        } else {
            retained_size += size;
        }
    }
}

static bool has_request_in_progress(const worker_state *worker) {
    const connection *client;
    LIST_FOREACH(client, &worker->connections, links) {
        if (client->phase != PHASE_IDLE && client->phase != PHASE_LINGERING)
            return true;
    }
    return false;
}

/* Returns whether the event loop should go on. */
static bool run_sweep(worker_state *worker, double now) {
    sweep_connections(worker, now);
    if (worker->listener_fd < 0)
        return now < worker->shutdown_deadline && has_request_in_progress(worker);
    bool is_stopping = worker->service->is_stopping;
    set_accepting(worker, !is_stopping);
    if (is_stopping) {
        close(worker->listener_fd);
        worker->listener_fd = -1;
        worker->shutdown_deadline = now + SHUTDOWN_TIMEOUT_SECONDS;
    }
    return true;
}

void run_worker(service_state *service, size_t thread_index, int listener_fd) {
    worker_state worker = {.service = service,
                           .counters = &service->counters[thread_index],
                           .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                           .listener_fd = listener_fd};
    if (worker.epoll_fd < 0)
        fail("cannot create an epoll instance: %s", strerror(errno));
    for (double next_sweep_time = 0;;) {
        double now = get_monotonic_seconds();
        if (now >= next_sweep_time) {
            if (!run_sweep(&worker, now))
                break;
            next_sweep_time = now + SWEEP_INTERVAL_SECONDS;
        }
        struct epoll_event events[MAX_EVENTS];
        int count =
            epoll_wait(worker.epoll_fd, events, MAX_EVENTS, (int)(1000 * SWEEP_INTERVAL_SECONDS));
        for (int i = 0; i < count; i++) {
            connection *client = events[i].data.ptr;
            if (client)
                wait_for_events(&worker, client, advance_connection(client));
            else
                accept_connection(&worker);
        }
    }
    for (connection *client = LIST_FIRST(&worker.connections), *next; client; client = next) {
        next = LIST_NEXT(client, links);
        close_connection(client);
    }
    close(worker.epoll_fd);
}
