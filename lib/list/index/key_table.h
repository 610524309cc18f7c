/* The immutable hash table that finds a text, domain or digest, in 7.1 bytes an entry. A bucket:
 *
 *     | 12 tags | 32 overflow bits | 12 rows |
 *
 * Slots fill from the left. A key that skips a full bucket sets one of its overflow bits, so a miss
 * seldom reads the next bucket. */
#ifndef RIDDLE_LIST_INDEX_KEY_TABLE_H
#define RIDDLE_LIST_INDEX_KEY_TABLE_H

#include "hash/fast_hash.h"
#include "list/index/index.h"

enum { KEY_TABLE_VERSION = 2, KEY_SLOT_COUNT = 12, KEYS_PER_BUCKET = 9 };

typedef struct {
    uint8_t tags[KEY_SLOT_COUNT]; /* 0 in an empty slot */
    uint32_t overflow_bits;
    uint32_t rows[KEY_SLOT_COUNT];
} key_bucket;

static_assert(sizeof(key_bucket) == CACHE_LINE, "a look-up reads one cache line");

/* A key table and the keys of its rows, in a form that a loop can keep in registers. */
typedef struct {
    key_bucket *buckets;
    size_t bucket_count;
    size_t key_size; /* 0 if it varies, and `spans` locates the keys */
    const uint8_t *keys;
    const uint64_t *spans;
} key_table_view;

ALWAYS_INLINE key_table_view view_key_table(const list_index *index, const entry_store *store,
                                            riddle_entry_type type) {
    const list_section *table = &index->sections[type][INDEX_KEY_TABLE];
    const list_section *sections = store->partitions[type].sections;
    return (key_table_view){table->data, SECTION_COUNT(table, key_bucket), get_type_size(type),
                            sections[PARTITION_KEYS].data, sections[PARTITION_SPANS].data};
}

ALWAYS_INLINE riddle_bytes get_row_key(key_table_view table, size_t row) {
    if (table.key_size)
        return (riddle_bytes){table.keys + row * table.key_size, table.key_size};
    return (riddle_bytes){table.keys + (table.spans[row] >> ENTRY_SIZE_BITS),
                          table.spans[row] & RIDDLE_MAX_ENTRY_SIZE};
}

ALWAYS_INLINE key_bucket *get_home_bucket(key_table_view table, uint64_t hash) {
    return table.buckets + reduce_hash32(hash, table.bucket_count);
}

ALWAYS_INLINE uint8_t get_key_tag(uint64_t hash) {
    return (uint8_t)((uint8_t)hash + !(uint8_t)hash);
}

ALWAYS_INLINE void set_overflow_bit(key_bucket *bucket, uint64_t hash) {
    bucket->overflow_bits |= UINT32_C(1) << (hash >> 8 & 31);
}

ALWAYS_INLINE bool has_overflow_bit(const key_bucket *bucket, uint64_t hash) {
    return bucket->overflow_bits >> (hash >> 8 & 31) & 1;
}

/* Returns a mask with bit i set if slot i has `tag`. */
ALWAYS_INLINE unsigned find_tagged_slots(const key_bucket *bucket, uint8_t tag) {
    u8x16 tags;
    memcpy(&tags, bucket, sizeof tags);
    u8x16 equal = (u8x16)(tags == tag);
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)equal) & ((1U << KEY_SLOT_COUNT) - 1);
#else
    uint64_t halves[2];
    memcpy(halves, &equal, sizeof halves);
    /* The multiplication gathers each byte's top bit in the product's top byte. */
    const uint64_t gather = UINT64_C(0x0002040810204081);
    return (unsigned)((halves[0] & UINT64_C(0x8080808080808080)) * gather >> 56 |
                      (halves[1] & 0x80808080) * gather >> 56 << 8);
#endif
}

ALWAYS_INLINE bool are_keys_equal(riddle_bytes a, riddle_bytes b) {
    if (a.size != b.size)
        return false;
    const uint8_t *first = a.data, *second = b.data;
    if (a.size >= 4 && a.size < 8)
        return memcmp(first, second, 4) == 0 &&
               memcmp(first + a.size - 4, second + a.size - 4, 4) == 0;
    return bytes_equal(first, second, a.size);
}

ALWAYS_INLINE void prefetch_key_bytes(riddle_bytes key) {
    __builtin_prefetch(key.data);
    __builtin_prefetch((const uint8_t *)key.data + key.size - 1);
}

/* Inserts the partition's rows, or the rows of `folded` if that is not nullptr. */
riddle_status riddle_key_table_build(list_index *index, entry_store *store, riddle_entry_type type,
                                     const riddle_entries *folded);

bool riddle_key_table_has_valid_size(const list_index *index, const entry_store *store,
                                     riddle_entry_type type);
bool riddle_key_table_is_valid(const list_index *index, const entry_store *store,
                               riddle_entry_type type);

#endif
