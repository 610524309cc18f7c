/* RSA keys, signatures and sealed files, on OpenSSL 3. Link with -lriddle-crypto -lriddle.
 * docs/trust.md says what each protects against.
 *
 * There are no choices of algorithm or padding. Secrets are wiped when they are freed. Data is read
 * from a descriptor to its end, in constant memory. Threads may share a key. Besides the failures
 * named, a call may return RIDDLE_ERROR_MEMORY, RIDDLE_ERROR_SYSTEM or RIDDLE_ERROR_CRYPTO. */
#ifndef RIDDLE_CRYPTO_H
#define RIDDLE_CRYPTO_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Keys */

#define RIDDLE_MIN_KEY_BITS 2048
#define RIDDLE_DEFAULT_KEY_BITS 3072
#define RIDDLE_MAX_KEY_BITS 16384

/* A public key, or a private one, which serves as its public key too. */
typedef struct riddle_key riddle_key;

/* Fails with RIDDLE_ERROR_KEY for a size outside those above. On failure, the calls that create a
 * key set `*key` to NULL.
 */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_key_generate(riddle_key **key, unsigned bits);

/* riddle_key_generate on up to `threads` threads (at most 16), the caller's included. Each thread
 * generates a key, and the first result is returned. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_key_generate_on_threads(riddle_key **key,
                                                                        unsigned bits,
                                                                        unsigned threads);

/* Reads PKCS#8, PKCS#1 or SubjectPublicKeyInfo, in PEM or DER. From PEM it reads the first key or,
 * if there is none, the public key of the first certificate, which it does not validate.
 * `passphrase` may be empty. Fails with RIDDLE_ERROR_FORMAT; with RIDDLE_ERROR_PASSPHRASE if the
 * passphrase is missing or wrong; or with RIDDLE_ERROR_KEY if the key is not RSA or has an
 * unsupported size. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_key_read(riddle_key **key, riddle_bytes encoded,
                                                         riddle_bytes passphrase);

/* Accepts NULL. */
RIDDLE_API void riddle_key_free(riddle_key *key);

/* These write PEM. The private key is in PKCS#8, and is encrypted unless `passphrase` is empty. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_key_write_public(const riddle_key *key, int fd);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_key_write_private(const riddle_key *key, int fd,
                                                                  riddle_bytes passphrase);

/* The SHA-256 of the public key in DER. */
typedef struct riddle_fingerprint {
    uint8_t bytes[32];
} riddle_fingerprint;

typedef struct riddle_key_info {
    unsigned bits;
    uint64_t exponent;
    bool is_private;
    riddle_fingerprint fingerprint;
} riddle_key_info;

RIDDLE_API riddle_key_info riddle_key_describe(const riddle_key *key);

/* Signatures: RSA-PSS over SHA-256 */

typedef struct riddle_signature {
    size_t size;
    uint8_t bytes[RIDDLE_MAX_KEY_BITS / 8];
} riddle_signature;

/* Fails with RIDDLE_ERROR_ARGUMENT for a public key. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_sign(const riddle_key *key, int fd,
                                                     riddle_signature *signature);

/* Only RIDDLE_OK means that the key signed this data; a bad signature is RIDDLE_ERROR_SIGNATURE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_verify(const riddle_key *key, int fd,
                                                       riddle_bytes signature);

/* Sealing: RSA-OAEP and AES-256-GCM. It hides the data, but does not authenticate the sender. */

#define RIDDLE_MAX_RECIPIENTS 1000

RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_seal(const riddle_key *const *recipients,
                                                     size_t count, int input_fd, int output_fd);

/* Writes each 64 KiB chunk only after authenticating it. After a failure the output is incomplete,
 * so discard it. Fails with RIDDLE_ERROR_FORMAT, RIDDLE_ERROR_VERSION, RIDDLE_ERROR_DAMAGED;
 * or RIDDLE_ERROR_WRONG_KEY, and then sets `*sealed_for`, unless that is NULL, to the first
 * recipient. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_unseal(const riddle_key *key, int input_fd,
                                                       int output_fd,
                                                       riddle_fingerprint *sealed_for);

/* riddle_seal and riddle_unseal on up to `threads` threads, the caller's included. They use at most
 * four, and only one unless `input_fd` is a regular file. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_seal_on_threads(const riddle_key *const *recipients,
                                                                size_t count, int input_fd,
                                                                int output_fd, unsigned threads);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_unseal_on_threads(const riddle_key *key,
                                                                  int input_fd, int output_fd,
                                                                  riddle_fingerprint *sealed_for,
                                                                  unsigned threads);

/* Whether these first bytes of a file, 8 or more, are a sealed file's. */
RIDDLE_API bool riddle_is_sealed(riddle_bytes start);

/* Whether `file` has a complete header, and a size that allows for its last tag. Any further check
 * needs the key. */
RIDDLE_API bool riddle_may_be_whole_sealed(riddle_bytes file);

/* Primes. A number is in decimal, or in hex after 0x; other text, or a number of over
 * RIDDLE_MAX_PRIME_BITS, fails with RIDDLE_ERROR_ARGUMENT. */

#define RIDDLE_MAX_PRIME_BITS 8192

typedef enum riddle_primality { RIDDLE_NEITHER, RIDDLE_COMPOSITE, RIDDLE_PRIME } riddle_primality;

/* Miller-Rabin. No number, however chosen, is wrongly reported as prime with a probability over
 * 2^-128. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_prime_test(const char *number,
                                                           riddle_primality *result);

/* Fermat's test alone, to the prime bases below 60, for study: Carmichael numbers fool it. For a
 * composite, `*witness` to the power n - 1 is not 1 mod n. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_prime_test_by_fermat(const char *number,
                                                                     riddle_primality *result,
                                                                     unsigned *witness);

typedef struct riddle_decimal {
    char text[RIDDLE_MAX_PRIME_BITS / 3];
} riddle_decimal;

/* A random prime of exactly `bits` bits, from 2 up. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_prime_generate(unsigned bits,
                                                               riddle_decimal *prime);

#ifdef __cplusplus
}
#endif

#endif
