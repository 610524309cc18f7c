#include "list/index/key_table.h"

enum { ROWS_PER_BATCH = 256 };

static size_t compute_bucket_count(const partition *part) {
    return get_row_count(part) / KEYS_PER_BUCKET + 1;
}

/* Returns `row` if it was inserted, or else the first row with an equal key. Without
 * `compares_keys`, an equal tag counts as an equal key. */
ALWAYS_INLINE size_t insert_row(key_table_view table, size_t row, uint64_t hash,
                                bool compares_keys) {
    uint8_t tag = get_key_tag(hash);
    for (key_bucket *bucket = get_home_bucket(table, hash);;
         bucket = bucket + 1 < table.buckets + table.bucket_count ? bucket + 1 : table.buckets) {
        for (unsigned slots = find_tagged_slots(bucket, tag); slots; slots &= slots - 1) {
            size_t stored_row = bucket->rows[count_trailing_zeros(slots)];
            if (!compares_keys ||
                are_keys_equal(get_row_key(table, row), get_row_key(table, stored_row)))
                return stored_row;
        }
        unsigned empty_slots = find_tagged_slots(bucket, 0);
        if (__builtin_expect(empty_slots != 0, 1)) {
            bucket->tags[count_trailing_zeros(empty_slots)] = tag;
            bucket->rows[count_trailing_zeros(empty_slots)] = (uint32_t)row;
            return row;
        }
        set_overflow_bit(bucket, hash);
    }
}

/* Comparing a key with a stored one takes two dependent cache misses. So a row that meets its tag
 * is deferred to the end of the batch, where those overlap. A later duplicate of that row meets the
 * same tag, and so stays behind it. */
static bool insert_batch(key_table_view table, const riddle_hash_key *hash_key, entry_store *store,
                         riddle_entry_type type, size_t first_row, size_t row_count) {
    uint64_t hashes[ROWS_PER_BATCH];
    for (size_t i = 0; i < row_count; i++) {
        riddle_bytes key = get_row_key(table, first_row + i);
        __builtin_prefetch((const uint8_t *)key.data + PREFETCH_DISTANCE);
        hashes[i] = compute_fast_hash(hash_key, key);
        __builtin_prefetch(get_home_bucket(table, hashes[i]), 1);
    }
    struct {
        size_t row, stored_row;
    } deferred[ROWS_PER_BATCH];
    size_t deferred_count = 0;
    for (size_t row = first_row; row < first_row + row_count; row++) {
        size_t stored_row = insert_row(table, row, hashes[row - first_row], false);
        if (stored_row != row) {
            deferred[deferred_count].row = row;
            deferred[deferred_count++].stored_row = stored_row;
        }
    }
    for (size_t i = 0; i < deferred_count; i++)
        prefetch_key_bytes(get_row_key(table, deferred[i].stored_row));
    for (size_t i = 0; i < deferred_count; i++) {
        size_t row = deferred[i].row;
        size_t original_row = insert_row(table, row, hashes[row - first_row], true);
        if (original_row != row && !riddle_store_record_duplicate(store, type, row, original_row))
            return false;
    }
    return true;
}

riddle_status riddle_key_table_build(list_index *index, entry_store *store, riddle_entry_type type,
                                     const riddle_entries *folded) {
    const partition *part = &store->partitions[type];
    list_section *section = &index->sections[type][INDEX_KEY_TABLE];
    free_section(section);
    if (!extend_section(section, compute_bucket_count(part) * sizeof(key_bucket)))
        return RIDDLE_ERROR_MEMORY;
    key_table_view table = view_key_table(index, store, type);
    if (folded) {
        table.keys = folded->bytes.data;
        table.spans = folded->spans.data;
    }
    for (size_t row = 0, row_count = get_row_count(part); row < row_count; row += ROWS_PER_BATCH)
        if (!insert_batch(table, &index->hash_key, store, type, row,
                          min_size(ROWS_PER_BATCH, row_count - row)))
            return RIDDLE_ERROR_MEMORY;
    return RIDDLE_OK;
}

bool riddle_key_table_has_valid_size(const list_index *index, const entry_store *store,
                                     riddle_entry_type type) {
    const partition *part = &store->partitions[type];
    size_t size = index->sections[type][INDEX_KEY_TABLE].size;
    return size == 0 ||
           (part->entry_count && size == compute_bucket_count(part) * sizeof(key_bucket));
}

bool riddle_key_table_is_valid(const list_index *index, const entry_store *store,
                               riddle_entry_type type) {
    const list_section *table = &index->sections[type][INDEX_KEY_TABLE];
    const key_bucket *buckets = table->data;
    uint32_t max_row = 0;
    for (size_t i = 0; i < SECTION_COUNT(table, key_bucket); i++)
        for (size_t slot = 0; slot < KEY_SLOT_COUNT; slot++)
            max_row = buckets[i].rows[slot] > max_row ? buckets[i].rows[slot] : max_row;
    return table->size == 0 || max_row < get_row_count(&store->partitions[type]);
}
