/* Computes several digests of a file's raw bytes in one pass. */
#ifndef RIDDLE_CRYPTO_DIGESTS_H
#define RIDDLE_CRYPTO_DIGESTS_H

#include <openssl/evp.h>

#include "common/buffer.h"
#include "riddle/list.h"
#include "text/digest.h"

enum { DIGEST_TYPE_COUNT = RIDDLE_SHA512 - RIDDLE_MD5 + 1 };

/* A set of digest types: bit (1 << type) for each. */
typedef unsigned digest_mask;

typedef struct {
    uint8_t values[DIGEST_TYPE_COUNT][MAX_DIGEST_SIZE];
    uint64_t size;
    int64_t modification_time; /* in seconds since 1970; 0 if unknown */
} file_digests;

static inline riddle_bytes get_digest(const file_digests *digests, riddle_entry_type type) {
    return (riddle_bytes){digests->values[type - RIDDLE_MD5], riddle_entry_type_get_size(type)};
}

/* Reusable state for one thread. Starts zeroed. */
typedef struct {
    EVP_MD_CTX *contexts[DIGEST_TYPE_COUNT];
    digest_mask types;
    uint64_t size;
    buffer block;
} digester;

/* Initializes OpenSSL without its legacy algorithm names and its error strings, so the process can
 * no longer rely on them. */
digester *new_digesters(size_t count);
void free_digesters(digester *digesters, size_t count);

/* `path` is "-" for standard input. */
[[nodiscard]] riddle_status digest_file(digester *state, const char *path, digest_mask types,
                                        file_digests *digests, riddle_error *error);

/* Receives one archive member: either its digests, or `error`. The other is nullptr. */
typedef void member_digests_fn(void *context, const char *path, const file_digests *digests,
                               const riddle_error *error);

/* Hashes each member of the archive at `path` as it would be extracted, at every depth. Does
 * nothing if the file is not an archive. */
void digest_members(const char *path, digest_mask types, member_digests_fn *on_member,
                    void *context);

/* The name that OpenSSL and sha256sum --tag use. */
const char *get_algorithm_name(riddle_entry_type type);

#endif
