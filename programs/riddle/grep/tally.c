#include "grep/tally.h"

#include "common/output.h"

void init_tally(entry_tally *tally, const list_set *set) {
    if (!riddle_region_new(&tally->region, set->info.entry_count * sizeof(uint64_t)))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    tally->counts = tally->region.data;
}

void destroy_tally(entry_tally *tally) {
    riddle_region_free(&tally->region);
}

static void flush_slot(const entry_tally *tally, tally_cache *cache, size_t slot) {
    if (cache->slots[slot].count)
        atomic_fetch_add_explicit(&tally->counts[cache->slots[slot].entry_id],
                                  cache->slots[slot].count, memory_order_relaxed);
    cache->slots[slot].count = 0;
}

void count_matches(const entry_tally *tally, tally_cache *cache, const riddle_batch *batch) {
    for (size_t i = 0; i < batch->match_count; i++) {
        size_t entry_id = batch->matches[i].entry, slot = entry_id % COUNT_OF(cache->slots);
        if (cache->slots[slot].entry_id != entry_id) {
            flush_slot(tally, cache, slot);
            cache->slots[slot].entry_id = entry_id;
            __builtin_prefetch((const void *)&tally->counts[entry_id], 1);
        }
        cache->slots[slot].count++;
    }
}

void flush_tally_cache(const entry_tally *tally, tally_cache *cache) {
    for (size_t slot = 0; slot < COUNT_OF(cache->slots); slot++)
        flush_slot(tally, cache, slot);
}

static void append_row(buffer *row, const grep_options *options, const riddle_set_entry *entry,
                       uint64_t count) {
    if (options->tally_format == TALLY_JSON || options->mode == MODE_TALLY) {
        append_tally_row(row, entry, count, options->tally_format == TALLY_JSON);
        return;
    }
    buffer_append(row, entry->entry.text.data, entry->entry.text.size);
    buffer_append_byte(row, '\n');
}

bool print_tally(const entry_tally *tally, const list_set *set, const grep_options *options) {
    buffer row = {};
    bool has_rows = false;
    for (size_t entry_id = 0; entry_id < set->info.entry_count; entry_id++) {
        uint64_t count = atomic_load_explicit(&tally->counts[entry_id], memory_order_relaxed);
        if ((count == 0) != (options->mode == MODE_MISSING))
            continue;
        riddle_set_entry entry;
        get_set_entry(set, entry_id, &entry);
        if (entry.entry.text.size ? entry.entry.is_repeat
                                  : entry_id != set->info.first_empty_entry_id)
            continue;
        has_rows = true;
        if (options->tally_format == TALLY_QUIET)
            break;
        append_row(&row, options, &entry, count);
        output_buffer(&row);
    }
    buffer_free(&row);
    return has_rows;
}
