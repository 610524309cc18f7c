#include <assert.h>

#include "match/trie.h"

typedef struct {
    const suffix_trie *trie;
    const riddle_entries *entries;
    trie_cursor *cursor;
    const uint8_t *text;
    size_t end;
} trie_query;

static size_t get_ring_size(const suffix_trie *trie) {
    return trie->node_count ? round_up_to_power_of_two(trie->max_length + 1) : 0;
}

/* Two for each node (its handle and its whole string), up to a limit. */
static size_t get_occurrence_count(const suffix_trie *trie) {
    return trie->max_length > MAX_UNCACHED_COMPARISON
               ? round_up_to_power_of_two(min_size(2 * trie->node_count, 1 << 16))
               : 0;
}

/* Also the exclusive upper bound on the periods that are detected. */
static size_t get_result_count(const suffix_trie *trie) {
    return min_size(get_ring_size(trie), 1 << 12);
}

static size_t get_cache_size(const suffix_trie *trie) {
    return get_occurrence_count(trie) * sizeof(trie_occurrence) +
           get_result_count(trie) * (sizeof(trie_result) + sizeof(size_t));
}

size_t riddle_trie_cursor_size(const suffix_trie *trie) {
    return get_ring_size(trie) * sizeof(uint64_t) + get_cache_size(trie);
}

void riddle_trie_cursor_lay_out(trie_cursor *cursor, const suffix_trie *trie, void *arrays) {
    *cursor = (trie_cursor){.prefixes = arrays,
                            .ring_mask = get_ring_size(trie) - 1,
                            .occurrence_mask = get_occurrence_count(trie) - 1,
                            .result_mask = get_result_count(trie) - 1};
    cursor->occurrences = memset(cursor->prefixes + get_ring_size(trie), 0, get_cache_size(trie));
    cursor->results = (trie_result *)(cursor->occurrences + get_occurrence_count(trie));
    cursor->ends_by_hash = (size_t *)(cursor->results + get_result_count(trie));
}

void riddle_trie_restart(trie_cursor *cursor) {
    cursor->text_number++;
    cursor->hashed_to = cursor->last_end = cursor->period = cursor->periodic_length = 0;
    cursor->prefixes[0] = 0;
}

/* Extends the ring of prefix hashes to search->end. No byte is hashed twice, nor more than
 * `max_depth` bytes back. */
static void hash_text(const trie_query *query, size_t max_depth) {
    trie_cursor *cursor = query->cursor;
    uint64_t *prefixes = cursor->prefixes;
    size_t position = cursor->hashed_to, mask = cursor->ring_mask;
    if (position < query->end - max_depth) {
        position = query->end - max_depth;
        prefixes[position & mask] = 0;
    }
    uint64_t hash = prefixes[position & mask];
    for (; position < query->end; position++)
        prefixes[(position + 1) & mask] = hash =
            riddle_rolling_append(&query->trie->key, hash, query->text[position]);
    cursor->hashed_to = query->end;
}

static uint64_t hash_suffix(const trie_query *query, size_t size) {
    const trie_cursor *cursor = query->cursor;
    return riddle_rolling_substring(cursor->prefixes[(query->end - size) & cursor->ring_mask],
                                    cursor->prefixes[query->end & cursor->ring_mask],
                                    query->trie->powers[size]);
}

static uint32_t find_handle(const trie_query *query, size_t handle) {
    const suffix_trie *trie = query->trie;
    uint64_t hash = hash_suffix(query, handle);
    for (size_t slot = get_trie_slot(trie, hash, handle);; slot = (slot + 1) & trie->slot_mask) {
        uint32_t node = trie->slots[slot];
        if (!node || (trie->nodes[node].handle_hash == hash && trie->nodes[node].handle == handle))
            return node;
    }
}

/* Returns whether the text ends with the last `size` bytes of the node's string, by comparing
 * bytes. */
static bool ends_with(const trie_query *query, uint32_t node, size_t size) {
    const trie_node *found = &query->trie->nodes[node];
    const uint8_t *end = get_entry_view(query->entries, found->entry).end;
    if (size <= MAX_UNCACHED_COMPARISON)
        return memcmp(query->text + query->end - size, end - size, size) == 0;

    const trie_cursor *cursor = query->cursor;
    trie_occurrence *occurrence =
        &cursor->occurrences[(2 * node + (size == found->depth)) & cursor->occurrence_mask];
    bool is_same = occurrence->text_number == cursor->text_number && occurrence->node == node &&
                   occurrence->size == size;
    size_t step = is_same ? query->end - occurrence->end : 0;
    /* Two occurrences `step` apart prove that the string has that period, so a third needs only
     * its new bytes compared. */
    size_t unknown = step && step == occurrence->period ? min_size(step, size) : size;
    if (memcmp(query->text + query->end - unknown, end - unknown, unknown) != 0)
        return false;
    *occurrence = (trie_occurrence){cursor->text_number, query->end, step, node, (uint32_t)size};
    return true;
}

/* The fallback for a rolling hash collision, whose probability is the entry's size / 2^61. */
static uint32_t compare_every_entry(const trie_query *query) {
    const trie_node *nodes = query->trie->nodes;
    uint32_t max_length = 0;
    for (uint32_t node = 1; node < query->trie->node_count; node++)
        if (nodes[node].is_entry && nodes[node].depth > nodes[max_length].depth &&
            nodes[node].depth <= query->end && ends_with(query, node, nodes[node].depth))
            max_length = node;
    return max_length;
}

static uint32_t search_depth(const trie_query *query) {
    const trie_node *nodes = query->trie->nodes;
    size_t max_depth = min_size(query->end, query->trie->max_length);
    hash_text(query, max_depth);
    uint32_t deepest = 0;
    for (size_t low = 0, high = max_depth; low < high;) {
        size_t handle = get_trie_handle(low, high);
        uint32_t node = find_handle(query, handle);
        if (node) {
            deepest = node;
            low = nodes[node].depth;
        } else {
            high = handle - 1;
        }
    }
    if (!deepest)
        return 0;
    const trie_node *node = &nodes[deepest];
    bool whole = node->is_entry && node->depth <= max_depth &&
                 hash_suffix(query, node->depth) == node->whole_hash;
    if (!ends_with(query, deepest, whole ? node->depth : node->handle))
        return compare_every_entry(query);
    return whole ? deepest : node->shorter;
}

/* Returns whether all the text that this search can examine equals the text one period earlier. */
static bool continues_period(const trie_query *query) {
    trie_cursor *cursor = query->cursor;
    size_t step = query->end - cursor->last_end;
    const uint8_t *new_bytes = query->text + cursor->last_end,
                  *earlier = new_bytes - cursor->period;
    bool repeats = cursor->period && *new_bytes == *earlier &&
                   (step == 1 || memcmp(new_bytes, earlier, step) == 0);
    cursor->periodic_length = repeats ? cursor->periodic_length + step : 0;
    cursor->last_end = query->end;
    return cursor->periodic_length >= query->trie->max_length;
}

/* After a period fails, tries the distance to the last search whose text had the same suffix. */
static void estimate_period(const trie_query *query) {
    trie_cursor *cursor = query->cursor;
    size_t size = min_size(min_size(query->end, query->trie->max_length), 64);
    size_t *same_suffix = &cursor->ends_by_hash[hash_suffix(query, size) & cursor->result_mask];
    size_t distance = saturating_sub(query->end, *same_suffix);
    if (cursor->periodic_length == 0)
        cursor->period = distance <= cursor->result_mask ? distance : 0;
    *same_suffix = query->end;
}

uint32_t riddle_trie_search(const suffix_trie *trie, const riddle_entries *entries,
                            trie_cursor *cursor, const uint8_t *text, size_t end) {
    assert(end > cursor->last_end);
    trie_query query = {trie, entries, cursor, text, end};
    trie_result result = cursor->results[(end - cursor->period) & cursor->result_mask];
    if (!continues_period(&query) || result.end != end - cursor->period ||
        result.text_number != cursor->text_number) {
        result.node = search_depth(&query);
        estimate_period(&query);
    }
    cursor->results[end & cursor->result_mask] =
        (trie_result){cursor->text_number, end, result.node};
    return result.node;
}
