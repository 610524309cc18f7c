#include "list/partition.h"

/* This runs for each added entry. GCC would copy whole sections through the stack, which stalls. */
void riddle_partition_refresh(partition *part) {
    const riddle_entries *strings = part->strings;
    part->sections[PARTITION_KEYS].data = strings->bytes.data;
    part->sections[PARTITION_KEYS].size = strings->used;
    part->sections[PARTITION_SPANS].data = strings->spans.data;
    part->sections[PARTITION_SPANS].size = strings->count * sizeof(uint64_t);
}

riddle_status riddle_partition_append(partition *part, riddle_entry_type type, riddle_bytes key,
                                      bool is_for_matcher) {
    if (get_type_size(type))
        return append_to_section(&part->sections[PARTITION_KEYS], key.data, key.size)
                   ? RIDDLE_OK
                   : RIDDLE_ERROR_MEMORY;
    if (!part->strings && !(part->strings = riddle_entries_new()))
        return RIDDLE_ERROR_MEMORY;
    part->strings->skips_alphabet = !is_for_matcher;
    riddle_status status = riddle_entries_add(part->strings, key);
    riddle_partition_refresh(part);
    return status;
}

void riddle_partition_pack_ranges(partition *part, riddle_entry_type type) {
    size_t size = get_type_size(type);
    for (size_t row = 0; row < part->entry_count; row++)
        if (riddle_count_host_bits(read_range(UNCHECKED, part, type, row)) < 0)
            return;
    list_section *records = &part->sections[PARTITION_KEYS];
    for (size_t row = 0; row < part->entry_count; row++) {
        address_range range = read_range(UNCHECKED, part, type, row);
        uint8_t *packed = SECTION_ITEMS(records, uint8_t) + row * (size + 1);
        memcpy(packed, &range.first, size);
        packed[size] = (uint8_t)riddle_count_host_bits(range);
    }
    records->size = part->entry_count * (size + 1);
}

bool riddle_partition_has_valid_sizes(const partition *part, riddle_entry_type type) {
    size_t row_count = get_row_count(part), key_size = get_type_size(type);
    size_t keys_size = part->sections[PARTITION_KEYS].size;
    size_t variants_size = part->sections[PARTITION_VARIANT_IDS].size;
    if (part->entry_count > RIDDLE_MAX_ENTRIES || row_count > RIDDLE_MAX_ENTRIES ||
        variants_size % sizeof(uint32_t) ||
        (variants_size && ((type != RIDDLE_TEXT && type != RIDDLE_DNA) || part->entry_count == 0)))
        return false;
    if (is_address_type(type))
        return keys_size == 2 * key_size * row_count || keys_size == (key_size + 1) * row_count;
    if (key_size)
        return keys_size == key_size * row_count;
    return row_count == 0 || (keys_size >= ENTRIES_FRONT_PADDING &&
                              part->sections[PARTITION_SPANS].size == row_count * sizeof(uint64_t));
}

/* The strings must be contiguous, or else a small file could expand to a huge list. */
bool riddle_partition_has_valid_spans(const partition *part, riddle_entry_type type) {
    size_t row_count = get_row_count(part);
    if (get_type_size(type) || row_count == 0)
        return true;
    const uint64_t *spans = part->sections[PARTITION_SPANS].data;
    uint64_t end = ENTRIES_FRONT_PADDING, gaps = 0;
    for (size_t row = 0; row < row_count; row++) {
        gaps |= (spans[row] >> ENTRY_SIZE_BITS) ^ end;
        end += spans[row] & RIDDLE_MAX_ENTRY_SIZE;
    }
    return gaps == 0 && end == part->sections[PARTITION_KEYS].size;
}

void riddle_partition_destroy(partition *part) {
    for (size_t i = 0; i < PARTITION_SECTION_COUNT; i++)
        free_section(&part->sections[i]);
    riddle_entries_free(part->strings);
    *part = (partition){};
}
