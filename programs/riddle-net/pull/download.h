/* Downloads over HTTPS, with the certificate chain and the host name verified. */
#ifndef RIDDLE_PULL_DOWNLOAD_H
#define RIDDLE_PULL_DOWNLOAD_H

#include <curl/curl.h>

#include "common/buffer.h"
#include "pull/url.h"

enum { MAX_ETAG_SIZE = 200 };

/* Paths; any may be nullptr. */
typedef struct {
    const char *ca, *token_path, *certificate, *certificate_key;
} client_credentials;

typedef struct {
    /* Inputs. */
    const https_url *url;
    int fd;
    uint64_t max_size;         /* applies both before and after content decoding */
    const char *if_none_match; /* an ETag, or nullptr */

    /* Results. */
    long http_status; /* 0 if there was no response */
    char etag[MAX_ETAG_SIZE + 1];
    char error[CURL_ERROR_SIZE];

    /* Private to download.c. */
    uint64_t decoded_size, header_size, received_size;
    buffer pending; /* not yet written to `fd` */
    int write_errno;
    bool has_total;
} download;

CURL *open_session(const client_credentials *credentials);

/* Writes the body to job->fd. Returns true for a complete 200 response, or a 304 response to a
 * conditional request; otherwise sets job->error. */
bool run_download(CURL *session, download *job);

#endif
