/* The second phase of building (see build.h): inserts the hashed entries of one shard into their
 * classes' Bloom filters and into the hash table. */
#include "match/build.h"
#include "match/filter_insertion.h"
#include "match/table.h"

enum {
    /* A collision group with more sizes than this keeps its periodic entries in the trie. */
    MAX_PERIODIC_SIZES = 2,
    MAX_PENDING = 128,
    /* Up to this size, a shard's part of the filters soon is in the cache without prefetching. */
    MAX_CACHED_SHARD_WORDS = 1 << 15,
};

typedef struct {
    uint32_t hash, entry, class_index;
} pending_entry;

typedef struct {
    shard_state state;
    riddle_matcher *matcher;
    uint8_t *bucket_sizes;
    slot_kind kind;

    /* By class: its filter's first word; and that filter's shift << 16 | its mantissa. */
    uint32_t first_words[MAX_CLASSES], filter_scales[MAX_CLASSES];
    uint32_t first_bucket;
    size_t slot_capacity;
    /* Entries that may have to be compared with others. They are inserted in batches, after their
     * bytes have been prefetched. */
    size_t pending_count;
    pending_entry pending[MAX_PENDING + BLOCK_ENTRIES];
} shard_filler;

/* Adds a slot to the bucket where the exhausted `iterator` stopped. */
static void add_slot(shard_filler *filler, const slot_iterator *iterator, uint32_t value) {
    if (filler->state.used_slots + 1 >= filler->slot_capacity) {
        filler->state.overflowed = true;
        return;
    }
    filler->state.used_slots++;
    table_bucket *bucket = &filler->matcher->buckets[iterator->bucket];
    size_t slot = filler->bucket_sizes[iterator->bucket]++;
    bucket->tags[slot] = iterator->tag;
    bucket->values[slot] = value;
}

static void add_to_collision_group(shard_filler *filler, pending_entry item, entry_view entry) {
    riddle_matcher *matcher = filler->matcher;
    size_t extra_size = entry.size - get_base_size(&matcher->plan.classes[item.class_index]);
    /* Each distinct size in a collision group costs a candidate one more hash, whatever the number
     * of entries. */
    bool in_trie = matcher->plan.all_in_trie || extra_size >= COLLISION_SIZES ||
                   (extra_size >= MAX_PERIODIC_SIZES && has_periodic_suffix(entry));
    uint32_t flag = in_trie ? COLLISION_IN_TRIE : UINT32_C(1) << extra_size;
    matcher->locations[item.entry] = in_trie ? LOCATION_IN_TRIE : LOCATION_BY_WHOLE;
    filler->state.has_trie_entries |= in_trie;
    filler->state.has_collision_groups |= !in_trie;

    slot_iterator iterator = find_slots_by_hash(matcher, item.hash, SLOT_COLLISION_GROUP);
    if (next_slot(matcher, &iterator))
        *iterator.value |= flag;
    else
        add_slot(filler, &iterator, flag);
}

static void insert_entry(shard_filler *filler, pending_entry item) {
    riddle_matcher *matcher = filler->matcher;
    entry_view entry = get_entry_view(matcher->entries, item.entry);
    slot_iterator iterator = find_slots_by_hash(matcher, item.hash, filler->kind);
    size_t sharing_count = 0;
    for (; next_slot(matcher, &iterator); sharing_count++) {
        entry_view other = get_entry_view(matcher->entries, *iterator.value);
        if (other.size == entry.size &&
            bytes_equal(other.end - other.size, entry.end - entry.size, entry.size)) {
            matcher->locations[item.entry] = LOCATION_DUPLICATE;
            return;
        }
    }
    if (filler->kind == SLOT_BY_WINDOW &&
        (sharing_count >= MAX_BY_WINDOW || matcher->plan.all_in_trie ||
         entry.size > MAX_TABLE_ENTRY_SIZE))
        add_to_collision_group(filler, item, entry);
    else
        add_slot(filler, &iterator, item.entry);
}

static void insert_pending(shard_filler *filler) {
    const riddle_matcher *matcher = filler->matcher;
    uint32_t compared[(1 + MAX_BY_WINDOW) * COUNT_OF(filler->pending)];
    size_t count = 0;
    for (size_t i = 0; i < filler->pending_count; i++) {
        compared[count++] = filler->pending[i].entry;
        slot_iterator iterator = find_slots_by_hash(matcher, filler->pending[i].hash, filler->kind);
        for (size_t found = 0; found < MAX_BY_WINDOW && next_slot(matcher, &iterator); found++)
            compared[count++] = *iterator.value;
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(entry_span(matcher->entries, compared[i]));
    for (size_t i = 0; i < count; i++) {
        entry_view entry = get_entry_view(matcher->entries, compared[i]);
        __builtin_prefetch(entry.end - entry.size);
        __builtin_prefetch(entry.end - 1);
    }
    for (size_t i = 0; i < filler->pending_count; i++)
        insert_entry(filler, filler->pending[i]);
    filler->pending_count = 0;
}

/* A block of hashed entries. Each step of its insertion is a loop of its own, so that the scalar
 * loops have no branch. */
typedef struct {
    size_t count;
    lane_array hashes, entries, class_indices;
} insertion_batch;

static_assert((size_t)BLOCK_ENTRIES <= BATCH_SIZE && BLOCK_ENTRIES % 64 == 0);

static void unpack_block(const hashed_entry *block, size_t count, size_t first_entry,
                         insertion_batch *restrict batch) {
    for (size_t i = 0; i < div_round_up(count, LANE_COUNT); i++) {
        simd_lanes low;
        load_lane_pairs(block + LANE_COUNT * i, &low, &batch->hashes.vectors[i]);
        batch->entries.vectors[i] = (low & UINT16_MAX) + (uint32_t)first_entry;
        batch->class_indices.vectors[i] = low >> 16;
    }
    batch->count = count;
}

/* Lists the indices of the zeros among the first `count` values. Returns their count. */
static size_t list_zeros(const lane_array *array, size_t count,
                         uint16_t indices[BLOCK_ENTRIES + SIMD_LIST_SLACK]) {
    uint16_t *end = indices;
    for (size_t group = 0; group < count; group += 64) {
        uint64_t zeros = 0;
        for (size_t i = 0; i < 64 && group + i < count; i += LANE_COUNT)
            zeros |= (uint64_t)find_zero_lanes(array->vectors[(group + i) / LANE_COUNT]) << i;
        end = simd_list_dense_bits(end, zeros & low_bit_mask(count - group), group);
    }
    return (size_t)(end - indices);
}

ALWAYS_INLINE simd_lanes get_word_indices(window_filter filter, simd_lanes hashes) {
    return GET_WORD_INDEX(filter, hashes) + (uint32_t)filter.first_word;
}

/* Stores the index in matcher->filters of each entry's word. */
static void locate_filter_words(const shard_filler *filler, const insertion_batch *batch,
                                lane_array *restrict indices) {
    enum { MAX_BLENDED_CLASSES = 4 };
    const match_plan *plan = &filler->matcher->plan;
    size_t vector_count = div_round_up(batch->count, LANE_COUNT);
    const simd_lanes *hashes = batch->hashes.vectors;
    if (plan->class_count > MAX_BLENDED_CLASSES) {
        for (size_t i = 0; i < vector_count; i++) {
            const uint32_t *classes = batch->class_indices.values + LANE_COUNT * i;
            /* GET_WORD_INDEX, with another filter in each lane. */
            simd_lanes scales = gather_lanes(filler->filter_scales, classes);
            indices->vectors[i] = ((hashes[i] >> 4) * (scales & UINT16_MAX) >> (scales >> 16)) +
                                  gather_lanes(filler->first_words, classes);
        }
        return;
    }
    for (size_t i = 0; i < vector_count; i++)
        indices->vectors[i] = get_word_indices(plan->classes[0].filter, hashes[i]);
    for (uint32_t index = 1; index < plan->class_count; index++) {
        window_filter filter = plan->classes[index].filter;
        for (size_t i = 0; i < vector_count; i++)
            indices->vectors[i] ^= (indices->vectors[i] ^ get_word_indices(filter, hashes[i])) &
                                   (simd_lanes)(batch->class_indices.vectors[i] == index);
    }
}

/* Adds the entries to their classes' filters, and stores in `new_bits` those that each has set. */
static void add_to_filters(const shard_filler *filler, const insertion_batch *batch,
                           lane_array *restrict new_bits) {
    const match_plan *plan = &filler->matcher->plan;
    lane_array indices, bits;
    locate_filter_words(filler, batch, &indices);
    for (size_t i = 0; i < div_round_up(batch->count, LANE_COUNT); i++)
        bits.vectors[i] = get_filter_bits(batch->hashes.vectors[i]);
    bool is_cached = plan->filter_words >> plan->shard_bits <= MAX_CACHED_SHARD_WORDS;
    for (size_t i = 0; i < batch->count && !is_cached; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): set as vectors
        __builtin_prefetch(&filler->matcher->filters[indices.values[i]], 1);
    set_filter_bits(filler->matcher->filters, &indices, &bits, batch->count, new_bits);
}

/* Moves the entries that set no new filter bit from `batch` to the pending ones. Each of the others
 * is not a duplicate, and shares its window with no earlier entry. */
static void defer_recurring_hashes(shard_filler *filler, insertion_batch *batch,
                                   const lane_array *new_bits) {
    uint16_t indices[BLOCK_ENTRIES + SIMD_LIST_SLACK];
    size_t deferred_count = list_zeros(new_bits, batch->count, indices), count = batch->count;
    pending_entry *pending = filler->pending + filler->pending_count;
    for (size_t i = deferred_count; i-- > 0;) {
        size_t index = indices[i];
        pending[i] = (pending_entry){batch->hashes.values[index], batch->entries.values[index],
                                     batch->class_indices.values[index]};
        batch->hashes.values[index] = batch->hashes.values[--count];
        batch->entries.values[index] = batch->entries.values[count];
    }
    filler->pending_count += deferred_count;
    batch->count = count;
}

/* Stores for each entry how many slots of its bucket were used before it took one. */
ALWAYS_INLINE void take_slots(uint8_t *bucket_sizes, const table_bucket *table,
                              const uint32_t *buckets, size_t count, uint32_t *slots) {
    size_t indices[HOISTED_LOADS];
    for (size_t i = 0; i < count; i++)
        indices[i] = ((const volatile uint32_t *)buckets)[i];
    for (size_t i = 0; i < count; i++) {
        ((volatile uint32_t *)slots)[i] = bucket_sizes[indices[i]]++;
        __builtin_prefetch(&table[indices[i]], 1);
    }
}

/* Gives each entry a bucket and a slot in it. */
static void reserve_slots(shard_filler *filler, const insertion_batch *batch,
                          lane_array *restrict buckets, lane_array *restrict slots) {
    const match_plan *plan = &filler->matcher->plan;
    const table_bucket *table = filler->matcher->buckets;
    uint8_t *bucket_sizes = filler->bucket_sizes;
    size_t count = batch->count, vector_count = div_round_up(count, LANE_COUNT);
    uint32_t bucket_count = (uint32_t)get_bucket_count(plan);
    for (size_t i = 0; i < vector_count; i++)
        buckets->vectors[i] = multiply_lanes_high(batch->hashes.vectors[i], bucket_count);
    FOR_HOISTED_GROUPS(
        i, size, count,
        take_slots(bucket_sizes, table, buckets->values + i, size, slots->values + i));

    /* A few entries found their home bucket full, and have raised its size too far. */
    static_assert(BUCKET_SLOTS + BLOCK_ENTRIES <= UINT8_MAX);
    lane_array fits;
    for (size_t i = 0; i < vector_count; i++)
        fits.vectors[i] = (simd_lanes)(slots->vectors[i] / BUCKET_SLOTS == 0);
    uint16_t indices[BLOCK_ENTRIES + SIMD_LIST_SLACK];
    for (size_t i = 0, overflow_count = list_zeros(&fits, count, indices); i < overflow_count;
         i++) {
        size_t bucket = buckets->values[indices[i]];
        bucket_sizes[bucket] = BUCKET_SLOTS;
        do
            bucket = get_next_bucket(plan, bucket);
        while (bucket_sizes[bucket] >= BUCKET_SLOTS);
        buckets->values[indices[i]] = (uint32_t)bucket;
        slots->values[indices[i]] = bucket_sizes[bucket]++;
    }
    filler->state.used_slots += count;
}

ALWAYS_INLINE void write_slots(uint32_t *shard_words, const uint32_t *offsets, const uint32_t *tags,
                               const uint32_t *values, size_t count) {
    uint32_t *targets[HOISTED_LOADS];
    for (size_t i = 0; i < count; i++)
        targets[i] = shard_words + ((const volatile uint32_t *)offsets)[i];
    for (size_t i = 0; i < count; i++) {
        targets[i][0] = tags[i];
        targets[i][BUCKET_SLOTS] = values[i];
    }
}

static void add_to_table(shard_filler *filler, const insertion_batch *batch) {
    lane_array buckets, slots, offsets, tags;
    reserve_slots(filler, batch, &buckets, &slots);
    uint32_t first_bucket = filler->first_bucket;
    for (size_t i = 0; i < div_round_up(batch->count, LANE_COUNT); i++) {
        offsets.vectors[i] =
            (buckets.vectors[i] - first_bucket) * 2 * BUCKET_SLOTS + slots.vectors[i];
        tags.vectors[i] = MAKE_TAG(batch->hashes.vectors[i], filler->kind);
    }
    uint32_t *shard_words = (uint32_t *)(filler->matcher->buckets + first_bucket);
    FOR_HOISTED_GROUPS(i, size, batch->count,
                       write_slots(shard_words, offsets.values + i, tags.values + i,
                                   batch->entries.values + i, size));
}

static void insert_block(shard_filler *filler, const hashed_entry *block, size_t count,
                         size_t first_entry) {
    const match_plan *plan = &filler->matcher->plan;
    insertion_batch batch;
    lane_array new_bits;
    unpack_block(block, count, first_entry, &batch);
    add_to_filters(filler, &batch, &new_bits);
    /* Only insert_entry checks an entry's size and the shard's capacity. */
    if (plan->all_in_trie || plan->max_length > MAX_TABLE_ENTRY_SIZE ||
        filler->state.used_slots + count >= filler->slot_capacity)
        new_bits = (lane_array){};
    defer_recurring_hashes(filler, &batch, &new_bits);
    add_to_table(filler, &batch);
    if (filler->pending_count >= MAX_PENDING)
        insert_pending(filler);
}

ALWAYS_INLINE void prefetch_block(const partitioned_chunk *chunk, size_t block) {
    for (size_t i = 0; i < BLOCK_ENTRIES; i += CACHE_LINE / sizeof(hashed_entry))
        __builtin_prefetch(&chunk->entries[block * BLOCK_ENTRIES + i]);
}

void KERNEL(riddle_fill_shard)(index_builder *builder, size_t shard) {
    shard_filler filler;
    filler.matcher = builder->matcher;
    filler.kind = builder->key_kind == LOCATION_BY_WINDOW ? SLOT_BY_WINDOW : SLOT_BY_WHOLE;
    filler.bucket_sizes = builder->bucket_sizes;
    filler.state = builder->shards[shard];
    filler.slot_capacity = (size_t)builder->matcher->plan.buckets_in_shard * BUCKET_SLOTS;
    filler.first_bucket = (uint32_t)shard * builder->matcher->plan.buckets_in_shard;
    filler.pending_count = 0;
    for (size_t i = 0; i < MAX_CLASSES; i++) {
        window_filter filter = builder->matcher->plan.classes[i].filter;
        filler.first_words[i] = (uint32_t)filter.first_word;
        filler.filter_scales[i] =
            (uint32_t)(MAX_FILTER_EXPONENT - filter.exponent) << 16 | filter.mantissa;
    }
    for (size_t index = 0; index < builder->chunk_count; index++) {
        const partitioned_chunk *chunk = get_partitioned_chunk(builder, index);
        size_t first_entry = builder->first_entry + index * builder->chunk_entries;
        size_t end = chunk->shard_ends[shard], block = shard;
        for (; block != end / BLOCK_ENTRIES; block = chunk->next_blocks[block]) {
            prefetch_block(chunk, chunk->next_blocks[block]);
            insert_block(&filler, chunk->entries + block * BLOCK_ENTRIES, BLOCK_ENTRIES,
                         first_entry);
        }
        if (index + 1 < builder->chunk_count)
            prefetch_block(get_partitioned_chunk(builder, index + 1), shard);
        insert_block(&filler, chunk->entries + block * BLOCK_ENTRIES, end % BLOCK_ENTRIES,
                     first_entry);
    }
    insert_pending(&filler);
    builder->shards[shard] = filler.state;
}
