#include <openssl/crypto.h>

#include "commands.h"
#include "common/program.h"

int main(int argc, char **argv) {
    /* Freeing OpenSSL's tables at exit would add 5% to a small job. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    return run_as_helper(crypto_commands, argc, argv);
}
