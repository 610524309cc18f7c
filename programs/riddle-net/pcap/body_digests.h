/* The digests of a body that arrives in parts, for each digest type that the list has. */
#ifndef RIDDLE_PCAP_BODY_DIGESTS_H
#define RIDDLE_PCAP_BODY_DIGESTS_H

#include <openssl/types.h>

#include "hash/md5_lanes.h"
#include "pcap/search.h"

/* OpenSSL computes these. Its MD5, one body at a time, would cost twice as much as SHA-256. */
enum { SHA_TYPE_COUNT = RIDDLE_SHA512 - RIDDLE_SHA1 + 1 };

/* Both structs start zeroed, and must not be moved. The algorithms are fetched once, since that
 * takes a lock. */
typedef struct {
    md5_lanes *md5;
    EVP_MD *algorithms[SHA_TYPE_COUNT];
} digest_algorithms;

typedef struct {
    md5_stream md5;
    EVP_MD_CTX *contexts[SHA_TYPE_COUNT];
} body_digests;

/* `types` has the bit 1 << type for each digest to compute, and is the same in every call. */
void update_digests(digest_algorithms *algorithms, body_digests *digests, unsigned types,
                    span bytes);

/* Finalizes the digests, and looks them up. A body without bytes has none. */
void search_digests(search_context *search, digest_algorithms *algorithms, body_digests *digests,
                    const packet *source, const char *location);

size_t get_digests_memory(const body_digests *digests);
void free_digests(digest_algorithms *algorithms, body_digests *digests);
void free_digest_algorithms(digest_algorithms *algorithms);

#endif
