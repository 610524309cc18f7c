#include <openssl/rsa.h>

#include "base/file.h"
#include "crypto/key.h"

enum { BLOCK_SIZE = 128 << 10, SALT_SIZE = 32 };

static riddle_status digest_input(EVP_MD_CTX *digest, int fd) {
    uint8_t *block = aligned_alloc(4096, BLOCK_SIZE);
    riddle_status status = block ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
    for (ssize_t read_size = BLOCK_SIZE; read_size == BLOCK_SIZE && status == RIDDLE_OK;) {
        read_size = riddle_read_all(fd, block, BLOCK_SIZE);
        status = read_size < 0
                     ? RIDDLE_ERROR_SYSTEM
                     : get_openssl_status(EVP_DigestUpdate(digest, block, (size_t)read_size),
                                          RIDDLE_ERROR_CRYPTO);
    }
    free(block);
    return status;
}

/* Any length of salt verifies, since `openssl dgst` signs with the longest by default. */
static riddle_status init_digest(EVP_MD_CTX *digest, const riddle_key *key, bool signs) {
    EVP_PKEY_CTX *rsa = nullptr;
    return get_openssl_status(
        digest &&
            (signs ? EVP_DigestSignInit : EVP_DigestVerifyInit)(digest, &rsa, EVP_sha256(), nullptr,
                                                                key->pkey) == 1 &&
            EVP_PKEY_CTX_set_rsa_padding(rsa, RSA_PKCS1_PSS_PADDING) > 0 &&
            EVP_PKEY_CTX_set_rsa_pss_saltlen(rsa, signs ? SALT_SIZE : RSA_PSS_SALTLEN_AUTO) > 0,
        RIDDLE_ERROR_CRYPTO);
}

riddle_status riddle_sign(const riddle_key *key, int fd, riddle_signature *signature) {
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    riddle_status status =
        key->info.is_private ? init_digest(digest, key, true) : RIDDLE_ERROR_ARGUMENT;
    if (status == RIDDLE_OK)
        status = digest_input(digest, fd);
    signature->size = sizeof signature->bytes;
    if (status == RIDDLE_OK)
        status =
            get_openssl_status(EVP_DigestSignFinal(digest, signature->bytes, &signature->size) == 1,
                               RIDDLE_ERROR_CRYPTO);
    signature->size = status == RIDDLE_OK ? signature->size : 0;
    EVP_MD_CTX_free(digest);
    return status;
}

riddle_status riddle_verify(const riddle_key *key, int fd, riddle_bytes signature) {
    if (signature.size != (size_t)EVP_PKEY_get_size(key->pkey))
        return RIDDLE_ERROR_SIGNATURE;
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    riddle_status status = init_digest(digest, key, false);
    if (status == RIDDLE_OK)
        status = digest_input(digest, fd);
    if (status == RIDDLE_OK)
        status =
            get_openssl_status(EVP_DigestVerifyFinal(digest, signature.data, signature.size) == 1,
                               RIDDLE_ERROR_SIGNATURE);
    EVP_MD_CTX_free(digest);
    return status;
}
