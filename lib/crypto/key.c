#include "crypto/key.h"

#include <openssl/asn1t.h>
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rsa.h>
#include <stdatomic.h>
#include <string.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/parallel.h"
#include "text/span.h"

/* OpenSSL's default of 2,048 iterations hardly slows a brute-force attack. */
enum { PBKDF2_ITERATIONS = 600000 };

/* With more threads than this, the first key is found hardly any sooner. */
enum { MAX_KEYGEN_THREADS = 16 };

typedef struct {
    BIGNUM *modulus, *exponent;
} rsa_public;

// clang-format off
ASN1_SEQUENCE(rsa_public) = {
    ASN1_SIMPLE(rsa_public, modulus, BIGNUM),
    ASN1_SIMPLE(rsa_public, exponent, BIGNUM),
} static_ASN1_SEQUENCE_END(rsa_public)

/* Equivalent to i2d_PUBKEY, whose set-up of every encoder takes a seventh of a small job's time. */
static int encode_public_key(const EVP_PKEY *pkey, uint8_t **der) {
    // clang-format on
    rsa_public components = {};
    uint8_t *pkcs1_der = nullptr;
    int size =
        EVP_PKEY_get_bn_param(pkey, OSSL_PKEY_PARAM_RSA_N, &components.modulus) &&
                EVP_PKEY_get_bn_param(pkey, OSSL_PKEY_PARAM_RSA_E, &components.exponent)
            ? ASN1_item_i2d((ASN1_VALUE *)&components, &pkcs1_der, ASN1_ITEM_rptr(rsa_public))
            : 0;
    X509_PUBKEY *key_info = size > 0 ? X509_PUBKEY_new() : nullptr;
    bool owns_der = key_info && X509_PUBKEY_set0_param(key_info, OBJ_nid2obj(NID_rsaEncryption),
                                                       V_ASN1_NULL, nullptr, pkcs1_der, size);
    size = owns_der ? i2d_X509_PUBKEY(key_info, der) : 0;
    if (!owns_der)
        OPENSSL_free(pkcs1_der);
    X509_PUBKEY_free(key_info);
    BN_free(components.modulus);
    BN_free(components.exponent);
    return size;
}

static bool validate_key(EVP_PKEY *pkey, riddle_key_info *info) {
    size_t exponent = 0;
    BIGNUM *private_exponent = nullptr;
    uint8_t *der = nullptr;
    int size = EVP_PKEY_is_a(pkey, "RSA") ? encode_public_key(pkey, &der) : 0,
        bits = EVP_PKEY_get_bits(pkey);
    bool is_valid =
        size > 0 &&
        EVP_Digest(der, (size_t)size, info->fingerprint.bytes, nullptr, EVP_sha256(), nullptr) &&
        EVP_PKEY_get_size_t_param(pkey, OSSL_PKEY_PARAM_RSA_E, &exponent) && exponent > 1 &&
        exponent % 2 && bits >= RIDDLE_MIN_KEY_BITS && bits <= RIDDLE_MAX_KEY_BITS;
    info->bits = (unsigned)bits;
    info->exponent = exponent;
    info->is_private =
        is_valid && EVP_PKEY_get_bn_param(pkey, OSSL_PKEY_PARAM_RSA_D, &private_exponent);
    BN_clear_free(private_exponent);
    OPENSSL_free(der);
    ERR_clear_error();
    return is_valid;
}

static riddle_status wrap_pkey(riddle_key **key, EVP_PKEY *pkey) {
    riddle_key_info info;
    bool is_valid = validate_key(pkey, &info);
    if (is_valid && (*key = malloc(sizeof **key))) {
        **key = (riddle_key){pkey, info};
        return RIDDLE_OK;
    }
    EVP_PKEY_free(pkey);
    return is_valid ? RIDDLE_ERROR_MEMORY : RIDDLE_ERROR_KEY;
}

typedef struct {
    int bits;
    EVP_PKEY *_Atomic result;
} keygen_state;

static int should_continue_keygen(EVP_PKEY_CTX *keygen) {
    keygen_state *state = EVP_PKEY_CTX_get_app_data(keygen);
    return !state->result;
}

/* A task is cancelled only after another has stored its key, so a partial key is never used. */
static void generate_key_task(void *context, size_t) {
    keygen_state *state = context;
    EVP_PKEY *pkey = nullptr, *expected = nullptr;
    EVP_PKEY_CTX *keygen = EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr);
    if (keygen) {
        EVP_PKEY_CTX_set_app_data(keygen, state);
        EVP_PKEY_CTX_set_cb(keygen, should_continue_keygen);
    }
    bool is_first = keygen && EVP_PKEY_keygen_init(keygen) > 0 &&
                    EVP_PKEY_CTX_set_rsa_keygen_bits(keygen, state->bits) > 0 &&
                    EVP_PKEY_generate(keygen, &pkey) > 0 &&
                    atomic_compare_exchange_strong(&state->result, &expected, pkey);
    if (!is_first) {
        EVP_PKEY_free(pkey);
        ERR_clear_error();
    }
    EVP_PKEY_CTX_free(keygen);
}

riddle_status riddle_key_generate(riddle_key **key, unsigned bits) {
    return riddle_key_generate_on_threads(key, bits, 1);
}

riddle_status riddle_key_generate_on_threads(riddle_key **key, unsigned bits, unsigned threads) {
    *key = nullptr;
    if (bits < RIDDLE_MIN_KEY_BITS || bits > RIDDLE_MAX_KEY_BITS)
        return RIDDLE_ERROR_KEY;
    keygen_state state = {.bits = (int)bits};
    size_t task_count = min_size(max_size(threads, 1), MAX_KEYGEN_THREADS);
    riddle_run_tasks(task_count, task_count, generate_key_task, &state);
    return state.result ? wrap_pkey(key, state.result) : RIDDLE_ERROR_CRYPTO;
}

typedef struct {
    riddle_bytes passphrase;
    bool was_requested;
} passphrase_source;

static int copy_passphrase(char *buffer, int size, int, void *context) {
    passphrase_source *source = context;
    source->was_requested = true;
    if (source->passphrase.size == 0 || source->passphrase.size > (size_t)size)
        return -1;
    memcpy(buffer, source->passphrase.data, source->passphrase.size);
    return (int)source->passphrase.size;
}

/* `input_type` and `type` may be nullptr, to accept any. */
static EVP_PKEY *decode_key(riddle_bytes encoded, const char *input_type, const char *type,
                            passphrase_source *source) {
    EVP_PKEY *pkey = nullptr;
    const uint8_t *next = encoded.data;
    OSSL_DECODER_CTX *decoder =
        OSSL_DECODER_CTX_new_for_pkey(&pkey, input_type, nullptr, type, 0, nullptr, nullptr);
    bool is_decoded = decoder && encoded.size && encoded.size < INT_MAX &&
                      OSSL_DECODER_CTX_set_pem_password_cb(decoder, copy_passphrase, source) &&
                      OSSL_DECODER_from_data(decoder, &next, &encoded.size);
    OSSL_DECODER_CTX_free(decoder);
    return is_decoded ? pkey : nullptr;
}

/* Returns `pem` from its first key block on, or all of it if it has none. OpenSSL's decoder would
 * stop at a block of another type, such as a certificate. */
static riddle_bytes skip_to_key_block(riddle_bytes pem) {
    for (span rest = span_from_bytes(pem); !is_empty(rest);) {
        span block = rest, line = trim_blanks(consume_line(&rest));
        if (starts_with(line, "-----BEGIN ") && consume_suffix(&line, " KEY-----"))
            return span_to_bytes(block);
    }
    return pem;
}

static EVP_PKEY *decode_certificate_key(riddle_bytes pem) {
    BIO *input =
        pem.size && pem.size < INT_MAX ? BIO_new_mem_buf(pem.data, (int)pem.size) : nullptr;
    X509 *certificate =
        input ? PEM_read_bio_X509(input, nullptr, copy_passphrase, &(passphrase_source){})
              : nullptr;
    EVP_PKEY *pkey = certificate ? X509_get_pubkey(certificate) : nullptr;
    X509_free(certificate);
    BIO_free(input);
    return pkey;
}

riddle_status riddle_key_read(riddle_key **key, riddle_bytes encoded, riddle_bytes passphrase) {
    *key = nullptr;
    riddle_bytes block = skip_to_key_block(encoded);
    /* RSA is tried first: setting up every decoder takes far longer than decoding, and without a
     * key type OpenSSL reads a PKCS#1 public key in DER as Diffie-Hellman parameters. These
     * attempts get no passphrase, or a wrong one would go through the slow key derivation
     * repeatedly. */
    EVP_PKEY *pkey = decode_key(block, "PEM", "RSA", &(passphrase_source){});
    if (!pkey)
        pkey = decode_key(block, "DER", "RSA", &(passphrase_source){});
    passphrase_source source = {passphrase, false};
    if (!pkey)
        pkey = decode_key(block, nullptr, nullptr, &source);
    /* A certificate must not stand in for a key block that is corrupt or still encrypted. */
    if (!pkey && !contains_text(span_from_bytes(encoded), "KEY-----"))
        pkey = decode_certificate_key(encoded);
    if (pkey)
        return wrap_pkey(key, pkey);
    return get_openssl_status(false,
                              source.was_requested ? RIDDLE_ERROR_PASSPHRASE : RIDDLE_ERROR_FORMAT);
}

void riddle_key_free(riddle_key *key) {
    if (key)
        EVP_PKEY_free(key->pkey);
    free(key);
}

riddle_key_info riddle_key_describe(const riddle_key *key) {
    return key->info;
}

/* Frees `pem`. */
static riddle_status write_pem(BIO *pem, bool is_encoded, int fd) {
    char *text = nullptr;
    long size = is_encoded ? BIO_get_mem_data(pem, &text) : 0;
    riddle_status status = get_openssl_status(is_encoded, RIDDLE_ERROR_CRYPTO);
    if (is_encoded && !riddle_write_all(fd, text, (size_t)size))
        status = RIDDLE_ERROR_SYSTEM;
    BIO_free(pem);
    return status;
}

riddle_status riddle_key_write_public(const riddle_key *key, int fd) {
    BIO *pem = BIO_new(BIO_s_mem());
    return write_pem(pem, pem && PEM_write_bio_PUBKEY(pem, key->pkey), fd);
}

riddle_status riddle_key_write_private(const riddle_key *key, int fd, riddle_bytes passphrase) {
    if (!key->info.is_private || passphrase.size >= PEM_BUFSIZE)
        return RIDDLE_ERROR_ARGUMENT;
    BIO *pem = BIO_new(BIO_s_secmem());
    PKCS8_PRIV_KEY_INFO *key_info = pem ? EVP_PKEY2PKCS8(key->pkey) : nullptr;
    X509_SIG *encrypted =
        key_info && passphrase.size
            ? PKCS8_encrypt(-1, EVP_aes_256_cbc(), passphrase.data, (int)passphrase.size, nullptr,
                            16, PBKDF2_ITERATIONS, key_info)
            : nullptr;
    bool is_encoded = passphrase.size
                          ? encrypted && PEM_write_bio_PKCS8(pem, encrypted)
                          : key_info && PEM_write_bio_PKCS8_PRIV_KEY_INFO(pem, key_info);
    X509_SIG_free(encrypted);
    PKCS8_PRIV_KEY_INFO_free(key_info);
    return write_pem(pem, is_encoded, fd);
}
