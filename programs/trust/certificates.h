/* A private CA, and the certificates that it signs. These functions exit on failure.
 *
 *     DIR/ca.pem   DIR/server.pem   DIR/server.key   DIR/CLIENT.pem   DIR/CLIENT.key   DIR-ca.key
 */
#ifndef RIDDLE_TRUST_CERTIFICATES_H
#define RIDDLE_TRUST_CERTIFICATES_H

#include <limits.h>
#include <stddef.h>

enum { DEFAULT_CERTIFICATE_DAYS = 365, CA_DAYS = 3650 };

typedef struct {
    const char *directory;
    const char *const *hosts; /* for the server's certificate */
    size_t host_count;
    const char *client; /* if set, issue this client's certificate instead */
    long days;
} certificate_request;

/* Creates the CA if there is none. An existing key is reused. */
void issue_certificate(const certificate_request *request);

/* Whether the server's certificate names all the hosts, and is valid for 30 more days. */
bool is_server_certificate_usable(const certificate_request *request);

typedef struct {
    char text[PATH_MAX];
} path_text;

path_text concatenate_path(const char *start, const char *middle, const char *end);

#define NOT_PEM "not the right kind of PEM file, or not saved as ASCII or UTF-8"

/* Returns the cause of OpenSSL's last failure, and clears its error queue. */
const char *get_openssl_error_text(void);

#endif
