#include "list/index/bloom_filter.h"

#include <unistd.h>

#include "base/file.h"

enum { MAX_PENDING_SIZE = 1 << 20 };

static bool write_pending_hashes(list_filter *filter) {
    if (filter->hashes_fd < 0 && (filter->hashes_fd = riddle_open_temporary_file()) < 0)
        return false;
    size_t size = filter->pending_hashes.size;
    filter->pending_hashes.size = 0;
    return riddle_write_all(filter->hashes_fd, array_data(&filter->pending_hashes), size);
}

riddle_status riddle_filter_add(list_filter *filter, const list_index *index, const list_key *key) {
    if (is_address_type(key->type) && key->range.first != key->range.last)
        return RIDDLE_ERROR_FILTER;
    if (filter->pending_hashes.size == MAX_PENDING_SIZE && !write_pending_hashes(filter))
        return RIDDLE_ERROR_SYSTEM;
    riddle_bytes bytes = key->bytes;
    riddle_array folded = {};
    if (key->type == RIDDLE_TEXT && index->case_folder && bytes.size) {
        uint8_t *output = array_reserve(&folded, bytes.size);
        if (!output)
            return RIDDLE_ERROR_MEMORY;
        bytes = (riddle_bytes){
            output, riddle_fold(index->case_folder, output, bytes.data, bytes.size, nullptr)};
    }
    uint64_t hash = get_filter_hash(riddle_hash_bytes(&index->hash_key, bytes), key->type);
    if (array_data(&folded))
        array_free(&folded);
    if (!ARRAY_PUSH(&filter->pending_hashes, uint64_t, hash))
        return RIDDLE_ERROR_MEMORY;
    filter->key_count++;
    return RIDDLE_OK;
}

riddle_status riddle_filter_attach(list_filter *filter, uint64_t seed) {
    filter->bloom =
        riddle_bloom_new_empty((bloom_parameters){seed, filter->rate, .is_fixed = true});
    return filter->bloom &&
                   riddle_bloom_add_stage(filter->bloom, filter->geometry, filter->blocks.data)
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

static void insert_pending_hashes(list_filter *filter, size_t size) {
    bloom_keys keys = {BLOOM_KEYS_HASHED, array_data(&filter->pending_hashes),
                       size / sizeof(uint64_t)};
    DISPATCH_KERNEL(filter->bloom->kernel, riddle_bloom_add_many)(filter->bloom, &keys, nullptr);
}

riddle_status riddle_filter_finish(list_filter *filter, uint64_t seed) {
    filter->geometry = riddle_bloom_compute_geometry(max_size(filter->key_count, 1), filter->rate);
    if (filter->geometry.block_count == 0)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    if (!extend_section(&filter->blocks, filter->geometry.block_count * sizeof(bloom_block)) ||
        riddle_filter_attach(filter, seed) != RIDDLE_OK)
        return RIDDLE_ERROR_MEMORY;
    insert_pending_hashes(filter, filter->pending_hashes.size);
    ssize_t read_size = 0;
    if (filter->hashes_fd >= 0 && (read_size = lseek(filter->hashes_fd, 0, SEEK_SET)) == 0)
        while ((read_size = riddle_read_all(filter->hashes_fd, array_data(&filter->pending_hashes),
                                            MAX_PENDING_SIZE)) > 0)
            insert_pending_hashes(filter, (size_t)read_size);
    filter->geometry = filter->bloom->stages[0].geometry;
    return read_size == 0 ? RIDDLE_OK : RIDDLE_ERROR_SYSTEM;
}

bool riddle_filter_is_valid(const list_filter *filter) {
    return riddle_bloom_parameters_are_valid(
               (bloom_parameters){.rate = filter->rate, .stage_count = 1}) &&
           riddle_bloom_geometry_is_valid(filter->geometry) &&
           filter->blocks.size == filter->geometry.block_count * sizeof(bloom_block);
}

void riddle_filter_destroy(list_filter *filter) {
    riddle_bloom_free(filter->bloom);
    free_section(&filter->blocks);
    array_free(&filter->pending_hashes);
    if (filter->hashes_fd >= 0)
        close(filter->hashes_fd);
}
