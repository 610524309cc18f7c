#include "match/qgram_prefilter.h"

/* The table of a longer list would not fit in the L2 cache. */
enum { MAX_ENTRIES = 1 << 14 };

/* Returns a width at which few text positions have any entry's q-gram. Text has about half the
 * entropy that its alphabet allows. */
static size_t get_min_width(const riddle_entries *entries) {
    size_t half_bits = min_size(get_bits_per_symbol(&entries->alphabet) + 1, 6);
    return max_size(2 * (floor_log2(entries->count) + 4) / half_bits, 3);
}

/* Returns the geometry for entries of at least `size` bytes and q-grams of at least `min_width`.
 */
static qgram_prefilter compute_geometry(size_t size, size_t min_width) {
    if (min_width > 8 || size <= min_width)
        return (qgram_prefilter){};
    size_t step = (size_t)1 << floor_log2(min_size(size + 1 - min_width, 8));
    size_t width = min_size(size + 1 - step, 8);
    return (qgram_prefilter){.step = step, .width = width, .mask = low_bit_mask(8 * width)};
}

/* Returns the bits that lie before an entry's start in its q-gram that ends `back` bytes before
 * its end. */
static uint64_t get_wildcard_bits(const qgram_prefilter *filter, size_t size, size_t back) {
    return low_bit_mask(8 * saturating_sub(filter->width + back, size)) & filter->mask;
}

static size_t count_qgrams(const qgram_prefilter *filter, const riddle_entries *entries,
                           size_t min_length) {
    size_t count = 0;
    for (size_t index = 0; index < entries->count; index++) {
        size_t size = get_entry_view(entries, index).size;
        for (size_t back = 0; back < filter->step && size >= min_length; back++)
            count += (size_t)1 << popcount(get_wildcard_bits(filter, size, back));
    }
    return count;
}

/* A few short entries need not halve the step: they may lack a q-gram's first two bytes, of
 * which only the low two and four bits are then hashed. That is too unselective for a list that
 * needs wide q-grams. */
static qgram_prefilter choose_geometry(const riddle_entries *entries, size_t min_length,
                                       size_t min_width) {
    enum { MAX_QGRAMS_PER_OFFSET = 8 };
    qgram_prefilter plain = compute_geometry(min_length, min_width);
    qgram_prefilter longer = compute_geometry(min_length + 2, max_size(min_width, 4));
    longer.mask &= ~UINT64_C(0xf0fc);
    bool is_profitable = min_width <= 5 && longer.step > plain.step &&
                         count_qgrams(&longer, entries, min_length) <=
                             MAX_QGRAMS_PER_OFFSET * longer.step * entries->count;
    return is_profitable ? longer : plain;
}

static void add_entry(const qgram_prefilter *filter, entry_view entry) {
    uint8_t *table = filter->table.data;
    for (size_t back = 0; back < filter->step; back++) {
        uint64_t wildcards = get_wildcard_bits(filter, entry.size, back), value = 0;
        uint64_t known = load_u64(entry.end - back - 8) >> (64 - 8 * filter->width) & ~wildcards;
        do {
            table[QGRAM_SLOT(filter, (uint32_t)(known | value), (uint32_t)(known >> 32))] |=
                (uint8_t)(1U << back);
        } while ((value = next_subset(value, wildcards)));
    }
}

riddle_status riddle_build_qgram_prefilter(qgram_prefilter *filter, const match_plan *plan,
                                           const riddle_entries *entries) {
    size_t min_length = plan->main_min_length;
    if (entries->count > MAX_ENTRIES)
        return RIDDLE_OK;
    *filter = choose_geometry(entries, min_length, get_min_width(entries));
    if (!filter->step)
        return RIDDLE_OK;
    unsigned bits = (unsigned)min_size(max_size(floor_log2(entries->count) + 7, 12), 18);
    filter->shift = 32 - bits;
    if (!riddle_region_new(&filter->table, (size_t)1 << bits))
        return RIDDLE_ERROR_MEMORY;
    for (size_t index = 0; index < entries->count; index++)
        if (get_entry_view(entries, index).size >= min_length)
            add_entry(filter, get_entry_view(entries, index));
    return RIDDLE_OK;
}
