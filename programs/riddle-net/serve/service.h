/* The state that the threads of `riddle serve` share. Each file calls only those below it:
 *
 *   serve.c             options, start-up, and the main thread, which watches the directory
 *   listener.c, tls.c   the listening sockets; the TLS settings and certificates
 *   worker.c            one epoll loop for each thread, with timeouts and a memory budget
 *   connection.c        one connection's TLS reads and writes, as a state machine
 *   routes.c            authentication, and the choice of a handler
 *   lookups.c, status.c the handlers of check and scan; of /lists and /metrics
 *   body_format.c       rejects bodies in a format that a look-up would misread
 *   http.c              the request parser and the response header
 *   admission.c         the connection limit, and eviction
 *   catalog.c           private copies of the files that are served */
#ifndef RIDDLE_SERVE_SERVICE_H
#define RIDDLE_SERVE_SERVICE_H

#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "serve/admission.h"
#include "serve/catalog.h"

/* Each thread has its own, to avoid contention on a cache line. */
typedef struct {
    alignas(CACHE_LINE) atomic_ulong requests_by_class[6]; /* indexed by status / 100 */
    atomic_ulong keys, matches, invalid_keys, expired_lookups;
    atomic_ulong refused_connections, evicted_connections, dropped_connections;
} thread_counters;

static inline void increment_counter(atomic_ulong *counter, size_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

typedef struct {
    file_catalog catalog;
    admission_control admission;
    SSL_CTX *tls;
    bool requires_token, requires_certificate;
    uint8_t token_digest[SHA256_DIGEST_LENGTH];
    size_t thread_count;
    double timeout_seconds;
    atomic_bool is_stopping;
    thread_counters *counters; /* one for each thread */
} service_state;

#endif
