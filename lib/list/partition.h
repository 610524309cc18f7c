/* A partition holds the keys of one entry type, each in a row. After the entries' rows may come
 * variants, each of which belongs to an entry: the other forms of a text, or the further parts of a
 * long DNA sequence. A partition of RIDDLE_TEXT also serves as a pool of strings. */
#ifndef RIDDLE_LIST_PARTITION_H
#define RIDDLE_LIST_PARTITION_H

#include "list/key.h"
#include "list/section.h"
#include "match/entries.h"

/* These values are stored in compiled files. */
typedef enum {
    PARTITION_KEYS,        /* fixed-size records, or ENTRIES_FRONT_PADDING and then the strings */
    PARTITION_SPANS,       /* for each string, its offset and then ENTRY_SIZE_BITS of size */
    PARTITION_ENTRY_IDS,   /* ascending; empty if the list has one type, and rows equal entry IDs */
    PARTITION_VARIANT_IDS, /* the entry ID of each variant */
    PARTITION_SECTION_COUNT,
} partition_section;

typedef struct {
    size_t entry_count;
    list_section sections[PARTITION_SECTION_COUNT];
    riddle_entries *strings; /* owns the keys and spans of strings that were added in memory */
} partition;

static inline size_t get_row_count(const partition *part) {
    return part->entry_count + SECTION_COUNT(&part->sections[PARTITION_VARIANT_IDS], uint32_t);
}

/* Borrows the strings of a partition. The view has no alphabet. */
static inline riddle_entries view_as_entries(const partition *part) {
    return (riddle_entries){.bytes.data = part->sections[PARTITION_KEYS].data,
                            .spans.data = part->sections[PARTITION_SPANS].data,
                            .used = part->sections[PARTITION_KEYS].size,
                            .count = get_row_count(part)};
}

/* The key in `row`, for any `type` but an address. */
ALWAYS_INLINE riddle_bytes read_key_bytes(section_reader *reader, const partition *part,
                                          riddle_entry_type type, size_t row) {
    size_t size = get_type_size(type), offset = row * size;
    if (size == 0) {
        uint64_t word = READ_ITEM(reader, &part->sections[PARTITION_SPANS], uint64_t, row);
        offset = word >> ENTRY_SIZE_BITS;
        size = word & RIDDLE_MAX_ENTRY_SIZE;
    }
    const void *bytes = read_section(reader, &part->sections[PARTITION_KEYS], offset, size);
    return (riddle_bytes){bytes, reader->unverified_image && reader->failed ? 0 : size};
}

ALWAYS_INLINE riddle_u128 load_address(const uint8_t *bytes, size_t size) {
    if (size == IPV4_SIZE)
        return riddle_read_word(bytes, IPV4_SIZE);
    return (riddle_u128)load_u64(bytes + 8) << 64 | load_u64(bytes);
}

/* An address record is the first address and the last. If all ranges of a saved partition are
 * CIDRs, one byte that counts the host bits replaces the last address. */
ALWAYS_INLINE size_t get_range_record_size(const partition *part, riddle_entry_type type) {
    size_t size = get_type_size(type);
    return part->sections[PARTITION_KEYS].size == 2 * size * part->entry_count ? 2 * size
                                                                               : size + 1;
}

ALWAYS_INLINE address_range read_range(section_reader *reader, const partition *part,
                                       riddle_entry_type type, size_t row) {
    size_t size = get_type_size(type), record_size = get_range_record_size(part, type);
    const uint8_t *record =
        read_section(reader, &part->sections[PARTITION_KEYS], row * record_size, record_size);
    riddle_u128 first = load_address(record, size);
    riddle_u128 last = record_size == size + 1 ? first | host_mask(min_size(record[size], 8 * size))
                                               : load_address(record + size, size);
    return (address_range){first, last, size};
}

/* Appends a row, but does not count it. Strings for a matcher need their alphabet recorded. */
riddle_status riddle_partition_append(partition *part, riddle_entry_type type, riddle_bytes key,
                                      bool is_for_matcher);

/* Points the sections at `part->strings` again, after those changed. */
void riddle_partition_refresh(partition *part);

/* Rewrites address records in the short form, if all are CIDRs. */
void riddle_partition_pack_ranges(partition *part, riddle_entry_type type);

/* For a partition in a file. The first takes constant time; the second reads every row. */
bool riddle_partition_has_valid_sizes(const partition *part, riddle_entry_type type);
bool riddle_partition_has_valid_spans(const partition *part, riddle_entry_type type);

void riddle_partition_destroy(partition *part);

#endif
