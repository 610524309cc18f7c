#include "uniq/distinct.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "common/output.h"
#include "riddle/map.h"
#include "text/digest.h"
#include "text/hex.h"

enum {
    MAPS_PER_THREAD = 2,
    MAX_MAPS = MAPS_PER_THREAD * MAX_DISTINCT_THREADS,
    /* A line's value in its map is its count, above a bit that says whether its first occurrence
     * ended in CRLF. */
    HAD_CR = 1,
    COUNT_UNIT = 2,
    MIN_DIGEST_DIGITS = 32, /* MD5's digits */
    MAX_PACKED_SIZE = 65,   /* SHA-512's bytes, and an LF */
};

/* The keys of one thread's batch, grouped by the map that each belongs in. */
typedef struct {
    alignas(CACHE_LINE) buffer keys; /* for each map, capacity for every key of the batch */
    buffer line_indices;             /* each key's index in the batch */
    buffer packed;                   /* the storage of the keys that pack_digest made */
    size_t key_counts[MAX_MAPS];
    buffer is_new, values; /* by index in the batch */
} partitioned_batch;

struct distinct_lines {
    partitioned_batch thread_batches[MAX_DISTINCT_THREADS];
    size_t map_count;
    riddle_map *maps[MAX_MAPS];
    bool is_counting;
    buffer ordered_values; /* a pointer to each counted line's value, in first-seen order */
};

distinct_lines *create_distinct_lines(size_t threads, bool is_counting) {
    distinct_lines *seen = check_allocation(aligned_alloc(CACHE_LINE, sizeof *seen));
    *seen = (distinct_lines){.map_count = threads == 1 ? 1 : MAPS_PER_THREAD * threads,
                             .is_counting = is_counting};
    for (size_t map = 0; map < seen->map_count; map++)
        fail_unless_ok(riddle_map_new(&seen->maps[map], RIDDLE_KEYS_BYTES, nullptr));
    return seen;
}

void free_distinct_lines(distinct_lines *seen) {
    if (!seen)
        return;
    for (size_t map = 0; map < seen->map_count; map++)
        riddle_map_free(seen->maps[map]);
    for (partitioned_batch *partitioned = seen->thread_batches;
         partitioned < seen->thread_batches + MAX_DISTINCT_THREADS; partitioned++) {
        buffer_free(&partitioned->keys);
        buffer_free(&partitioned->line_indices);
        buffer_free(&partitioned->packed);
        buffer_free(&partitioned->is_new);
        buffer_free(&partitioned->values);
    }
    buffer_free(&seen->ordered_values);
    free(seen);
}

/* This hash only balances the maps' loads, so a collision costs nothing else. */
static size_t choose_map(riddle_bytes key, size_t map_count) {
    const uint8_t *bytes = key.data;
    uint64_t sum = key.size;
    if (key.size >= 8)
        sum += load_u64(bytes) ^ rotate_left(load_u64(bytes + key.size / 2 - 4), 21) ^
               rotate_left(load_u64(bytes + key.size - 8), 42);
    else if (key.size)
        sum += (uint64_t)bytes[key.size / 2] << 16 | (uint64_t)bytes[key.size - 1] << 8;
    return reduce_hash32(sum * UINT64_C(0x9e3779b97f4a7c15), map_count);
}

/* Stores a lower-case hex digest in half the space: as its bytes and an LF, which no line has.
 * Returns the key for `line`, and advances `*storage` if it used that. */
static riddle_bytes pack_digest(riddle_bytes line, uint8_t **storage) {
    const uint8_t *text = line.data;
    uint8_t *packed = *storage;
    size_t size = parse_hex_digest((span){text, text + line.size}, packed);
    if (size == 0)
        return line;
    /* Of the hex digits, only upper-case letters lack this bit. */
    const uint64_t lower_case_bits = UINT64_C(0x2020202020202020);
    for (size_t offset = 0; offset < line.size; offset += 8)
        if (~load_u64(text + offset) & lower_case_bits)
            return line;
    packed[size++] = '\n';
    *storage += size;
    return (riddle_bytes){packed, size};
}

static void append_unpacked(buffer *text, riddle_bytes key) {
    const uint8_t *bytes = key.data;
    if (key.size && bytes[key.size - 1] == '\n')
        write_hex(buffer_extend(text, 2 * (key.size - 1)), bytes, key.size - 1);
    else
        buffer_append(text, bytes, key.size);
}

static void partition_keys(partitioned_batch *partitioned, line_batch batch, size_t map_count) {
    size_t capacity = map_count * batch.count;
    riddle_bytes *keys =
        (riddle_bytes *)buffer_reserve(&partitioned->keys, capacity * sizeof *keys);
    uint32_t *line_indices =
        (uint32_t *)buffer_reserve(&partitioned->line_indices, capacity * sizeof *line_indices);
    uint8_t *packed = buffer_reserve(&partitioned->packed, batch.count * MAX_PACKED_SIZE);
    memset(partitioned->key_counts, 0, sizeof partitioned->key_counts);
    for (size_t i = 0; i < batch.count; i++) {
        riddle_bytes line = batch.keys[i];
        size_t map = map_count == 1 ? 0 : choose_map(line, map_count);
        size_t index = map * batch.count + partitioned->key_counts[map]++;
        keys[index] =
            __builtin_expect(line.size < MIN_DIGEST_DIGITS, 1) ? line : pack_digest(line, &packed);
        line_indices[index] = (uint32_t)i;
    }
}

typedef struct {
    const uint32_t *line_indices;
    bool *is_new;
    uint64_t **values;
    line_batch batch;
} update_context;

static void record_if_new(void *context, size_t index, uint64_t *, bool is_new) {
    const update_context *update = context;
    update->is_new[update->line_indices[index]] = is_new;
}

static void count_line(void *context, size_t index, uint64_t *value, bool is_new) {
    const update_context *update = context;
    size_t line_index = update->line_indices[index];
    update->values[line_index] = is_new ? value : nullptr;
    if (is_new)
        *value = update->batch.lines[line_index].size - update->batch.keys[line_index].size;
    *value += COUNT_UNIT;
}

void insert_lines(distinct_lines *seen, line_batch batch, size_t thread_index) {
    partitioned_batch *partitioned = &seen->thread_batches[thread_index];
    partition_keys(partitioned, batch, seen->map_count);
    update_context update = {.batch = batch};
    bool is_counting = seen->is_counting;
    if (is_counting)
        update.values =
            (uint64_t **)buffer_reserve(&partitioned->values, batch.count * sizeof *update.values);
    else
        update.is_new = (bool *)buffer_reserve(&partitioned->is_new, batch.count);
    for (size_t map = 0; map < seen->map_count; map++) {
        update.line_indices =
            BUFFER_ITEMS(&partitioned->line_indices, uint32_t) + map * batch.count;
        riddle_enter_stage(batch.job, map);
        riddle_status status = riddle_map_update_many_bytes(
            seen->maps[map], BUFFER_ITEMS(&partitioned->keys, riddle_bytes) + map * batch.count,
            partitioned->key_counts[map], is_counting ? count_line : record_if_new, &update);
        if (status == RIDDLE_ERROR_ARGUMENT)
            fail("a line is 4 GiB or longer");
        if (status != RIDDLE_OK)
            fail("out of memory; --approx needs only a few bytes for each line");
        riddle_leave_stage(batch.job);
    }
    if (!is_counting) {
        print_chosen_lines(batch, update.is_new);
        return;
    }
    riddle_enter_stage(batch.job, seen->map_count);
    for (size_t i = 0; i < batch.count; i++)
        if (update.values[i])
            BUFFER_PUSH(&seen->ordered_values, uint64_t *) = update.values[i];
    riddle_leave_stage(batch.job);
}

void print_counts(const distinct_lines *seen) {
    buffer text = {};
    for (size_t i = 0; i < BUFFER_COUNT(&seen->ordered_values, uint64_t *); i++) {
        const uint64_t *value = BUFFER_ITEMS(&seen->ordered_values, uint64_t *)[i];
        buffer_append_number(&text, *value / COUNT_UNIT, 0);
        buffer_append_byte(&text, '\t');
        append_unpacked(&text, riddle_map_key_of(value));
        if (*value & HAD_CR)
            buffer_append_byte(&text, '\r');
        buffer_append_byte(&text, '\n');
        if (text.size >= OUTPUT_BATCH)
            output_buffer(&text);
    }
    output_buffer(&text);
    buffer_free(&text);
}
