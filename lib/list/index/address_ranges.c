/* Builds the segments by a sweep over the ranges in ascending order. */
#include "list/index/address_ranges.h"

#include <stdlib.h>

#include "list/index/overlap_tree.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS, RADIX_PASS_COUNT = 3, PREFETCH_ROWS = 32 };

typedef struct {
    const partition *part;
    riddle_entry_type type;
    list_section *sections;
    uint32_t *heap; /* the rows of the ranges that have started, the narrowest on top */
    size_t heap_size;
} range_sweep;

static address_range get_range(const range_sweep *sweep, uint32_t row) {
    return read_range(UNCHECKED, sweep->part, sweep->type, row);
}

/* A sort item has the top 32 bits of a range's first address, and below them its row. */
static int compare_items(const void *left, const void *right, void *sweep) {
    uint32_t a_row = (uint32_t)*(const uint64_t *)left, b_row = (uint32_t)*(const uint64_t *)right;
    address_range a = get_range(sweep, a_row), b = get_range(sweep, b_row);
    if (a.first != b.first)
        return a.first < b.first ? -1 : 1;
    if (a.last != b.last)
        return a.last < b.last ? -1 : 1;
    return a_row < b_row ? -1 : 1;
}

/* `buffer` has 2 * `count` items. The result is its second half. */
static uint64_t *sort_items(range_sweep *sweep, uint64_t *buffer, size_t count) {
    uint64_t *from = buffer, *to = buffer + count;
    size_t positions[RADIX_PASS_COUNT][RADIX] = {}, shift = 8 * get_type_size(sweep->type) - 32;
    for (size_t row = 0; row < count; row++) {
        from[row] = (uint64_t)(get_range(sweep, (uint32_t)row).first >> shift) << 32 | row;
        for (size_t pass = 0; pass < RADIX_PASS_COUNT; pass++)
            positions[pass][from[row] >> (32 + RADIX_BITS * pass) & (RADIX - 1)]++;
    }
    for (size_t pass = 0; pass < RADIX_PASS_COUNT; pass++) {
        for (size_t digit = 0, total = 0; digit < RADIX; digit++) {
            total += positions[pass][digit];
            positions[pass][digit] = total - positions[pass][digit];
        }
        for (size_t i = 0; i < count; i++)
            to[positions[pass][from[i] >> (32 + RADIX_BITS * pass) & (RADIX - 1)]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && from[end] >> 32 == from[start] >> 32)
            end++;
        if (end - start > 1)
            qsort_r(from + start, end - start, sizeof *from, compare_items, sweep);
    }
    return from;
}

static bool is_narrower(const range_sweep *sweep, uint32_t a_row, uint32_t b_row) {
    address_range a = get_range(sweep, a_row), b = get_range(sweep, b_row);
    return a.last - a.first != b.last - b.first ? a.last - a.first < b.last - b.first
                                                : a_row < b_row;
}

static void push_range(range_sweep *sweep, uint32_t row) {
    size_t i = sweep->heap_size++;
    for (; i && is_narrower(sweep, row, sweep->heap[(i - 1) / 2]); i = (i - 1) / 2)
        sweep->heap[i] = sweep->heap[(i - 1) / 2];
    sweep->heap[i] = row;
}

static void pop_narrowest_range(range_sweep *sweep) {
    uint32_t moved_row = sweep->heap[--sweep->heap_size];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < sweep->heap_size; i = child) {
        child += child + 1 < sweep->heap_size &&
                 is_narrower(sweep, sweep->heap[child + 1], sweep->heap[child]);
        if (!is_narrower(sweep, sweep->heap[child], moved_row))
            break;
        sweep->heap[i] = sweep->heap[child];
    }
    sweep->heap[i] = moved_row;
}

/* The capacity is reserved: a range starts at most one segment, and its end at most one more. */
static void start_segment(const range_sweep *sweep, riddle_u128 start) {
    list_section *starts = &sweep->sections[INDEX_SEGMENT_STARTS];
    list_section *owners = &sweep->sections[INDEX_SEGMENT_OWNERS];
    uint32_t *next_owner = SECTION_ITEMS(owners, uint32_t) + SECTION_COUNT(owners, uint32_t);
    if (owners->size && next_owner[-1] == sweep->heap[0])
        return;
    *next_owner = sweep->heap[0];
    owners->size += sizeof *next_owner;
    memcpy(SECTION_ITEMS(starts, uint8_t) + starts->size, &start, sizeof start);
    starts->size += get_type_size(sweep->type);
}

/* Pops the ranges that end before `*limit`, or all of them if `limit` is nullptr. */
static void close_ranges_before(range_sweep *sweep, const riddle_u128 *limit) {
    while (sweep->heap_size) {
        riddle_u128 last = get_range(sweep, sweep->heap[0]).last;
        if (limit && last >= *limit)
            return;
        do
            pop_narrowest_range(sweep);
        while (sweep->heap_size && get_range(sweep, sweep->heap[0]).last <= last);
        if (sweep->heap_size && (!limit || last + 1 < *limit))
            start_segment(sweep, last + 1);
    }
}

/* A single address is always the narrowest range at its position, so the tree need not have it. */
static bool add_overlapping_range(const range_sweep *sweep, uint32_t row) {
    address_range range = get_range(sweep, row);
    return range.first == range.last ||
           append_to_section(&sweep->sections[INDEX_OVERLAP_TREE], &(overlap_node){row, row},
                             sizeof(overlap_node));
}

static bool sweep_ranges(range_sweep *sweep, entry_store *store, const uint64_t *sorted,
                         size_t count) {
    const uint8_t *records = sweep->part->sections[PARTITION_KEYS].data;
    size_t record_size = get_range_record_size(sweep->part, sweep->type);
    address_range previous = {.first = 1};
    uint32_t previous_row = 0;
    bool previous_overlapped = false;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(records +
                           (uint32_t)sorted[min_size(i + PREFETCH_ROWS, count - 1)] * record_size);
        uint32_t row = (uint32_t)sorted[i];
        address_range range = get_range(sweep, row);
        if (i && range.first == previous.first && range.last == previous.last) {
            if (!riddle_store_record_duplicate(store, sweep->type, row, previous_row))
                return false;
            continue;
        }
        close_ranges_before(sweep, &range.first);
        /* The first range of a group of overlapping ones is known as such only from the second. */
        bool overlaps = sweep->heap_size != 0;
        if (overlaps && (!(previous_overlapped || add_overlapping_range(sweep, previous_row)) ||
                         !add_overlapping_range(sweep, row)))
            return false;
        push_range(sweep, row);
        /* Of ranges with equal starts the narrowest is sorted first, so it keeps the segment. */
        start_segment(sweep, range.first);
        previous = range;
        previous_row = row;
        previous_overlapped = overlaps;
    }
    close_ranges_before(sweep, nullptr);
    return true;
}

riddle_status riddle_ranges_build(list_index *index, entry_store *store, riddle_entry_type type) {
    range_sweep sweep = {
        .part = &store->partitions[type], .type = type, .sections = index->sections[type]};
    size_t count = sweep.part->entry_count;
    list_section *starts = &sweep.sections[INDEX_SEGMENT_STARTS];
    list_section *owners = &sweep.sections[INDEX_SEGMENT_OWNERS];
    list_section *tree = &sweep.sections[INDEX_OVERLAP_TREE];
    free_section(starts);
    free_section(owners);
    free_section(tree);
    riddle_region buffer = {};
    bool is_built = extend_section(starts, 2 * count * get_type_size(type) + IPV6_SIZE) &&
                    extend_section(owners, 2 * count * sizeof(uint32_t)) &&
                    riddle_region_new(&buffer, 2 * count * sizeof(uint64_t));
    starts->size = owners->size = 0;
    if (is_built) {
        sweep.heap = buffer.data;
        is_built = sweep_ranges(&sweep, store, sort_items(&sweep, buffer.data, count), count);
    }
    riddle_region_free(&buffer);
    if (is_built)
        riddle_overlap_tree_finish(tree, sweep.part, type);
    return is_built ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

bool riddle_ranges_have_valid_sizes(const list_index *index, const entry_store *store,
                                    riddle_entry_type type) {
    const list_section *sections = index->sections[type];
    size_t segment_count = SECTION_COUNT(&sections[INDEX_SEGMENT_OWNERS], uint32_t);
    return sections[INDEX_SEGMENT_OWNERS].size % sizeof(uint32_t) == 0 &&
           sections[INDEX_SEGMENT_STARTS].size == segment_count * get_type_size(type) &&
           sections[INDEX_OVERLAP_TREE].size % sizeof(overlap_node) == 0 &&
           (get_type_count(store, type) || segment_count == 0);
}

static bool is_strictly_ascending(const list_section *section) {
    const uint32_t *values = section->data;
    unsigned violations = 0;
    for (size_t i = 1; i < SECTION_COUNT(section, uint32_t); i++)
        violations |= values[i] <= values[i - 1];
    return !violations;
}

bool riddle_ranges_are_valid(const list_index *index, const entry_store *store,
                             riddle_entry_type type) {
    const list_section *sections = index->sections[type];
    /* Building the IPv4 prefilter takes linear time only if the segments are in order. */
    return (type != RIDDLE_IPV4 || is_strictly_ascending(&sections[INDEX_SEGMENT_STARTS])) &&
           are_all_below(&sections[INDEX_SEGMENT_OWNERS], get_type_count(store, type)) &&
           are_all_below(&sections[INDEX_OVERLAP_TREE], get_type_count(store, type));
}
