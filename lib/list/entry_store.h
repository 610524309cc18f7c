/* The entry store: a partition for each entry type, and the mapping between rows and entry IDs. */
#ifndef RIDDLE_LIST_ENTRY_STORE_H
#define RIDDLE_LIST_ENTRY_STORE_H

#include "list/partition.h"

/* These values are stored in compiled files. */
enum { HAS_TOP_LEVEL_DOMAIN = 1, MAY_HAVE_EMPTY_TEXT = 2, HAS_LABELS = 4, HAS_SCOPED_DOMAIN = 8 };

/* A zero-initialized store is empty. */
typedef struct {
    partition partitions[RIDDLE_ENTRY_TYPES];
    size_t entry_count;
    uint32_t flags;

    /* While entries are added */
    size_t used_type_count;
    partition pending_variants; /* become rows of their partition when the store is sealed */

    /* Set while indexes are built, and empty if there is no duplicate */
    riddle_array original_ids;       /* by entry ID: 0, or 1 + the ID of the first equal entry */
    riddle_array duplicate_variants; /* by variant: a bool */
} entry_store;

static inline size_t get_type_count(const entry_store *store, riddle_entry_type type) {
    return store->partitions[type].entry_count;
}

/* The type whose entries may have variants. A list of DNA has no text. */
static inline riddle_entry_type get_variant_type(const entry_store *store) {
    return get_type_count(store, RIDDLE_DNA) ? RIDDLE_DNA : RIDDLE_TEXT;
}

static inline bool has_variants(const entry_store *store) {
    return store->partitions[RIDDLE_TEXT].sections[PARTITION_VARIANT_IDS].size != 0;
}

/* The first entry that equals `entry_id`, which is itself unless it is a known duplicate. */
static inline uint32_t get_original_id(const entry_store *store, uint32_t entry_id) {
    uint32_t original =
        store->original_ids.size ? ARRAY_ITEMS(&store->original_ids, uint32_t)[entry_id] : 0;
    return original ? original - 1 : entry_id;
}

ALWAYS_INLINE uint32_t read_entry_id(section_reader *reader, const entry_store *store,
                                     riddle_entry_type type, size_t row) {
    const partition *part = &store->partitions[type];
    if (__builtin_expect(row >= part->entry_count, 0))
        return get_original_id(store, READ_ITEM(reader, &part->sections[PARTITION_VARIANT_IDS],
                                                uint32_t, row - part->entry_count));
    const list_section *ids = &part->sections[PARTITION_ENTRY_IDS];
    return ids->size ? READ_ITEM(reader, ids, uint32_t, row) : (uint32_t)row;
}

typedef struct {
    list_key key;
    size_t row;
} stored_entry;

/* The key's bytes are in the store or in `buffer`. Sets `reader->failed` for an invalid entry. */
stored_entry riddle_store_read_entry(section_reader *reader, const entry_store *store,
                                     size_t entry_id, uint8_t buffer[DOMAIN_BUFFER_SIZE]);

/* Updates the counts and flags for an entry whose key is kept elsewhere, in a Bloom filter. */
void riddle_store_count_key(entry_store *store, const list_key *key);

/* After RIDDLE_ERROR_MEMORY from these four, the store can only be destroyed. */
riddle_status riddle_store_add_key(entry_store *store, const list_key *key);
riddle_status riddle_store_add_lines(entry_store *store, riddle_bytes text,
                                     riddle_line_style style);
riddle_status riddle_store_add_split_lines(entry_store *store, const entry_lines *lines);
riddle_status riddle_store_add_variant(entry_store *store, uint32_t entry_id, riddle_bytes variant);

/* riddle_entries_map_file for the text entries. */
const uint8_t *riddle_store_map_file(entry_store *store, int fd, const struct stat *opened_status);

/* Ends the adding of entries. */
riddle_status riddle_store_seal(entry_store *store);

/* Records that `row` equals the earlier `original_row`. Returns false without memory. */
bool riddle_store_record_duplicate(entry_store *store, riddle_entry_type type, size_t row,
                                   size_t original_row);

/* Removes the duplicates and the bytes between strings. `new_ids` gives each entry that is kept its
 * new ID, and is nullptr if no entry is a duplicate. */
riddle_status riddle_store_compact(entry_store *store, const uint32_t *new_ids);

/* For a store in a file. The first takes constant time; the second reads every row. */
bool riddle_store_has_valid_sizes(const entry_store *store);
bool riddle_store_is_valid(const entry_store *store);

void riddle_store_destroy(entry_store *store);

#endif
