#ifndef RIDDLE_SERVE_TLS_H
#define RIDDLE_SERVE_TLS_H

#include <limits.h>
#include <openssl/ssl.h>

typedef struct {
    const char *directory, *certificate, *key, *client_ca; /* paths; any may be nullptr */
    const char *host;                                      /* the name that clients connect to */
} tls_options;

/* Issues a certificate if `options` name none. Sets `ca_path` to the CA certificate that clients
 * need, or to "" if that is unknown. Exits on failure. */
SSL_CTX *new_tls_context(const tls_options *options, char ca_path[PATH_MAX]);

#endif
