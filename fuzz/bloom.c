/* A saved filter is changed and its checksums are mended. Whatever then loads must work. */
#include "bloom/bloom.h"
#include "fuzz.h"
#include "hash/keyed.h"

static void mend_checksum(uint8_t *part, size_t size) {
    riddle_hash_key key;
    riddle_hash_key_from_seed(&key, CHECKSUM_SEED);
    uint64_t checksum = riddle_hash_bytes(&key, (riddle_bytes){part, size});
    memcpy(part + size, &checksum, sizeof checksum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { HEADER = 40, SHAPE = 32, SUM = 8 };
    riddle_bloom *bloom;
    CHECK_OK(riddle_bloom_new(
        &bloom, &(riddle_bloom_options){.bytes = 128, .rate = 0.01, .use_seed = true}));
    uint8_t saved[HEADER + SHAPE + 128 + 3 * SUM];
    CHECK(riddle_bloom_saved_size(bloom) == sizeof saved);
    riddle_bloom_save(bloom, saved);
    riddle_bloom_free(bloom);
    for (size_t i = 0; i + 1 < size; i += 2)
        saved[data[i] % sizeof saved] = data[i + 1];
    mend_checksum(saved, HEADER);
    mend_checksum(saved + HEADER + SUM, SHAPE);
    mend_checksum(saved + HEADER + SHAPE + 2 * SUM, 128);

    if (riddle_bloom_load(&bloom, (riddle_bytes){saved, sizeof saved}) != RIDDLE_OK)
        return 0;
    for (uint64_t key = 0; key < 300; key++) {
        CHECK(riddle_bloom_add_u64(bloom, key, nullptr) != RIDDLE_ERROR_MEMORY);
        CHECK(riddle_bloom_has_u64(bloom, key));
    }
    CHECK(riddle_bloom_measure(bloom).fill > 0);
    CHECK(riddle_bloom_unite(bloom, bloom) != RIDDLE_ERROR_UNLIKE);
    riddle_bloom_free(bloom);
    return 0;
}
