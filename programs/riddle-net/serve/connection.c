#include "serve/connection.h"

#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/clock.h"
#include "serve/routes.h"

enum {
    TLS_RECORD_SIZE = 16 << 10,
    /* A body up to this size is copied behind its header, so that both fit one TLS record. */
    MAX_INLINE_BODY_SIZE = 8 << 10,
    /* After this many steps, of about one TLS record each, other connections get to run. */
    MAX_STEPS_PER_EVENT = 128,
};

/* The result of a step, besides EPOLLIN and EPOLLOUT: the next step can run at once. */
static constexpr uint32_t NO_WAIT = 0;

/* Each MIN_BYTES_PER_SECOND transferred extends the timeout of a request or response by a second.
 */
static constexpr double MIN_BYTES_PER_SECOND = 16 << 10;

static void enter_phase(connection *client, connection_phase phase) {
    client->phase = phase;
    client->phase_start_time = client->last_progress_time = get_monotonic_seconds();
    client->phase_byte_count = 0;
}

static void record_progress(connection *client, size_t byte_count) {
    client->phase_byte_count += byte_count;
    client->last_progress_time = get_monotonic_seconds();
    mark_slot_active(&client->slot);
}

static void await_request(connection *client) {
    release_file(client->exchange.file);
    client->exchange.file = nullptr;
    reset_request(&client->exchange.request);
    reset_response(&client->exchange.response);
    enter_phase(client, PHASE_IDLE);
}

connection *open_connection(service_state *service, thread_counters *counters, int fd) {
    connection *client = check_allocation(calloc(1, sizeof *client));
    client->exchange = (http_exchange){.service = service, .counters = counters};
    admission_result result = admit_connection(&service->admission, &client->slot, fd);
    if (result == ADMITTED_BY_EVICTION)
        increment_counter(&counters->evicted_connections, 1);
    if (result == NOT_ADMITTED || !(client->tls = SSL_new(service->tls)) ||
        !SSL_set_fd(client->tls, fd)) {
        increment_counter(&counters->refused_connections, 1);
        close_connection(client);
        return nullptr;
    }
    SSL_set_accept_state(client->tls);
    await_request(client);
    return client;
}

void close_connection(connection *client) {
    http_exchange *exchange = &client->exchange;
    release_slot(&exchange->service->admission, &client->slot);
    SSL_free(client->tls);
    ERR_clear_error(); /* SSL_get_error would attribute a leftover error to another connection */
    close(client->slot.fd);
    release_file(exchange->file);
    destroy_request(&exchange->request);
    destroy_response(&exchange->response);
    buffer_free(&exchange->decoded);
    buffer_free(&client->input);
    buffer_free(&client->output);
    free(client);
}

static uint32_t handle_tls_failure(connection *client, int result) {
    int error = SSL_get_error(client->tls, result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        return error == SSL_ERROR_WANT_READ ? EPOLLIN : EPOLLOUT;
    if (error == SSL_ERROR_ZERO_RETURN)
        SSL_shutdown(client->tls);
    client->phase = PHASE_CLOSED;
    return NO_WAIT;
}

static void mark_authenticated(connection *client) {
    if (!client->is_authenticated)
        pin_slot(&client->exchange.service->admission, &client->slot);
    client->is_authenticated = true;
}

/* Without TCP_CORK each TLS record of a large body would be a packet, and would wake the client. */
static void set_cork(connection *client, bool is_corked) {
    if (client->is_corked != is_corked)
        setsockopt(client->slot.fd, IPPROTO_TCP, TCP_CORK, &(int){is_corked}, sizeof(int));
    client->is_corked = is_corked;
}

static void start_response(connection *client) {
    http_exchange *exchange = &client->exchange;
    increment_counter(&exchange->counters->requests_by_class[exchange->response.status / 100], 1);
    client->output.size = exchange->request.body.size = 0;
    riddle_bytes body =
        serialize_response(&exchange->request, &exchange->response, &client->output);
    if (body.size <= MAX_INLINE_BODY_SIZE) {
        buffer_append(&client->output, body.data, body.size);
        body.size = 0;
    }
    client->unsent_output = span_from_bytes(array_to_bytes(&client->output));
    client->unsent_body = span_from_bytes(body);
    set_cork(client, body.size > 0);
    enter_phase(client, PHASE_RESPONDING);
}

static void parse_input(connection *client) {
    http_exchange *exchange = &client->exchange;
    if (client->phase == PHASE_IDLE)
        enter_phase(client, PHASE_READING);
    parse_request(&exchange->request, &client->unparsed);
    if (exchange->request.state == REQUEST_IN_HEADER || exchange->request.state == REQUEST_IN_BODY)
        return;
    if (route_request(exchange) == ROUTE_HAS_RESPONSE) {
        start_response(client);
    } else if (expects_continue(&exchange->request)) {
        client->unsent_output = span_from_string("HTTP/1.1 100 Continue\r\n\r\n");
        client->phase = PHASE_SENDING_CONTINUE;
    }
    if (exchange->has_valid_token)
        mark_authenticated(client);
}

static uint32_t complete_handshake(connection *client) {
    int result = SSL_do_handshake(client->tls);
    if (result != 1)
        return handle_tls_failure(client, result);
    const service_state *service = client->exchange.service;
    if (service->requires_certificate && !service->requires_token)
        mark_authenticated(client);
    return NO_WAIT;
}

static uint32_t read_request(connection *client) {
    if (!SSL_is_init_finished(client->tls))
        return complete_handshake(client);
    if (is_empty(client->unparsed)) {
        uint8_t *data = buffer_reserve(&client->input, TLS_RECORD_SIZE);
        int size = SSL_read(client->tls, data, TLS_RECORD_SIZE);
        if (size <= 0)
            return handle_tls_failure(client, size);
        client->unparsed = (span){data, data + size};
        record_progress(client, (size_t)size);
    }
    parse_input(client);
    return NO_WAIT;
}

static uint32_t finish_response(connection *client) {
    set_cork(client, false);
    bool keeps_alive = is_keep_alive(&client->exchange.request);
    await_request(client);
    if (!keeps_alive) {
        SSL_shutdown(client->tls);
        ERR_clear_error();
        shutdown(client->slot.fd, SHUT_WR);
        client->phase = PHASE_LINGERING;
        return EPOLLIN;
    }
    /* Unless requests are pipelined, a read now would only return EAGAIN. */
    return is_empty(client->unparsed) && !SSL_has_pending(client->tls) ? EPOLLIN : NO_WAIT;
}

static uint32_t write_response(connection *client) {
    span *unsent = is_empty(client->unsent_output) ? &client->unsent_body : &client->unsent_output;
    assert(!is_empty(*unsent));
    int size =
        SSL_write(client->tls, unsent->start, (int)min_size(span_size(*unsent), TLS_RECORD_SIZE));
    if (size <= 0)
        return handle_tls_failure(client, size);
    unsent->start += size;
    record_progress(client, (size_t)size);
    if (!is_empty(client->unsent_output) || !is_empty(client->unsent_body))
        return NO_WAIT;
    if (client->phase == PHASE_RESPONDING)
        return finish_response(client);
    client->phase = PHASE_READING;
    return NO_WAIT;
}

static uint32_t discard_input(connection *client) {
    uint8_t discarded[4 * TLS_RECORD_SIZE];
    ssize_t size = read(client->slot.fd, discarded, sizeof discarded);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        client->phase = PHASE_CLOSED;
    return EPOLLIN;
}

uint32_t advance_connection(connection *client) {
    for (unsigned step = 0; step < MAX_STEPS_PER_EVENT; step++) {
        uint32_t event = client->phase <= PHASE_READING      ? read_request(client)
                         : client->phase <= PHASE_RESPONDING ? write_response(client)
                                                             : discard_input(client);
        if (client->phase == PHASE_CLOSED)
            return 0;
        if (event != NO_WAIT)
            return event;
    }
    /* Input may be waiting in user space, where epoll cannot see it; EPOLLOUT fires regardless. */
    return EPOLLOUT;
}

bool has_timed_out(const connection *client, double now) {
    double timeout = client->exchange.service->timeout_seconds;
    double extension = (double)client->phase_byte_count / MIN_BYTES_PER_SECOND;
    /* A stalled response has no timeout of its own: a large socket buffer hides the progress of a
     * slow reader. */
    return now > client->phase_start_time + timeout + extension ||
           (client->phase == PHASE_READING && now > client->last_progress_time + timeout);
}

static size_t get_capacity_if_large(const buffer *bytes) {
    return bytes->region.size > TLS_RECORD_SIZE ? bytes->region.size : 0;
}

size_t get_large_buffer_size(const connection *client) {
    return get_capacity_if_large(&client->exchange.request.body) +
           get_capacity_if_large(&client->exchange.response.text);
}

void free_unused_buffers(connection *client) {
    buffer *buffers[] = {&client->exchange.request.body, &client->exchange.response.text};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        if (buffers[i]->size == 0 && get_capacity_if_large(buffers[i]))
            buffer_free(buffers[i]);
}
