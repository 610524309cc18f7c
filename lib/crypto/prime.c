#include <openssl/bn.h>

#include "base/bits.h"
#include "crypto/key.h"

static riddle_status parse_number(const char *text, BIGNUM **number) {
    bool is_hex = text[0] == '0' && (text[1] | 0x20) == 'x';
    text += is_hex ? 2 : 0;
    size_t size = strspn(text, is_hex ? "0123456789abcdefABCDEF" : "0123456789");
    if (size == 0 || text[size] || size > RIDDLE_MAX_PRIME_BITS)
        return RIDDLE_ERROR_ARGUMENT;
    if (!(is_hex ? BN_hex2bn : BN_dec2bn)(number, text))
        return get_openssl_status(false, RIDDLE_ERROR_MEMORY);
    return BN_num_bits(*number) <= RIDDLE_MAX_PRIME_BITS ? RIDDLE_OK : RIDDLE_ERROR_ARGUMENT;
}

/* Returns the witness, 0 if there is none, or -1 on failure. */
static int find_fermat_witness(const BIGNUM *n, BN_CTX *bn_context) {
    static const uint8_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59};
    BN_CTX_start(bn_context);
    BIGNUM *base = BN_CTX_get(bn_context), *exponent = BN_CTX_get(bn_context),
           *power = BN_CTX_get(bn_context);
    int witness = power && BN_sub(exponent, n, BN_value_one()) ? 0 : -1;
    for (size_t i = 0; i < COUNT_OF(bases) && witness == 0 && BN_get_word(n) > bases[i]; i++) {
        if (!BN_set_word(base, bases[i]) || !BN_mod_exp(power, base, exponent, n, bn_context))
            witness = -1;
        else if (!BN_is_one(power))
            witness = bases[i];
    }
    BN_CTX_end(bn_context);
    return witness;
}

/* Uses Fermat's test if `witness` is set; otherwise Miller-Rabin. */
static riddle_status test_primality(const char *text, riddle_primality *result, unsigned *witness) {
    BIGNUM *n = nullptr;
    BN_CTX *bn_context = BN_CTX_new();
    riddle_status status = bn_context ? parse_number(text, &n) : RIDDLE_ERROR_MEMORY;
    *result = RIDDLE_NEITHER;
    if (status == RIDDLE_OK && BN_num_bits(n) > 1) {
        int test_result =
            witness ? find_fermat_witness(n, bn_context) : BN_check_prime(n, bn_context, nullptr);
        status = get_openssl_status(test_result >= 0, RIDDLE_ERROR_CRYPTO);
        *result = test_result == (witness ? 0 : 1) ? RIDDLE_PRIME : RIDDLE_COMPOSITE;
        if (witness)
            *witness = (unsigned)test_result;
    }
    BN_clear_free(n);
    BN_CTX_free(bn_context);
    return status;
}

riddle_status riddle_prime_test(const char *number, riddle_primality *result) {
    return test_primality(number, result, nullptr);
}

riddle_status riddle_prime_test_by_fermat(const char *number, riddle_primality *result,
                                          unsigned *witness) {
    *witness = 0;
    return test_primality(number, result, witness);
}

riddle_status riddle_prime_generate(unsigned bits, riddle_decimal *prime) {
    if (bits < 2 || bits > RIDDLE_MAX_PRIME_BITS)
        return RIDDLE_ERROR_ARGUMENT;
    BIGNUM *n = BN_secure_new();
    bool is_generated = n;
    /* For small sizes, OpenSSL's sieve can return a prime with more bits than requested. */
    while (is_generated && BN_num_bits(n) != (int)bits)
        is_generated = BN_generate_prime_ex(n, (int)bits, 0, nullptr, nullptr, nullptr);
    char *text = is_generated ? BN_bn2dec(n) : nullptr;
    riddle_status status = get_openssl_status(text, RIDDLE_ERROR_CRYPTO);
    if (text) {
        OPENSSL_strlcpy(prime->text, text, sizeof prime->text);
        OPENSSL_clear_free(text, strlen(text));
    }
    BN_clear_free(n);
    return status;
}
