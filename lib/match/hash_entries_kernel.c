/* The first phase of building (see build.h): hashes the entries, and partitions the hashes. */
#include "match/entry_checker.h"
#include "match/entry_hash.h"
#include "match/filter_insertion.h"
#include "text/bulk.h"

/* Stores the filter word index and bits of each window. Entries shorter than `min_length` get no
 * bits. */
ALWAYS_INLINE void compute_insertions(const window_batch *windows, window_hasher hasher,
                                      window_filter filter, const entry_batch *batch,
                                      size_t min_length, lane_array *indices, lane_array *bits) {
    for (size_t i = 0; i < windows->vector_count; i++) {
        simd_lanes hashes = hash_windows(hasher, i);
        indices->vectors[i] = GET_WORD_INDEX(filter, hashes);
        bits->vectors[i] =
            get_filter_bits(hashes) & (simd_lanes)(batch->sizes.vectors[i] >= (uint32_t)min_length);
    }
}

/* Threads share this filter. Most keys of a long list recur, so few insertions need the write. */
static void add_suffixes(const index_builder *builder, const window_batch *windows,
                         window_hasher hasher, const entry_batch *batch) {
    window_filter filter = builder->matcher->plan.suffix_filter;
    lane_array indices, bits;
    compute_insertions(windows, hasher, filter, batch, filter.width, &indices, &bits);
    uint32_t *words = builder->matcher->filters + filter.first_word, missing_bits = 0;
    size_t count = LANE_COUNT * windows->vector_count;
    for (size_t first = 0; first < count; first += LANE_COUNT)
#pragma GCC unroll LANE_COUNT
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            missing_bits |=
                bits.values[first + lane] &
                ~__atomic_load_n(&words[indices.values[first + lane]], __ATOMIC_RELAXED);
    if (missing_bits && builder->thread_count == 1)
        set_filter_bits(words, &indices, &bits, batch->count, nullptr);
    for (size_t i = 0; i < batch->count && missing_bits && builder->thread_count > 1; i++)
        if (bits.values[i] & ~__atomic_load_n(&words[indices.values[i]], __ATOMIC_RELAXED))
            __atomic_fetch_or(&words[indices.values[i]], bits.values[i], __ATOMIC_RELAXED);
}

static hashed_entry make_hashed_entry(uint32_t hash, uint32_t class_index, uint32_t index) {
    return (uint64_t)hash << 32 | (class_index << 16 | index);
}

/* Hashes every entry for every class and keeps the last class that it is long enough for, which is
 * cheaper than separating the entries by class. Returns the number of nonempty entries. */
static size_t hash_batch(const index_builder *builder, const entry_batch *batch,
                         size_t first_in_chunk, hashed_entry *restrict hashed) {
    const match_plan *plan = &builder->matcher->plan;
    window_source source = {.ends = batch->ends, .has_ends = true};
    window_batch windows;
    start_window_batch(
        &windows, builder->matcher, batch->count,
        max_size(plan->classes[plan->class_count - 1].filter.width, plan->suffix_filter.width));
    if (plan->suffix_filter.width)
        add_suffixes(builder, &windows, prepare_hasher(&windows, source, plan->suffix_filter.width),
                     batch);
    lane_array hashes, class_indices;
    window_hasher hasher = prepare_hasher(&windows, source, plan->classes[0].filter.width);
    for (size_t i = 0; i < windows.vector_count; i++) {
        hashes.vectors[i] = hash_windows(hasher, i);
        class_indices.vectors[i] = (simd_lanes){};
    }
    for (uint32_t index = 1; index < plan->class_count; index++) {
        hasher = prepare_hasher(&windows, source, plan->classes[index].filter.width);
        uint32_t min_length = plan->classes[index].min_length;
        for (size_t i = 0; i < windows.vector_count; i++) {
            simd_lanes fits = (simd_lanes)(batch->sizes.vectors[i] >= min_length);
            hashes.vectors[i] ^= (hashes.vectors[i] ^ hash_windows(hasher, i)) & fits;
            class_indices.vectors[i] -= fits;
        }
    }
    uint32_t count = (uint32_t)batch->count, empty_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): set as vectors
        hashed[i] = make_hashed_entry(hashes.values[i], class_indices.values[i],
                                      (uint32_t)first_in_chunk + i);
        empty_count += batch->sizes.values[i] == 0;
    }
    for (size_t i = 0, kept_count = 0; i < count && empty_count; i++)
        if (batch->sizes.values[i])
            hashed[kept_count++] = hashed[i];
    return count - empty_count;
}

/* Appends `count` entries, at most HOISTED_LOADS, to the blocks of their shards. */
ALWAYS_INLINE void append_to_shards(partitioned_chunk *chunk, const hashed_entry *entries,
                                    size_t count, unsigned shard_shift, uint64_t shard_mask) {
    hashed_entry values[HOISTED_LOADS];
    size_t indices[HOISTED_LOADS];
    for (size_t i = 0; i < count; i++)
        values[i] = ((const volatile hashed_entry *)entries)[i];
#pragma GCC unroll HOISTED_LOADS
    for (size_t i = 0; i < count; i++) {
        uint32_t *shard_end = &chunk->shard_ends[values[i] >> shard_shift & shard_mask];
        indices[i] = (*shard_end)++;
        if (__builtin_expect(*shard_end % BLOCK_ENTRIES == 0, 0)) {
            chunk->next_blocks[indices[i] / BLOCK_ENTRIES] = (uint16_t)chunk->block_count;
            *shard_end = chunk->block_count++ * BLOCK_ENTRIES;
        }
    }
    for (size_t i = 0; i < count; i++) {
        chunk->entries[indices[i]] = values[i];
        __builtin_prefetch((uint8_t *)&chunk->entries[indices[i]] + CACHE_LINE, 1);
    }
}

/* Also prefetches `upcoming` evenly, since this loop leaves the memory bus idle. */
static void partition_entries(const match_plan *plan, const hashed_entry *entries, size_t count,
                              partitioned_chunk *chunk, riddle_bytes upcoming) {
    unsigned shift = (64 - plan->shard_bits) % 64;
    uint64_t mask = low_bit_mask(plan->shard_bits);
    const uint8_t *next = upcoming.data;
    size_t i = 0, step = upcoming.size / BATCH_SIZE;
    for (; i + HOISTED_LOADS <= count; i += HOISTED_LOADS) {
        for (size_t j = 0; j < HOISTED_LOADS; j++, next += step)
            __builtin_prefetch(next);
        append_to_shards(chunk, entries + i, HOISTED_LOADS, shift, mask);
    }
    for (; i < count; i++)
        append_to_shards(chunk, entries + i, 1, shift, mask);
}

static void hash_by_window(index_builder *builder, size_t first, size_t end,
                           partitioned_chunk *chunk) {
    entry_reader reader;
    init_entry_reader(&reader, builder->matcher->entries);
    entry_checker checker;
    KERNEL(riddle_start_checker)(&checker, builder);
    for (size_t index = first; index < end; index += BATCH_SIZE) {
        entry_batch batch;
        hashed_entry hashed[BATCH_SIZE];
        read_batch(&reader, index, end, &batch);
        size_t count = hash_batch(builder, &batch, index - first, hashed);
        KERNEL(riddle_check_batch)(&checker, &batch, index);
        partition_entries(
            &builder->matcher->plan, hashed, count, chunk,
            (riddle_bytes){batch.ends[batch.count - 1], batch.byte_count + BATCH_SIZE});
    }
    KERNEL(riddle_finish_checker)(&checker);
}

/* Hashes those of the `entry_count` entries from `first` on that are marked LOCATION_BY_WHOLE. */
static void hash_by_whole(const riddle_matcher *matcher, size_t first, size_t entry_count,
                          size_t first_in_chunk, partitioned_chunk *chunk) {
    byte_set by_whole = {};
    byte_set_add(&by_whole, LOCATION_BY_WHOLE);
    uint16_t indices[BULK_POSITIONS_CAPACITY];
    size_t count =
        KERNEL(riddle_find_members)(matcher->locations + first, entry_count, &by_whole, indices);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(get_entry_view(matcher->entries, first + indices[i]).end - 1);
    for (size_t i = 0; i < count; i++) {
        entry_view entry = get_entry_view(matcher->entries, first + indices[i]);
        uint32_t class_index = 0;
        for (size_t next = 1; next < matcher->plan.class_count; next++)
            class_index += entry.size >= matcher->plan.classes[next].min_length;
        hashed_entry hashed =
            make_hashed_entry(hash_bytes_before(matcher->key.nh, entry.end, entry.size),
                              class_index, (uint32_t)first_in_chunk + indices[i]);
        partition_entries(&matcher->plan, &hashed, 1, chunk, (riddle_bytes){});
    }
}

void KERNEL(riddle_hash_chunk)(index_builder *builder, size_t index) {
    const riddle_matcher *matcher = builder->matcher;
    size_t first = builder->first_entry + index * builder->chunk_entries;
    size_t end = min_size(first + builder->chunk_entries, matcher->entries->count);
    partitioned_chunk *chunk = get_partitioned_chunk(builder, index);
    chunk->block_count = UINT32_C(1) << matcher->plan.shard_bits;
    for (uint32_t shard = 0; shard < chunk->block_count; shard++)
        chunk->shard_ends[shard] = shard * BLOCK_ENTRIES;
    if (builder->key_kind == LOCATION_BY_WINDOW)
        hash_by_window(builder, first, end, chunk);
    else
        for (size_t next = first; next < end; next += BULK_BLOCK_SIZE)
            hash_by_whole(matcher, next, min_size(end - next, BULK_BLOCK_SIZE), next - first,
                          chunk);
}
