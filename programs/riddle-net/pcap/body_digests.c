#include "pcap/body_digests.h"

#include <openssl/evp.h>

enum { CONTEXT_MEMORY = 320 }; /* an EVP_MD_CTX and the largest state, that of SHA-512 */

static riddle_entry_type get_digest_type(size_t index) {
    return (riddle_entry_type)(RIDDLE_SHA1 + index);
}

static void check_digest_result(bool is_ok, size_t index) {
    if (!is_ok)
        fail("OpenSSL cannot compute the %s digest, or is out of memory",
             riddle_entry_type_get_name(get_digest_type(index)));
}

static EVP_MD_CTX *start_digest(digest_algorithms *algorithms, size_t index) {
    EVP_MD **algorithm = &algorithms->algorithms[index];
    if (!*algorithm)
        *algorithm =
            EVP_MD_fetch(nullptr, riddle_entry_type_get_name(get_digest_type(index)), nullptr);
    EVP_MD_CTX *context = check_allocation(EVP_MD_CTX_new());
    check_digest_result(*algorithm && EVP_DigestInit_ex2(context, *algorithm, nullptr), index);
    return context;
}

void update_digests(digest_algorithms *algorithms, body_digests *digests, unsigned types,
                    span bytes) {
    if (types >> RIDDLE_MD5 & 1) {
        if (!algorithms->md5)
            algorithms->md5 = check_allocation(riddle_md5_lanes_new());
        riddle_md5_update(algorithms->md5, &digests->md5, span_to_bytes(bytes));
    }
    for (size_t i = 0; i < SHA_TYPE_COUNT; i++) {
        if (!(types >> get_digest_type(i) & 1))
            continue;
        if (!digests->contexts[i])
            digests->contexts[i] = start_digest(algorithms, i);
        check_digest_result(EVP_DigestUpdate(digests->contexts[i], bytes.start, span_size(bytes)),
                            i);
    }
}

void search_digests(search_context *search, digest_algorithms *algorithms, body_digests *digests,
                    const packet *source, const char *location) {
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (digests->md5.size) {
        riddle_md5_finish(algorithms->md5, &digests->md5, digest);
        search_digest(search, source, location, RIDDLE_MD5, digest);
    }
    for (size_t i = 0; i < SHA_TYPE_COUNT; i++) {
        if (!digests->contexts[i])
            continue;
        check_digest_result(EVP_DigestFinal_ex(digests->contexts[i], digest, nullptr), i);
        search_digest(search, source, location, get_digest_type(i), digest);
    }
}

size_t get_digests_memory(const body_digests *digests) {
    size_t size = 0;
    for (size_t i = 0; i < SHA_TYPE_COUNT; i++)
        size += digests->contexts[i] ? CONTEXT_MEMORY : 0;
    return size;
}

void free_digests(digest_algorithms *algorithms, body_digests *digests) {
    if (digests->md5.size)
        riddle_md5_discard(algorithms->md5, &digests->md5);
    for (size_t i = 0; i < SHA_TYPE_COUNT; i++)
        EVP_MD_CTX_free(digests->contexts[i]);
}

void free_digest_algorithms(digest_algorithms *algorithms) {
    free(algorithms->md5);
    for (size_t i = 0; i < SHA_TYPE_COUNT; i++)
        EVP_MD_free(algorithms->algorithms[i]);
}
