#include "trust/certificates.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "common/message.h"
#include "text/domain.h"

enum { SECONDS_PER_DAY = 86400, SERIAL_BITS = 127 };

typedef struct {
    EVP_PKEY *key;
    X509 *certificate;
} identity;

const char *get_openssl_error_text(void) {
    if (errno == ENOMEM)
        return riddle_status_text(RIDDLE_ERROR_MEMORY);
    unsigned long error = ERR_get_error();
    ERR_clear_error();
    if ((ERR_GET_LIB(error) == ERR_LIB_PEM && ERR_GET_REASON(error) == PEM_R_NO_START_LINE) ||
        ERR_GET_REASON(error) == ERR_R_UNSUPPORTED)
        return NOT_PEM;
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason ? reason : "unknown OpenSSL error";
}

static void require_success(bool succeeded) {
    if (!succeeded)
        fail("cannot create the certificate: %s", get_openssl_error_text());
}

path_text concatenate_path(const char *start, const char *middle, const char *end) {
    path_text path;
    if (snprintf(path.text, sizeof path.text, "%s%s%s", start, middle, end) >= PATH_MAX)
        fail("%s: %s", start, strerror(ENAMETOOLONG));
    return path;
}

static void write_pem(const char *path, const identity *subject, bool writes_key) {
    riddle_atomic_file file;
    BIO *output = riddle_atomic_file_open(&file, path, writes_key ? FILE_PRIVATE : FILE_SHARED)
                      ? BIO_new_fd(file.fd, BIO_NOCLOSE)
                      : nullptr;
    bool is_written =
        output && (writes_key ? PEM_write_bio_PrivateKey(output, subject->key, nullptr, nullptr, 0,
                                                         nullptr, nullptr)
                              : PEM_write_bio_X509(output, subject->certificate));
    BIO_free(output);
    if (is_written && riddle_atomic_file_commit(&file, !writes_key))
        return;
    riddle_atomic_file_abort(&file);
    fail("%s: %s", path, strerror(errno));
}

static X509 *read_certificate(const char *path) {
    BIO *input = BIO_new_file(path, "r");
    X509 *certificate = input ? PEM_read_bio_X509(input, nullptr, nullptr, nullptr) : nullptr;
    BIO_free(input);
    return certificate;
}

/* Tries EC, which Riddle generates, first: setting up every decoder takes far longer than decoding.
 */
static EVP_PKEY *read_key(BIO *input) {
    EVP_PKEY *key = nullptr;
    OSSL_DECODER_CTX *decoder = OSSL_DECODER_CTX_new_for_pkey(&key, "PEM", nullptr, "EC",
                                                              EVP_PKEY_KEYPAIR, nullptr, nullptr);
    bool is_decoded = decoder && OSSL_DECODER_from_bio(decoder, input);
    OSSL_DECODER_CTX_free(decoder);
    ERR_clear_error();
    return is_decoded              ? key
           : BIO_reset(input) == 0 ? PEM_read_bio_PrivateKey(input, nullptr, nullptr, nullptr)
                                   : nullptr;
}

/* P-256, since a handshake with it costs a fiftieth of one with RSA-3072. */
static EVP_PKEY *load_or_generate_key(const char *path) {
    identity subject = {};
    if (access(path, F_OK) != 0) {
        require_success((subject.key = EVP_EC_gen("P-256")));
        write_pem(path, &subject, true);
        return subject.key;
    }
    BIO *input = BIO_new_file(path, "r");
    if (!input || !(subject.key = read_key(input)))
        fail("%s: %s", path, get_openssl_error_text());
    BIO_free(input);
    return subject.key;
}

static X509 *new_certificate(EVP_PKEY *key, const char *name, long days) {
    X509 *certificate = check_allocation(X509_new());
    BIGNUM *serial = check_allocation(BN_new());
    /* Validity starts an hour ago, to allow for clock skew. */
    require_success(X509_set_version(certificate, X509_VERSION_3) &&
                    BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                    BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
                    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600) &&
                    X509_gmtime_adj(X509_getm_notAfter(certificate), days * SECONDS_PER_DAY) &&
                    X509_set_pubkey(certificate, key) &&
                    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN",
                                               MBSTRING_UTF8, (const uint8_t *)name, -1, -1, 0));
    BN_free(serial);
    return certificate;
}

static void add_extension(X509 *certificate, X509 *issuer, int id, const char *value) {
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(nullptr, &context, id, value);
    require_success(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static void sign_and_write(const identity *subject, const identity *issuer, const char *path) {
    bool is_ca = subject == issuer;
    X509 *certificate = subject->certificate;
    require_success(X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate)));
    add_extension(certificate, issuer->certificate, NID_basic_constraints,
                  is_ca ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE");
    add_extension(certificate, issuer->certificate, NID_key_usage,
                  is_ca ? "critical,keyCertSign,cRLSign" : "critical,digitalSignature");
    add_extension(certificate, issuer->certificate, NID_subject_key_identifier, "hash");
    if (!is_ca)
        add_extension(certificate, issuer->certificate, NID_authority_key_identifier, "keyid");
    require_success(X509_sign(certificate, issuer->key, EVP_sha256()) > 0);
    write_pem(path, subject, false);
}

static identity load_or_create_ca(const char *directory) {
    path_text key_path = concatenate_path(directory, "-ca.key", ""),
              path = concatenate_path(directory, "/ca.pem", "");
    bool exists = access(path.text, F_OK) == 0;
    if (exists && access(key_path.text, F_OK) != 0)
        fail("%s: the key of %s is missing; restore it, or choose another directory", key_path.text,
             path.text);
    /* A new certificate for an old key would make the old client certificates valid again. */
    if (!exists && access(key_path.text, F_OK) == 0)
        fail("%s: this CA key's certificate %s is missing; restore it, or remove the key to "
             "create a new CA",
             key_path.text, path.text);
    identity ca = {.key = load_or_generate_key(key_path.text),
                   .certificate = exists ? read_certificate(path.text) : nullptr};
    if (exists && (!ca.certificate || !X509_check_private_key(ca.certificate, ca.key)))
        fail("%s: the certificate does not match the key %s", path.text, key_path.text);
    if (exists && X509_cmp_current_time(X509_get0_notAfter(ca.certificate)) <= 0)
        fail("%s: the CA has expired; remove this file and %s to create a new CA", path.text,
             key_path.text);
    if (!exists) {
        ca.certificate = new_certificate(ca.key, "Riddle CA", CA_DAYS);
        sign_and_write(&ca, &ca, path.text);
    }
    return ca;
}

/* Builds the ASN.1 value directly: in a configuration string, `host` could inject further names. */
static GENERAL_NAME *new_alternative_name(const char *host) {
    GENERAL_NAME *name = check_allocation(GENERAL_NAME_new());
    ASN1_STRING *value = a2i_IPADDRESS(host);
    if (value) {
        GENERAL_NAME_set0_value(name, GEN_IPADD, value);
        return name;
    }
    span text = span_from_string(host);
    bool is_wildcard = consume_prefix(&text, "*.");
    uint8_t domain_buffer[DOMAIN_BUFFER_SIZE];
    normalized_domain domain = riddle_normalize_domain(text, domain_buffer);
    if (!domain.is_whole)
        fail("invalid host '%s': expected a domain or an IP address, without a port", host);
    char dns_name[DOMAIN_BUFFER_SIZE];
    snprintf(dns_name, sizeof dns_name, "%s%.*s", is_wildcard ? "*." : "",
             (int)span_size(domain.name), domain.name.start);
    require_success(ASN1_STRING_set(value = check_allocation(ASN1_IA5STRING_new()), dns_name, -1));
    GENERAL_NAME_set0_value(name, GEN_DNS, value);
    return name;
}

void issue_certificate(const certificate_request *request) {
    GENERAL_NAMES *hosts = check_allocation(GENERAL_NAMES_new());
    for (size_t i = 0; i < request->host_count && !request->client; i++)
        require_success(sk_GENERAL_NAME_push(hosts, new_alternative_name(request->hosts[i])));
    /* The path is resolved, so that DIR-ca.key is outside DIR even if DIR is ".". */
    path_text directory;
    if ((mkdir(request->directory, 0755) != 0 && errno != EEXIST) ||
        !realpath(request->directory, directory.text))
        fail("%s: %s", request->directory, strerror(errno));
    int lock = open(directory.text, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);

    identity ca = load_or_create_ca(directory.text);
    path_text stem =
        concatenate_path(directory.text, "/", request->client ? request->client : "server");
    identity subject = {.key = load_or_generate_key(concatenate_path(stem.text, ".key", "").text)};
    subject.certificate = new_certificate(
        subject.key, request->client ? request->client : "Riddle server", request->days);
    add_extension(subject.certificate, ca.certificate, NID_ext_key_usage,
                  request->client ? "clientAuth" : "serverAuth");
    require_success(request->client || X509_add1_ext_i2d(subject.certificate, NID_subject_alt_name,
                                                         hosts, 0, X509V3_ADD_DEFAULT) > 0);
    sign_and_write(&subject, &ca, concatenate_path(stem.text, ".pem", "").text);

    close(lock);
    GENERAL_NAMES_free(hosts);
    X509_free(subject.certificate);
    X509_free(ca.certificate);
    EVP_PKEY_free(subject.key);
    EVP_PKEY_free(ca.key);
}

bool is_server_certificate_usable(const certificate_request *request) {
    X509 *certificate =
        read_certificate(concatenate_path(request->directory, "/server.pem", "").text);
    bool is_usable =
        certificate && X509_cmp_time(X509_get0_notAfter(certificate),
                                     &(time_t){time(nullptr) + 30L * SECONDS_PER_DAY}) > 0;
    for (size_t i = 0; i < request->host_count && is_usable; i++)
        is_usable = X509_check_ip_asc(certificate, request->hosts[i], 0) == 1 ||
                    X509_check_host(certificate, request->hosts[i], 0, 0, nullptr) == 1;
    X509_free(certificate);
    ERR_clear_error();
    return is_usable;
}
