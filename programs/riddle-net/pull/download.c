#include "pull/download.h"

#include <errno.h>

#include "base/file.h"
#include "common/progress.h"
#include "common/quantity.h"
#include "text/span.h"
#include "trust/certificates.h"
#include "trust/keys.h"

enum { MAX_REDIRECTS = 5, CONNECT_SECONDS = 30, STALL_SECONDS = 60, STALL_RATE = 1024 };

/* libcurl stores every header field, and sets no limit on trailer fields. */
enum { MAX_HEADER_SIZE = 256 << 10 };

/* libcurl delivers 16 KiB at a time. Larger, aligned writes let the kernel cache larger pages. */
enum { WRITE_SIZE = 256 << 10 };

#define SET_OPTION(session, option, value)                                                         \
    fail_unless_option_set(curl_easy_setopt(session, option, value), #option)

/* The option that failed could be one that secures the transfer. */
static void fail_unless_option_set(CURLcode result, const char *option) {
    if (result != CURLE_OK)
        fail("libcurl rejects %s: %s", option, curl_easy_strerror(result));
}

static bool write_pending(download *job, size_t size) {
    if (!riddle_write_all(job->fd, buffer_data(&job->pending), size)) {
        job->write_errno = errno;
        return false;
    }
    buffer_erase_front(&job->pending, size);
    return true;
}

/* libcurl passes an item size of 1 to this callback and the next. */
static size_t on_body(char *bytes, size_t, size_t size, void *context) {
    download *job = context;
    if ((job->decoded_size += size) > job->max_size)
        return 0;
    buffer_append(&job->pending, bytes, size);
    return job->pending.size < WRITE_SIZE || write_pending(job, WRITE_SIZE) ? size : 0;
}

static size_t on_header_line(char *bytes, size_t, size_t size, void *context) {
    download *job = context;
    if ((job->header_size += size) > MAX_HEADER_SIZE)
        return 0;
    span line = span_from_bytes((riddle_bytes){bytes, size});
    consume_suffix(&line, "\n");
    consume_suffix(&line, "\r");
    if (starts_with(line, "HTTP/"))
        job->etag[0] = '\0';
    if (consume_prefix(&line, "etag:") && span_size(line = trim_blanks(line)) <= MAX_ETAG_SIZE &&
        find_byte(line, '\r') == line.end)
        *(char *)mempcpy(job->etag, line.start, span_size(line)) = '\0';
    return size;
}

/* Only this callback sees the size of a redirect's body, which libcurl would read without limit. */
static int on_progress(void *context, curl_off_t total, curl_off_t received, curl_off_t,
                       curl_off_t) {
    download *job = context;
    /* The bodies of redirects never reach on_body, and must not count as the total. */
    if (job->decoded_size && total && !job->has_total) {
        progress_add_total((uint64_t)total);
        job->has_total = true;
    }
    if ((uint64_t)received > job->received_size) {
        progress_advance((uint64_t)received - job->received_size);
        job->received_size = (uint64_t)received;
    }
    return (uint64_t)received > job->max_size;
}

CURL *open_session(const client_credentials *credentials) {
    CURL *session = check_allocation(curl_easy_init());
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    SET_OPTION(session, CURLOPT_PROTOCOLS_STR, "https");
#else
    SET_OPTION(session, CURLOPT_PROTOCOLS, (long)CURLPROTO_HTTPS);
#endif
    SET_OPTION(session, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    SET_OPTION(session, CURLOPT_FOLLOWLOCATION, 1L);
    SET_OPTION(session, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    SET_OPTION(session, CURLOPT_FAILONERROR, 1L);
    SET_OPTION(session, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET_OPTION(session, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_RATE);
    SET_OPTION(session, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    SET_OPTION(session, CURLOPT_BUFFERSIZE, 256L << 10);
    SET_OPTION(session, CURLOPT_USERAGENT, "riddle/" RIDDLE_VERSION);
    SET_OPTION(session, CURLOPT_WRITEFUNCTION, on_body);
    SET_OPTION(session, CURLOPT_HEADERFUNCTION, on_header_line);
    SET_OPTION(session, CURLOPT_XFERINFOFUNCTION, on_progress);
    SET_OPTION(session, CURLOPT_NOPROGRESS, 0L);
    SET_OPTION(session, CURLOPT_SSLCERT, credentials->certificate);
    SET_OPTION(session, CURLOPT_SSLKEY, credentials->certificate_key);
    if (credentials->ca) {
        SET_OPTION(session, CURLOPT_CAINFO, credentials->ca);
        SET_OPTION(session, CURLOPT_CAPATH, (char *)nullptr);
    }
    if (credentials->token_path) {
        secret token;
        read_token(&token, credentials->token_path);
        /* Unlike a custom header, a credential is not sent to another host after a redirect. */
        SET_OPTION(session, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER);
        SET_OPTION(session, CURLOPT_XOAUTH2_BEARER, token.text);
        wipe_secret(&token);
    }
    return session;
}

static void describe_failure(download *job, CURLcode result, const char *detail) {
    char *error = job->error;
    size_t capacity = sizeof job->error;
    if (job->write_errno)
        snprintf(error, capacity, "cannot write the download: %s", strerror(job->write_errno));
    else if (job->decoded_size > job->max_size || result == CURLE_FILESIZE_EXCEEDED ||
             result == CURLE_ABORTED_BY_CALLBACK)
        snprintf(error, capacity, "the download is over the limit of %s",
                 format_size((double)job->max_size).text);
    else if (job->header_size > MAX_HEADER_SIZE)
        snprintf(error, capacity, "the response headers are over the limit of %s",
                 format_size(MAX_HEADER_SIZE).text);
    else if (result == CURLE_UNSUPPORTED_PROTOCOL && job->http_status / 100 == 3)
        snprintf(error, capacity, "the server redirects to a URL that is not HTTPS");
    else if (result == CURLE_OK || result == CURLE_HTTP_RETURNED_ERROR)
        snprintf(error, capacity, "HTTP status %ld%s", job->http_status,
                 job->http_status == 401 ? "; pass a valid token with --token-file" : "");
    else if (result == CURLE_SSL_CACERT_BADFILE)
        snprintf(error, capacity, "%.130s; the file is missing, or " NOT_PEM, detail);
    else
        snprintf(error, capacity, "%.190s%s", *detail ? detail : curl_easy_strerror(result),
                 strstr(detail, "issuer") || strstr(detail, "self")
                     ? "; pass the server's CA with --ca"
                 : result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR
                     ? "; if the server requires a client certificate, use --cert"
                     : "");
}

/* Asks for no content coding, since compiled lists hardly compress. Object stores send a stored
 * coding regardless, which libcurl then decodes. Some put a character set in Content-Encoding;
 * libcurl rejects that, so the transfer is repeated with decoding off. */
static CURLcode perform_transfer(CURL *session, const download *job) {
    SET_OPTION(session, CURLOPT_ACCEPT_ENCODING, "identity");
    SET_OPTION(session, CURLOPT_HTTP_CONTENT_DECODING, 1L);
    CURLcode result = curl_easy_perform(session);
    if (result != CURLE_BAD_CONTENT_ENCODING || job->decoded_size)
        return result;
    SET_OPTION(session, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    return curl_easy_perform(session);
}

bool run_download(CURL *session, download *job) {
    char condition[MAX_ETAG_SIZE + 20], detail[CURL_ERROR_SIZE] = "";
    struct curl_slist *headers = nullptr;
    if (job->if_none_match) {
        snprintf(condition, sizeof condition, "If-None-Match: %s", job->if_none_match);
        headers = check_allocation(curl_slist_append(nullptr, condition));
    }
    SET_OPTION(session, CURLOPT_URL, job->url->text);
    SET_OPTION(session, CURLOPT_HTTPHEADER, headers);
    SET_OPTION(session, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)job->max_size);
    SET_OPTION(session, CURLOPT_WRITEDATA, job);
    SET_OPTION(session, CURLOPT_HEADERDATA, job);
    SET_OPTION(session, CURLOPT_XFERINFODATA, job);
    SET_OPTION(session, CURLOPT_ERRORBUFFER, detail);
    progress_start("downloading", 0);
    CURLcode result = perform_transfer(session, job);
    progress_finish();
    SET_OPTION(session, CURLOPT_ERRORBUFFER, (char *)nullptr);
    curl_slist_free_all(headers);
    if (result == CURLE_OK && job->pending.size)
        write_pending(job, job->pending.size);
    buffer_free(&job->pending);
    curl_easy_getinfo(session, CURLINFO_RESPONSE_CODE, &job->http_status);
    bool is_complete = result == CURLE_OK && !job->write_errno &&
                       (job->http_status == 200 || (job->http_status == 304 && job->if_none_match));
    if (!is_complete)
        describe_failure(job, result, detail);
    return is_complete;
}
