#ifndef RIDDLE_CRYPTO_KEY_H
#define RIDDLE_CRYPTO_KEY_H

#include <openssl/err.h>
#include <openssl/evp.h>

#include "riddle/crypto.h"

struct riddle_key {
    EVP_PKEY *pkey;
    riddle_key_info info;
};

/* Returns RIDDLE_OK or `failure`. On failure it clears OpenSSL's error queue, which the application
 * may also use. */
static inline riddle_status get_openssl_status(bool succeeded, riddle_status failure) {
    if (!succeeded)
        ERR_clear_error();
    return succeeded ? RIDDLE_OK : failure;
}

#endif
