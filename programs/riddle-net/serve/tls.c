#include "serve/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "common/message.h"
#include "trust/certificates.h"

static path_text create_state_directory(void) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    const struct passwd *user = home && *home ? nullptr : getpwuid(getuid());
    home = user ? user->pw_dir : home;
    if (!(state && *state == '/') && !(home && *home))
        fail("no home directory to store a certificate in; use --certs DIR");
    path_text directory = state && *state == '/'
                              ? concatenate_path(state, "/riddle/", "")
                              : concatenate_path(home, "/.local/state/riddle/", "");
    for (char *slash = directory.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(directory.text, 0700) != 0 && errno != EEXIST)
            fail("%s: %s; use --certs DIR", directory.text, strerror(errno));
    }
    return concatenate_path(directory.text, "certs", "");
}

static path_text ensure_default_certificates(const char *host) {
    path_text directory = create_state_directory();
    const char *hosts[] = {"localhost", "127.0.0.1", "::1", host};
    certificate_request request = {.directory = directory.text,
                                   .hosts = hosts,
                                   .host_count = COUNT_OF(hosts),
                                   .days = DEFAULT_CERTIFICATE_DAYS};
    if (!is_server_certificate_usable(&request))
        issue_certificate(&request);
    return directory;
}

static void require_client_certificates(SSL_CTX *tls, const char *ca_path) {
    STACK_OF(X509_NAME) *names = SSL_load_client_CA_file(ca_path);
    if (!names || !SSL_CTX_load_verify_file(tls, ca_path))
        fail("%s: %s", ca_path, get_openssl_error_text());
    SSL_CTX_set_client_CA_list(tls, names);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

SSL_CTX *new_tls_context(const tls_options *options, char ca_path[PATH_MAX]) {
    SSL_CTX *tls = check_allocation(SSL_CTX_new(TLS_server_method()));
    static const uint8_t session_context[] = "riddle";
    if (!SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(tls, "ECDHE+AESGCM:ECDHE+CHACHA20") ||
        !SSL_CTX_set_session_id_context(tls, session_context, sizeof session_context))
        fail("cannot configure TLS: %s", get_openssl_error_text());
    SSL_CTX_set_security_level(tls, 2);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_read_ahead(tls, true); /* one read for a TLS record, rather than two */

    path_text directory = options->certificate ? (path_text){""}
                          : options->directory ? concatenate_path(options->directory, "", "")
                                               : ensure_default_certificates(options->host);
    path_text default_paths[] = {concatenate_path(directory.text, "/server.pem", ""),
                                 concatenate_path(directory.text, "/server.key", ""),
                                 concatenate_path(directory.text, "/ca.pem", "")};
    const char *certificate = options->certificate ? options->certificate : default_paths[0].text;
    const char *key = options->key           ? options->key
                      : options->certificate ? certificate
                                             : default_paths[1].text;
    snprintf(ca_path, PATH_MAX, "%s",
             !options->certificate && access(default_paths[2].text, R_OK) == 0
                 ? default_paths[2].text
                 : "");
    if (SSL_CTX_use_certificate_chain_file(tls, certificate) != 1)
        fail("%s: %s", certificate, get_openssl_error_text());
    if ((SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) != 1 &&
         SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_ASN1) != 1) ||
        SSL_CTX_check_private_key(tls) != 1)
        fail("%s: %s", key, get_openssl_error_text());
    ERR_clear_error(); /* of the PEM attempt on a DER key */
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(tls))) <= 0)
        print_message("%s: warning: the certificate has expired, so clients will reject it",
                      certificate);
    if (options->client_ca)
        require_client_certificates(tls, options->client_ca);
    return tls;
}
