#include "match/build.h"

#include <stdlib.h>

#include "base/parallel.h"

/* With fewer entries per thread, starting a thread costs more than it saves. */
enum { MIN_ENTRIES_PER_THREAD = 20000 };

/* The stride filter is not sharded, so one task of the first round fills all of it. */
static bool fills_stride_filter(const index_builder *builder) {
    return builder->matcher->plan.stride && builder->first_entry == 0 &&
           builder->key_kind == LOCATION_BY_WINDOW;
}

/* Returns the index of the chunk or shard for `task`, one of `count`. Concurrent tasks get distant
 * ones, because threads that fault in the same huge page would each clear it. */
static size_t spread_task(const index_builder *builder, size_t task, size_t count) {
    size_t lane_count = builder->thread_count, lane_size = count / lane_count;
    return task < lane_count * lane_size ? task % lane_count * lane_size + task / lane_count : task;
}

static void run_hash_task(void *context, size_t task) {
    index_builder *builder = context;
    riddle_kernel kernel = builder->matcher->charset.kernel;
    if (fills_stride_filter(builder) && task-- == 0)
        DISPATCH_KERNEL(kernel, riddle_fill_stride_filter)(builder->matcher);
    else
        DISPATCH_KERNEL(kernel, riddle_hash_chunk)
    (builder, spread_task(builder, task, builder->chunk_count));
}

static void run_fill_task(void *context, size_t task) {
    index_builder *builder = context;
    size_t shard = spread_task(builder, task, (size_t)1 << builder->matcher->plan.shard_bits);
    DISPATCH_KERNEL(builder->matcher->charset.kernel, riddle_fill_shard)(builder, shard);
}

/* Returns the union of the shards' flags. */
static shard_state run_pass(index_builder *builder, entry_location key_kind) {
    size_t thread_count = builder->thread_count, chunk_entries = builder->chunk_entries;
    size_t entry_count = builder->matcher->entries->count;
    size_t shard_count = (size_t)1 << builder->matcher->plan.shard_bits;
    builder->key_kind = key_kind;
    for (size_t first = 0; first < entry_count; first += builder->chunk_count * chunk_entries) {
        builder->first_entry = first;
        builder->chunk_count =
            min_size(div_round_up(entry_count - first, chunk_entries), MAX_ROUND_CHUNKS);
        riddle_run_tasks(thread_count, builder->chunk_count + fills_stride_filter(builder),
                         run_hash_task, builder);
        riddle_run_tasks(thread_count, shard_count, run_fill_task, builder);
    }
    shard_state result = {};
    for (size_t shard = 0; shard < shard_count; shard++) {
        result.has_collision_groups |= builder->shards[shard].has_collision_groups;
        result.has_trie_entries |= builder->shards[shard].has_trie_entries;
        result.overflowed |= builder->shards[shard].overflowed;
    }
    return result;
}

static int compare_indices(const void *first, const void *second) {
    return *(const uint32_t *)first < *(const uint32_t *)second ? -1 : 1;
}

static void finish_prefilters(index_builder *builder) {
    riddle_matcher *matcher = builder->matcher;
    prefilter *all = &matcher->prefilters[PREFILTER_ALL];
    prefilter *main = &matcher->prefilters[PREFILTER_MAIN];
    memcpy(all, main, sizeof *all);
    if (builder->outlier_count) {
        all->min_length = matcher->plan.min_length;
        all->alphabet = matcher->entries->alphabet;
    }
    riddle_merge_summary(&builder->outlier_summary, &builder->main_summary);
    riddle_apply_summary(all, &builder->outlier_summary);
    if (builder->outlier_count == 0 || builder->outlier_count > MAX_OUTLIERS) {
        memset(main, 0, sizeof *main);
        return;
    }
    riddle_apply_summary(main, &builder->main_summary);
    qsort(builder->outliers, builder->outlier_count, sizeof *builder->outliers, compare_indices);
    entry_view outliers[MAX_OUTLIERS];
    for (size_t i = 0; i < builder->outlier_count; i++)
        outliers[i] = get_entry_view(matcher->entries, builder->outliers[i]);
    riddle_build_outlier_prefilter(&matcher->prefilters[PREFILTER_OUTLIERS], outliers,
                                   builder->outlier_count, &matcher->entries->alphabet);
}

/* Larger chunks have fewer partial blocks, and smaller ones divide among more threads. */
static size_t choose_chunk_entries(size_t entry_count) {
    size_t even_share =
        round_up(div_round_up(entry_count, MAX_ROUND_CHUNKS), MIN_CHUNK_ENTRIES / 8);
    return min_size(max_size(even_share, MIN_CHUNK_ENTRIES), MAX_CHUNK_ENTRIES);
}

riddle_status riddle_build_index(riddle_matcher *matcher, size_t thread_count) {
    size_t entry_count = matcher->entries->count;
    index_builder builder = {
        .matcher = matcher,
        .thread_count = max_size(1, min_size(thread_count, entry_count / MIN_ENTRIES_PER_THREAD)),
        .chunk_entries = choose_chunk_entries(entry_count),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t block_count = min_size(entry_count, builder.chunk_entries) / BLOCK_ENTRIES +
                         ((size_t)1 << matcher->plan.shard_bits);
    builder.chunk_stride =
        sizeof(partitioned_chunk) + block_count * BLOCK_ENTRIES * sizeof(hashed_entry);
    size_t chunk_count =
        min_size(div_round_up(entry_count, builder.chunk_entries), MAX_ROUND_CHUNKS);
    size_t chunks_size = chunk_count * builder.chunk_stride;
    if (!riddle_region_new(&builder.chunks, chunks_size + get_bucket_count(&matcher->plan)))
        return RIDDLE_ERROR_MEMORY;
    builder.bucket_sizes = (uint8_t *)builder.chunks.data + chunks_size;
    riddle_init_summary(&builder.main_summary);
    riddle_init_summary(&builder.outlier_summary);

    shard_state result = run_pass(&builder, LOCATION_BY_WINDOW);
    if (result.has_collision_groups)
        result = run_pass(&builder, LOCATION_BY_WHOLE);
    riddle_region_free(&builder.chunks);
    finish_prefilters(&builder);
    pthread_mutex_destroy(&builder.lock);
    matcher->has_trie = result.has_trie_entries;
    return result.overflowed ? RIDDLE_ERROR_UNSUITABLE_SEED : RIDDLE_OK;
}
