/* The public calls that add and test keys, which dispatch to bloom_kernel.c. */
#include "bloom/bloom.h"

riddle_status riddle_bloom_add_u64(riddle_bloom *bloom, uint64_t key, bool *is_new) {
    return bloom->add(bloom, riddle_hash_u64(&bloom->key, key), is_new);
}

riddle_status riddle_bloom_add_bytes(riddle_bloom *bloom, riddle_bytes key, bool *is_new) {
    return bloom->add(bloom, riddle_hash_bytes(&bloom->key, key), is_new);
}

bool riddle_bloom_has_u64(const riddle_bloom *bloom, uint64_t key) {
    return bloom->has(bloom, riddle_hash_u64(&bloom->key, key));
}

bool riddle_bloom_has_bytes(const riddle_bloom *bloom, riddle_bytes key) {
    return bloom->has(bloom, riddle_hash_bytes(&bloom->key, key));
}

riddle_status riddle_bloom_add_many_u64(riddle_bloom *bloom, const uint64_t *keys, size_t count,
                                        bool *is_new) {
    return DISPATCH_KERNEL(bloom->kernel, riddle_bloom_add_many)(
        bloom, &(bloom_keys){BLOOM_KEYS_U64, keys, count}, is_new);
}

riddle_status riddle_bloom_add_many_bytes(riddle_bloom *bloom, const riddle_bytes *keys,
                                          size_t count, bool *is_new) {
    return DISPATCH_KERNEL(bloom->kernel, riddle_bloom_add_many)(
        bloom, &(bloom_keys){BLOOM_KEYS_BYTES, keys, count}, is_new);
}

size_t riddle_bloom_has_many_u64(const riddle_bloom *bloom, const uint64_t *keys, size_t count,
                                 bool *found) {
    return DISPATCH_KERNEL(bloom->kernel, riddle_bloom_has_many)(
        bloom, &(bloom_keys){BLOOM_KEYS_U64, keys, count}, found);
}

size_t riddle_bloom_has_many_bytes(const riddle_bloom *bloom, const riddle_bytes *keys,
                                   size_t count, bool *found) {
    return DISPATCH_KERNEL(bloom->kernel, riddle_bloom_has_many)(
        bloom, &(bloom_keys){BLOOM_KEYS_BYTES, keys, count}, found);
}
