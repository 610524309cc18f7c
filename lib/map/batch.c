/* The public batch calls, which dispatch to batch_kernel.c. */
#include "map/batch.h"

#include "map/table.h"

static size_t find_many(const riddle_map *map, riddle_key_type type, map_batch batch) {
    if (map->key_type == type) {
        map_batch_fn *find = type == RIDDLE_KEYS_U64
                                 ? DISPATCH_KERNEL(map->kernel, riddle_map_find_integers)
                                 : DISPATCH_KERNEL(map->kernel, riddle_map_find_strings);
        find((riddle_map *)map, &batch);
        return batch.found_count;
    }
    if (batch.found_values)
        memset(batch.found_values, 0, batch.count * sizeof *batch.found_values);
    if (batch.found)
        memset(batch.found, 0, batch.count * sizeof *batch.found);
    return 0;
}

static riddle_status insert_many(riddle_map *map, riddle_key_type type, map_batch batch) {
    if (map->key_type != type || (batch.count && !batch.update && !batch.new_values))
        return RIDDLE_ERROR_ARGUMENT;
    DISPATCH_KERNEL(map->kernel, riddle_map_insert_batch)(map, &batch);
    return batch.status;
}

size_t riddle_map_find_many_u64(const riddle_map *map, const uint64_t *keys, size_t count,
                                uint64_t *values, bool *found) {
    return find_many(
        map, RIDDLE_KEYS_U64,
        (map_batch){.integers = keys, .count = count, .found_values = values, .found = found});
}

size_t riddle_map_find_many_bytes(const riddle_map *map, const riddle_bytes *keys, size_t count,
                                  uint64_t *values, bool *found) {
    return find_many(
        map, RIDDLE_KEYS_BYTES,
        (map_batch){.strings = keys, .count = count, .found_values = values, .found = found});
}

riddle_status riddle_map_insert_many_u64(riddle_map *map, const uint64_t *keys, size_t count,
                                         const uint64_t *values) {
    return insert_many(map, RIDDLE_KEYS_U64,
                       (map_batch){.integers = keys, .count = count, .new_values = values});
}

riddle_status riddle_map_insert_many_bytes(riddle_map *map, const riddle_bytes *keys, size_t count,
                                           const uint64_t *values) {
    return insert_many(map, RIDDLE_KEYS_BYTES,
                       (map_batch){.strings = keys, .count = count, .new_values = values});
}

riddle_status riddle_map_update_many_u64(riddle_map *map, const uint64_t *keys, size_t count,
                                         riddle_map_update_fn *update, void *context) {
    return insert_many(
        map, RIDDLE_KEYS_U64,
        (map_batch){.integers = keys, .count = count, .update = update, .context = context});
}

riddle_status riddle_map_update_many_bytes(riddle_map *map, const riddle_bytes *keys, size_t count,
                                           riddle_map_update_fn *update, void *context) {
    return insert_many(
        map, RIDDLE_KEYS_BYTES,
        (map_batch){.strings = keys, .count = count, .update = update, .context = context});
}
