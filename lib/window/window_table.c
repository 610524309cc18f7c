#include "window/window_table.h"

/* At 16 bits a seed, 0.5% of absent seeds pass. A small list gets a sparser filter, which still
 * fits in the L1 cache. */
enum { SEEDS_PER_FILTER_WORD = 4, MIN_FILTER_WORD_COUNT = 2048 };

riddle_status riddle_window_table_allocate(window_table *table) {
    size_t symbol_count = get_entry_start(table, table->entry_count);
    table->stride = table->width - table->seed_width + 1;
    table->filter_word_count =
        max_size(symbol_count / SEEDS_PER_FILTER_WORD, MIN_FILTER_WORD_COUNT);
    table->slot_count = symbol_count + symbol_count / 2 + 1;
    table->position_mask = (uint32_t)low_bit_mask(floor_log2(symbol_count + 1) + 1);
    return riddle_region_new(&table->seed_filter, table->filter_word_count * sizeof(uint64_t)) &&
                   riddle_region_new(&table->slots, table->slot_count * sizeof(uint32_t))
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

void riddle_window_table_destroy(window_table *table) {
    array_free(&table->entry_starts);
    riddle_region_free(&table->seed_filter);
    riddle_region_free(&table->slots);
    riddle_region_free(&table->links);
}

bool riddle_link_windows(window_table *table, size_t position, size_t next_position) {
    if (!riddle_region_reserve(&table->links,
                               get_entry_start(table, table->entry_count) * sizeof(uint32_t)))
        return false;
    ((uint32_t *)table->links.data)[position] = (uint32_t)(next_position + 1);
    return true;
}

bool riddle_reset_window_matches(window_matches *found, const window_table *table) {
    found->matches.size = 0;
    return array_reserve(&found->last_matches, table->entry_count * sizeof(uint32_t));
}

static uint32_t find_entry(const window_table *table, size_t position) {
    size_t entry = 0;
    for (size_t count = table->entry_count; count > 1; count -= count / 2)
        entry += get_entry_start(table, entry + count / 2) <= position ? count / 2 : 0;
    return (uint32_t)entry;
}

static bool extend_or_add_match(window_matches *found, uint32_t entry, size_t start, size_t end) {
    uint32_t *last_index = &ARRAY_ITEMS(&found->last_matches, uint32_t)[entry];
    size_t match_count = ARRAY_COUNT(&found->matches, riddle_match);
    if (*last_index < match_count) {
        riddle_match *last = &ARRAY_ITEMS(&found->matches, riddle_match)[*last_index];
        if (last->entry == entry && start < last->offset + last->size &&
            end - last->offset <= UINT32_MAX) {
            last->size = (uint32_t)(end - last->offset);
            return true;
        }
    }
    *last_index = (uint32_t)match_count;
    return ARRAY_PUSH(&found->matches, riddle_match,
                      {start, (uint32_t)min_size(end - start, UINT32_MAX), entry});
}

bool riddle_record_window(window_matches *found, const window_table *table, size_t position,
                          size_t start, size_t end, bool first_only) {
    const uint32_t *links = first_only ? nullptr : table->links.data;
    for (; position != NO_POSITION; position = links ? (size_t)links[position] - 1 : NO_POSITION)
        if (!extend_or_add_match(found, find_entry(table, position), start, end))
            return false;
    return true;
}

void riddle_window_matches_destroy(window_matches *found) {
    array_free(&found->matches);
    array_free(&found->last_matches);
}
