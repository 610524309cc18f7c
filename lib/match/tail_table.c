#include "match/tail_table.h"

/* Returns 0 if `entry` has no mark in its last MAX_WINDOW bytes. */
static size_t get_tail_size(entry_view entry, uint8_t separator) {
    for (size_t size = 1; size < min_size(entry.size, MAX_WINDOW); size++)
        if (*(entry.end - size - 1) == separator && *(entry.end - size) & LETTER_BIT)
            return size;
    return 0;
}

/* Adds a tail with every value of the bytes that follow it, if it has fewer than four. */
static void add_tail(tail_table *table, const uint8_t *tail, size_t size) {
    uint32_t bytes = 0;
    memcpy(&bytes, tail, min_size(size, sizeof bytes));
    uint32_t indices = get_pair_indices(bytes);
    uint32_t wildcards = get_pair_indices((uint32_t)~low_bit_mask(8 * min_size(size, 4)));
    uint16_t flag = (uint16_t)(1U << (min_size(size, LONG_TAIL_SIZE) - 1));
    for (size_t pair = 0; pair < 2; pair++, indices >>= 16, wildcards >>= 16) {
        if ((uint16_t)wildcards == BYTE_PAIR_COUNT - 1 && table->sizes[pair][0] & flag)
            continue; /* only this loop sets `flag` in that half, and it sets all */
        uint64_t value = 0;
        do
            table->sizes[pair][(uint16_t)(indices | value)] |= flag;
        while ((value = next_subset(value, (uint16_t)wildcards)));
    }
    table->max_tail_size = (uint32_t)max_size(table->max_tail_size, size);
}

/* Returns a key for the bytes of `entry` from its last separator on. Each is XORed with the
 * separator, and the last is the lowest. Without a separator among the last eight bytes, the key
 * has no zero byte. */
static uint64_t get_suffix_key(entry_view entry, uint8_t separator) {
    constexpr uint64_t ONES = 0x0101010101010101;
    uint64_t foreign = UINT64_MAX << 4 * min_size(entry.size, 8) << 4 * min_size(entry.size, 8);
    uint64_t differences =
        (__builtin_bswap64(load_u64(entry.end - 8)) ^ separator * ONES) | foreign;
    uint64_t zeros = (differences - ONES) & ~differences & 0x80 * ONES;
    return differences & (zeros ^ (zeros - 1));
}

/* Returns false if some entry has no tail, or too many have a long or an uncommon one. */
static bool add_tails(tail_table *table, const riddle_entries *entries, bool has_outliers) {
    /* Few suffixes are distinct, so this cache spares most entries the search for their tail. */
    enum { CACHE_BITS = 10 };
    uint64_t added_keys[1 << CACHE_BITS] = {};
    uint8_t separator = (uint8_t)table->separator;
    size_t long_count = 0, uncached_count = 0;
    for (size_t index = 0, count = entries->count; index < count; index++) {
        entry_view entry = get_entry_view(entries, index);
        __builtin_prefetch(entry.end + PREFETCH_DISTANCE);
        uint64_t key = get_suffix_key(entry, separator);
        uint64_t *added = &added_keys[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
        if ((key && *added == key) || entry.size == 0)
            continue;
        if (++uncached_count > 4096 + index / 8)
            return false;
        size_t size = get_tail_size(entry, separator);
        if (size == 0) {
            if (!has_outliers || memchr(entry.end - entry.size, separator, entry.size))
                return false;
            table->omits_outliers = true;
            continue;
        }
        if ((long_count += size >= LONG_TAIL_SIZE) > 16 + index / 64)
            return false;
        add_tail(table, entry.end - size, size);
        if (size < 8 && !memchr(entry.end - size, separator, size))
            *added = key;
    }
    return true;
}

void riddle_build_tail_table(tail_table *table, const prefilter prefilters[PREFILTER_COUNT],
                             const riddle_entries *entries) {
    bool has_outliers = prefilters[PREFILTER_MAIN].min_length;
    const prefilter *filter = &prefilters[has_outliers ? PREFILTER_MAIN : PREFILTER_ALL];
    for (size_t i = 0; i < filter->anchor_count; i++) {
        const anchor *candidate = &filter->anchors[i];
        if (candidate->byte == NO_BYTE || candidate->occurrences == 0 ||
            (unsigned)(candidate->byte | 0x20) - 'a' < 26)
            continue;
        table->separator = (uint16_t)candidate->byte;
        if (add_tails(table, entries, has_outliers))
            return;
        *table = (tail_table){};
    }
}
