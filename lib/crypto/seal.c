/* The sealed file, which docs/formats.md lays out: a session key wrapped for each recipient, and
 * then the chunks. */
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include "base/bits.h"
#include "base/file.h"
#include "crypto/chunks.h"
#include "crypto/key.h"

enum { SEALED_VERSION = 1, MAX_WRAPPED_SIZE = RIDDLE_MAX_KEY_BITS / 8 };

[[gnu::nonstring]] static const char magic[8] = "\x89RSEALD\n";

typedef struct {
    char magic[8];
    uint32_t version, recipient_count;
} sealed_header;

typedef struct {
    riddle_fingerprint fingerprint;
    uint32_t size;
    uint8_t wrapped[MAX_WRAPPED_SIZE]; /* only `size` bytes are in the file */
} recipient;

typedef struct {
    uint8_t key[MAX_WRAPPED_SIZE]; /* EVP_PKEY_decrypt needs this capacity */
    EVP_MD_CTX *header;
    int input_fd, output_fd;
} session;

bool riddle_is_sealed(riddle_bytes start) {
    return start.size >= sizeof magic && memcmp(start.data, magic, sizeof magic) == 0;
}

bool riddle_may_be_whole_sealed(riddle_bytes file) {
    sealed_header start;
    recipient current;
    size_t offset = sizeof start, fixed_size = offsetof(recipient, wrapped);
    if (file.size < offset || !riddle_is_sealed(file))
        return false;
    memcpy(&start, file.data, sizeof start);
    for (; start.recipient_count && offset + fixed_size <= file.size;
         start.recipient_count--, offset += fixed_size + current.size)
        memcpy(&current, (const uint8_t *)file.data + offset, fixed_size);
    return start.recipient_count == 0 && offset <= file.size &&
           (file.size - offset) % (CHUNK_SIZE + TAG_SIZE) >= TAG_SIZE;
}

static void free_session(session *state) {
    if (!state)
        return;
    EVP_MD_CTX_free(state->header);
    OPENSSL_cleanse(state, sizeof *state);
    free(state);
}

static session *new_session(int input_fd, int output_fd) {
    session *state = malloc(sizeof *state);
    if (!state)
        return nullptr;
    state->header = EVP_MD_CTX_new();
    state->input_fd = input_fd;
    state->output_fd = output_fd;
    if (state->header && EVP_DigestInit(state->header, EVP_sha256()))
        return state;
    free_session(state);
    return nullptr;
}

static bool transform_key(const riddle_key *key, bool wraps, riddle_bytes input, uint8_t *output,
                          size_t *size) {
    EVP_PKEY_CTX *rsa = EVP_PKEY_CTX_new(key->pkey, nullptr);
    *size = MAX_WRAPPED_SIZE;
    bool succeeded = rsa && (wraps ? EVP_PKEY_encrypt_init : EVP_PKEY_decrypt_init)(rsa) > 0 &&
                     EVP_PKEY_CTX_set_rsa_padding(rsa, RSA_PKCS1_OAEP_PADDING) > 0 &&
                     EVP_PKEY_CTX_set_rsa_oaep_md(rsa, EVP_sha256()) > 0 &&
                     EVP_PKEY_CTX_set_rsa_mgf1_md(rsa, EVP_sha256()) > 0 &&
                     (wraps ? EVP_PKEY_encrypt : EVP_PKEY_decrypt)(rsa, output, size, input.data,
                                                                   input.size) > 0;
    EVP_PKEY_CTX_free(rsa);
    return succeeded;
}

static riddle_status transform_data(session *state, bool encrypts, unsigned threads) {
    uint8_t digest[HEADER_DIGEST_SIZE];
    if (!EVP_DigestFinal_ex(state->header, digest, nullptr))
        return get_openssl_status(false, RIDDLE_ERROR_CRYPTO);
    return riddle_transform_chunks(
        &(chunk_stream){state->key, digest, encrypts, state->input_fd, state->output_fd, threads});
}

static riddle_status write_header_part(session *state, const void *bytes, size_t size) {
    if (!riddle_write_all(state->output_fd, bytes, size))
        return RIDDLE_ERROR_SYSTEM;
    return get_openssl_status(EVP_DigestUpdate(state->header, bytes, size), RIDDLE_ERROR_CRYPTO);
}

static riddle_status write_header(session *state, const riddle_key *const *keys, size_t count) {
    sealed_header start = {.version = SEALED_VERSION, .recipient_count = (uint32_t)count};
    memcpy(start.magic, magic, sizeof magic);
    if (RAND_priv_bytes(state->key, SESSION_KEY_SIZE) != 1)
        return get_openssl_status(false, RIDDLE_ERROR_RANDOM);
    riddle_status status = write_header_part(state, &start, sizeof start);
    for (size_t i = 0, size; i < count && status == RIDDLE_OK; i++) {
        recipient current = {.fingerprint = keys[i]->info.fingerprint};
        if (!transform_key(keys[i], true, (riddle_bytes){state->key, SESSION_KEY_SIZE},
                           current.wrapped, &size))
            return get_openssl_status(false, RIDDLE_ERROR_CRYPTO);
        current.size = (uint32_t)size;
        status = write_header_part(state, &current, offsetof(recipient, wrapped) + size);
    }
    return status;
}

riddle_status riddle_seal(const riddle_key *const *recipients, size_t count, int input_fd,
                          int output_fd) {
    return riddle_seal_on_threads(recipients, count, input_fd, output_fd, 1);
}

riddle_status riddle_seal_on_threads(const riddle_key *const *recipients, size_t count,
                                     int input_fd, int output_fd, unsigned threads) {
    if (count == 0 || count > RIDDLE_MAX_RECIPIENTS)
        return RIDDLE_ERROR_ARGUMENT;
    session *state = new_session(input_fd, output_fd);
    riddle_status status = state ? write_header(state, recipients, count) : RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK)
        status = transform_data(state, true, threads);
    free_session(state);
    return status;
}

static riddle_status read_header_part(session *state, void *bytes, size_t size) {
    ssize_t read_size = riddle_read_all(state->input_fd, bytes, size);
    if (read_size != (ssize_t)size)
        return read_size < 0 ? RIDDLE_ERROR_SYSTEM : RIDDLE_ERROR_DAMAGED;
    return get_openssl_status(EVP_DigestUpdate(state->header, bytes, size), RIDDLE_ERROR_CRYPTO);
}

static riddle_status read_recipient(session *state, recipient *current) {
    riddle_status status = read_header_part(state, current, offsetof(recipient, wrapped));
    if (status != RIDDLE_OK)
        return status;
    return current->size <= MAX_WRAPPED_SIZE
               ? read_header_part(state, current->wrapped, current->size)
               : RIDDLE_ERROR_DAMAGED;
}

static riddle_status read_header(session *state, const riddle_key *key,
                                 riddle_fingerprint *first_recipient) {
    sealed_header start = {};
    riddle_status status = read_header_part(state, &start, sizeof start);
    if (status != RIDDLE_ERROR_SYSTEM && !riddle_is_sealed((riddle_bytes){&start, sizeof start}))
        return RIDDLE_ERROR_FORMAT;
    if (status == RIDDLE_OK && start.version != SEALED_VERSION)
        return RIDDLE_ERROR_VERSION;
    if (status == RIDDLE_OK &&
        (start.recipient_count == 0 || start.recipient_count > RIDDLE_MAX_RECIPIENTS))
        return RIDDLE_ERROR_DAMAGED;
    recipient current, matching = {};
    for (size_t i = 0; i < start.recipient_count && status == RIDDLE_OK; i++) {
        if ((status = read_recipient(state, &current)) == RIDDLE_OK && i == 0 && first_recipient)
            *first_recipient = current.fingerprint;
        if (status == RIDDLE_OK &&
            memcmp(&current.fingerprint, &key->info.fingerprint, sizeof current.fingerprint) == 0)
            matching = current;
    }
    if (status != RIDDLE_OK || matching.size == 0)
        return status != RIDDLE_OK ? status : RIDDLE_ERROR_WRONG_KEY;
    size_t size;
    return get_openssl_status(transform_key(key, false,
                                            (riddle_bytes){matching.wrapped, matching.size},
                                            state->key, &size) &&
                                  size == SESSION_KEY_SIZE,
                              RIDDLE_ERROR_DAMAGED);
}

riddle_status riddle_unseal(const riddle_key *key, int input_fd, int output_fd,
                            riddle_fingerprint *sealed_for) {
    return riddle_unseal_on_threads(key, input_fd, output_fd, sealed_for, 1);
}

riddle_status riddle_unseal_on_threads(const riddle_key *key, int input_fd, int output_fd,
                                       riddle_fingerprint *sealed_for, unsigned threads) {
    if (!key->info.is_private)
        return RIDDLE_ERROR_ARGUMENT;
    session *state = new_session(input_fd, output_fd);
    riddle_status status = state ? read_header(state, key, sealed_for) : RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK)
        status = transform_data(state, false, threads);
    free_session(state);
    return status;
}
