#include "list/probe_batch.h"

#include "hash/keyed.h"
#include "list/index/address_ranges.h"
#include "list/index/key_table.h"

static riddle_bytes fold_text(probe_batch *batch, riddle_array *buffer, riddle_bytes text) {
    uint8_t *folded = array_reserve(buffer, text.size);
    if (!folded)
        batch->status = RIDDLE_ERROR_MEMORY;
    else if (text.size)
        return (riddle_bytes){folded, riddle_fold(batch->list->index.case_folder, folded, text.data,
                                                  text.size, nullptr)};
    return text;
}

ALWAYS_INLINE riddle_bytes fold_if_text(probe_batch *batch, const key_probe *probe,
                                        riddle_array *buffer, riddle_bytes bytes) {
    return probe->type == RIDDLE_TEXT && batch->list->index.case_folder
               ? fold_text(batch, buffer, bytes)
               : bytes;
}

ALWAYS_INLINE riddle_bytes get_folded_query(probe_batch *batch, const key_probe *probe) {
    return fold_if_text(batch, probe, &batch->folded_query, probe->key);
}

static void resolve_in_filter(probe_batch *batch, section_reader *reader) {
    const list_filter *filter = &batch->list->filter;
    uint64_t hashes[MAX_PROBES];
    bool is_member[MAX_PROBES];
    for (size_t i = 0; i < batch->probe_count; i++)
        hashes[i] = get_filter_hash(hash_batched_bytes(&batch->list->index.hash_key,
                                                       get_folded_query(batch, &batch->probes[i])),
                                    batch->probes[i].type);
    /* The kernel reads the blocks directly, so load and check them first. */
    const bloom_stage *stage = filter->bloom->stages;
    for (size_t i = 0; i < batch->probe_count && reader->unverified_image; i++)
        for (uint64_t block = 0, hash = hashes[i]; block < stage->geometry.blocks_per_key;
             block++, hash = next_block_hash(hash))
            read_section(reader, &filter->blocks,
                         (size_t)(get_bloom_block(stage, hash) - stage->blocks) * CACHE_LINE,
                         CACHE_LINE);
    DISPATCH_KERNEL(filter->bloom->kernel, riddle_bloom_has_many)
    (filter->bloom, &(bloom_keys){BLOOM_KEYS_HASHED, hashes, batch->probe_count}, is_member);
    for (size_t i = 0; i < batch->probe_count; i++) {
        uint32_t *result = &batch->results[batch->probes[i].query_index];
        *result = is_member[i] ? 0 : *result;
    }
}

ALWAYS_INLINE uint32_t find_in_key_table(probe_batch *batch, section_reader *reader,
                                         const key_probe *probe) {
    const list_section *table = &batch->list->index.sections[probe->type][INDEX_KEY_TABLE];
    const partition *part = &batch->list->store.partitions[probe->type];
    riddle_bytes query = get_folded_query(batch, probe);
    uint64_t hash = compute_fast_hash(&batch->list->index.hash_key, query);
    size_t count = SECTION_COUNT(table, key_bucket), i = reduce_hash32(hash, count);
    for (size_t remaining = count; remaining; remaining--, i = i + 1 < count ? i + 1 : 0) {
        const key_bucket *bucket = &READ_ITEM(reader, table, key_bucket, i);
        for (unsigned slots = find_tagged_slots(bucket, get_key_tag(hash)); slots;
             slots &= slots - 1) {
            uint32_t row = bucket->rows[count_trailing_zeros(slots)];
            if (are_keys_equal(query, fold_if_text(batch, probe, &batch->folded_entry,
                                                   read_key_bytes(reader, part, probe->type, row))))
                return row;
        }
        if (!has_overflow_bit(bucket, hash))
            break;
    }
    return RIDDLE_NOT_LISTED;
}

ALWAYS_INLINE uint32_t find_address(const riddle_list *list, section_reader *reader,
                                    riddle_entry_type type, const key_probe *probe) {
    return find_narrowest_range(reader, &list->index, &list->store, type,
                                load_address(probe->key.data, get_type_size(type)));
}

ALWAYS_INLINE void resolve_probe(probe_batch *batch, section_reader *reader,
                                 const key_probe *probe) {
    const riddle_list *list = batch->list;
    if (riddle_is_listed(batch->results[probe->query_index]))
        return;
    uint32_t row = probe->type == RIDDLE_IPV4   ? find_address(list, reader, RIDDLE_IPV4, probe)
                   : probe->type == RIDDLE_IPV6 ? find_address(list, reader, RIDDLE_IPV6, probe)
                                                : find_in_key_table(batch, reader, probe);
    if (row != RIDDLE_NOT_LISTED)
        batch->results[probe->query_index] = read_entry_id(reader, &list->store, probe->type, row);
}

/* The stages are compiled twice. `is_uniform` is a constant, and is set if all probes are for
 * `table` and no case is folded. */
typedef struct {
    probe_batch *batch;
    const riddle_list *list;
    bool is_uniform;
    key_table_view table;
} probe_pipeline;

ALWAYS_INLINE bool is_address_probe(probe_pipeline pipeline, const key_probe *probe) {
    return !pipeline.is_uniform && is_address_type(probe->type);
}

ALWAYS_INLINE key_table_view get_key_table(probe_pipeline pipeline, const key_probe *probe) {
    return pipeline.is_uniform
               ? pipeline.table
               : view_key_table(&pipeline.list->index, &pipeline.list->store, probe->type);
}

ALWAYS_INLINE uint32_t get_ipv4_address(const key_probe *probe) {
    return (uint32_t)load_address(probe->key.data, IPV4_SIZE);
}

/* Each stage prefetches what the next one reads. Those that read a key table do not branch on its
 * contents, which are unpredictable, and return false if the key is not listed. */

ALWAYS_INLINE uint64_t hash_probe(probe_pipeline pipeline, const key_probe *probe) {
    const list_index *index = &pipeline.list->index;
    if (is_address_probe(pipeline, probe)) {
        if (probe->type == RIDDLE_IPV4 && index->ipv4_prefilter.networks)
            __builtin_prefetch(get_network_word(&index->ipv4_prefilter, get_ipv4_address(probe)));
        return 0;
    }
    uint64_t hash = compute_fast_hash(
        &index->hash_key,
        pipeline.is_uniform ? probe->key : get_folded_query(pipeline.batch, probe));
    __builtin_prefetch(get_home_bucket(get_key_table(pipeline, probe), hash));
    return hash;
}

ALWAYS_INLINE bool test_home_bucket(probe_pipeline pipeline, const key_probe *probe,
                                    uint64_t hash) {
    if (is_address_probe(pipeline, probe))
        return probe->type == RIDDLE_IPV6 ||
               !is_ipv4_rejected(&pipeline.list->index.ipv4_prefilter, get_ipv4_address(probe));
    const key_bucket *bucket = get_home_bucket(get_key_table(pipeline, probe), hash);
    bool overflows = has_overflow_bit(bucket, hash);
    __builtin_prefetch(bucket + overflows);
    return (find_tagged_slots(bucket, get_key_tag(hash)) != 0) | overflows;
}

/* Sets `*row` to that of the first slot with the key's tag, in the home bucket or else the next.
 * Without such a slot, it is some other valid row. */
ALWAYS_INLINE bool find_likely_row(key_table_view table, uint64_t hash, uint32_t *row) {
    const key_bucket *bucket = get_home_bucket(table, hash);
    /* If the last bucket lacks the tag, it has the overflow bit, and the result is true. */
    bucket += !find_tagged_slots(bucket, get_key_tag(hash)) &
              (bucket + 1 < table.buckets + table.bucket_count);
    unsigned slots = find_tagged_slots(bucket, get_key_tag(hash));
    *row = bucket->rows[count_trailing_zeros(slots | 1U << (KEY_SLOT_COUNT - 1))];
    __builtin_prefetch(table.key_size ? (const void *)(table.keys + *row * table.key_size)
                                      : table.spans + *row);
    bool overflows = has_overflow_bit(bucket, hash);
    __builtin_prefetch(bucket + overflows);
    return (slots != 0) | overflows;
}

[[gnu::noinline]] static void resolve_verified_probe(probe_batch *batch, const key_probe *probe) {
    resolve_probe(batch, UNCHECKED, probe);
}

ALWAYS_INLINE void confirm_probe(probe_pipeline pipeline, const key_probe *probe,
                                 uint32_t likely_row) {
    uint32_t *result = &pipeline.batch->results[probe->query_index];
    if (riddle_is_listed(*result))
        return;
    /* Keys that are equal are also equal when folded. */
    if (!is_address_probe(pipeline, probe) &&
        are_keys_equal(probe->key, get_row_key(get_key_table(pipeline, probe), likely_row)))
        *result = read_entry_id(UNCHECKED, &pipeline.list->store, probe->type, likely_row);
    else
        resolve_verified_probe(pipeline.batch, probe);
}

ALWAYS_INLINE void run_pipeline(probe_pipeline pipeline) {
    const key_probe *probes = pipeline.batch->probes;
    size_t probe_count = pipeline.batch->probe_count, passed_count = 0, candidate_count = 0;
    uint64_t hashes[MAX_PROBES];
    uint32_t indices[MAX_PROBES], likely_rows[MAX_PROBES];
    for (size_t i = 0; i < probe_count; i++)
        hashes[i] = hash_probe(pipeline, &probes[i]);
    for (size_t i = 0; i < probe_count; i++) {
        bool passes = test_home_bucket(pipeline, &probes[i], hashes[i]);
        indices[passed_count] = (uint32_t)i;
        passed_count += passes;
    }
    for (size_t passed = 0; passed < passed_count; passed++) {
        uint32_t i = indices[passed], row = 0;
        bool passes = is_address_probe(pipeline, &probes[i]) ||
                      find_likely_row(get_key_table(pipeline, &probes[i]), hashes[i], &row);
        indices[candidate_count] = i;
        likely_rows[candidate_count] = row;
        candidate_count += passes;
    }
    for (size_t i = 0; i < candidate_count; i++)
        if (!is_address_probe(pipeline, &probes[indices[i]]))
            prefetch_key_bytes(
                get_row_key(get_key_table(pipeline, &probes[indices[i]]), likely_rows[i]));
    for (size_t i = 0; i < candidate_count; i++)
        confirm_probe(pipeline, &probes[indices[i]], likely_rows[i]);
}

static void resolve_verified(probe_batch *batch) {
    const riddle_list *list = batch->list;
    if (batch->probe_count == 0)
        return;
    riddle_entry_type type = batch->probes->type;
    if (get_type_count(&list->store, type) == list->store.entry_count && !is_address_type(type) &&
        !(type == RIDDLE_TEXT && list->index.case_folder))
        run_pipeline(
            (probe_pipeline){batch, list, true, view_key_table(&list->index, &list->store, type)});
    else
        run_pipeline((probe_pipeline){batch, list, false, {}});
}

static void resolve_unverified(probe_batch *batch, section_reader *reader) {
    for (key_probe *probe = batch->probes; probe < batch->probes + batch->probe_count; probe++) {
        resolve_probe(batch, reader, probe);
        uint32_t result = batch->results[probe->query_index];
        reader->failed |= riddle_is_listed(result) && result >= batch->list->store.entry_count;
    }
}

void riddle_resolve_probes(probe_batch *batch) {
    section_reader reader = make_reader(batch->list);
    if (is_filter(batch->list))
        resolve_in_filter(batch, &reader);
    else if (reader.unverified_image)
        resolve_unverified(batch, &reader);
    else
        resolve_verified(batch);
    if (batch->status == RIDDLE_OK)
        batch->status = get_reader_status(batch->list, &reader);
}
