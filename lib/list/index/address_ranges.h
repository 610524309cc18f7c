/* The index that finds the narrowest range that contains an address.
 *
 * The ranges are cut into sorted, disjoint segments, each owned by the narrowest range there. Only
 * a segment's start is stored: it ends where its owner ends or the next segment starts. The wider
 * ranges that contain an address are in overlap_tree.h. */
#ifndef RIDDLE_LIST_INDEX_ADDRESS_RANGES_H
#define RIDDLE_LIST_INDEX_ADDRESS_RANGES_H

#include "list/index/index.h"

enum { ADDRESS_RANGES_VERSION = 2 };

/* Returns the range's row, or RIDDLE_NOT_LISTED. */
ALWAYS_INLINE uint32_t find_narrowest_range(section_reader *reader, const list_index *index,
                                            const entry_store *store, riddle_entry_type type,
                                            riddle_u128 address) {
    const list_section *starts = &index->sections[type][INDEX_SEGMENT_STARTS];
    const list_section *owners = &index->sections[type][INDEX_SEGMENT_OWNERS];
    const ipv4_prefilter *prefilter = &index->ipv4_prefilter;
    size_t size = get_type_size(type), low = 0, high = SECTION_COUNT(owners, uint32_t);
    if (type == RIDDLE_IPV4 && prefilter->directory) {
        const uint32_t *bounds = &prefilter->directory[(uint32_t)address >> prefilter->shift];
        low = bounds[0];
        high = bounds[1];
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool starts_before =
            load_address(read_section(reader, starts, middle * size, size), size) <= address;
        low = starts_before ? middle + 1 : low;
        high = starts_before ? high : middle;
    }
    if (low == 0)
        return RIDDLE_NOT_LISTED;
    uint32_t row = READ_ITEM(reader, owners, uint32_t, low - 1);
    return address <= read_range(reader, &store->partitions[type], type, row).last
               ? row
               : RIDDLE_NOT_LISTED;
}

riddle_status riddle_ranges_build(list_index *index, entry_store *store, riddle_entry_type type);

bool riddle_ranges_have_valid_sizes(const list_index *index, const entry_store *store,
                                    riddle_entry_type type);
bool riddle_ranges_are_valid(const list_index *index, const entry_store *store,
                             riddle_entry_type type);

#endif
