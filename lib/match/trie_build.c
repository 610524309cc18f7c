#include <stdlib.h>

#include "match/matcher.h"
#include "match/trie.h"

static size_t get_common_suffix_size(entry_view a, entry_view b) {
    size_t limit = min_size(a.size, b.size), size = 0;
    while (size + 8 <= limit && load_u64(a.end - size - 8) == load_u64(b.end - size - 8))
        size += 8;
    while (size < limit && *(a.end - size - 1) == *(b.end - size - 1))
        size++;
    return size;
}

/* Orders entries by their reversed bytes, and equal entries by index. */
static int compare_backwards(const void *first, const void *second, void *entries) {
    uint32_t first_index = *(const uint32_t *)first, second_index = *(const uint32_t *)second;
    entry_view a = get_entry_view(entries, first_index), b = get_entry_view(entries, second_index);
    size_t common = get_common_suffix_size(a, b);
    if (common < a.size && common < b.size)
        return *(a.end - common - 1) - *(b.end - common - 1);
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return first_index < second_index ? -1 : 1;
}

static uint32_t add_node(suffix_trie *trie, uint32_t *parents, uint32_t parent, size_t depth,
                         uint32_t entry) {
    uint32_t node = (uint32_t)trie->node_count++;
    trie->nodes[node] = (trie_node){.depth = (uint32_t)depth, .entry = entry};
    parents[node] = parent;
    return node;
}

/* In sorted order, each entry branches off the path to its predecessor. */
static void insert_sorted(suffix_trie *trie, const riddle_entries *entries, const uint32_t *sorted,
                          size_t count, uint32_t *parents, uint8_t *duplicates) {
    trie_node *nodes = trie->nodes;
    uint32_t last = add_node(trie, parents, 0, 0, 0);
    for (size_t i = 0; i < count; i++) {
        entry_view entry = get_entry_view(entries, sorted[i]);
        size_t common =
            i ? get_common_suffix_size(entry, get_entry_view(entries, sorted[i - 1])) : 0;
        if (common == entry.size) {
            if (duplicates)
                duplicates[sorted[i]] = LOCATION_DUPLICATE;
            continue;
        }
        uint32_t branch = last, below = 0;
        for (; nodes[branch].depth > common; branch = parents[branch])
            below = branch;
        if (nodes[branch].depth < common)
            branch = parents[below] = add_node(trie, parents, branch, common, sorted[i]);
        last = add_node(trie, parents, branch, entry.size, sorted[i]);
        nodes[last].is_entry = true;
    }
}

/* Requires the ancestors to be linked. `ranks` holds each node's distance to the root along
 * `shorter`. */
static void link_node(suffix_trie *trie, const uint32_t *parents, uint32_t *ranks, uint32_t index) {
    trie_node *nodes = trie->nodes;
    uint32_t parent = parents[index];
    uint32_t shorter = nodes[parent].is_entry ? parent : nodes[parent].shorter;
    uint32_t once = nodes[shorter].skip, twice = nodes[once].skip;
    nodes[index].shorter = shorter;
    /* Myers's skew-binary jump pointers: two consecutive jumps of equal length merge into one. */
    nodes[index].skip =
        ranks[shorter] - ranks[once] == ranks[once] - ranks[twice] ? twice : shorter;
    ranks[index] = ranks[shorter] + 1;
}

static void index_node(suffix_trie *trie, const riddle_entries *entries, size_t above,
                       uint32_t index) {
    trie_node *node = &trie->nodes[index];
    const uint8_t *end = get_entry_view(entries, node->entry).end;
    size_t handle = get_trie_handle(above, node->depth);
    node->handle = (uint32_t)handle;
    node->handle_hash = riddle_rolling_hash(&trie->key, (riddle_bytes){end - handle, handle});
    uint64_t rest =
        riddle_rolling_hash(&trie->key, (riddle_bytes){end - node->depth, node->depth - handle});
    node->whole_hash =
        riddle_rolling_reduce((riddle_u128)rest * trie->powers[handle] + node->handle_hash);

    size_t slot = get_trie_slot(trie, node->handle_hash, handle);
    while (trie->slots[slot])
        slot = (slot + 1) & trie->slot_mask;
    trie->slots[slot] = index;
}

/* `path` must have capacity for every node. */
static void index_nodes(suffix_trie *trie, const riddle_entries *entries, const uint32_t *parents,
                        uint32_t *ranks, uint32_t *path) {
    trie->powers[0] = 1;
    for (size_t size = 1; size <= trie->max_length; size++)
        trie->powers[size] = riddle_rolling_append(&trie->key, trie->powers[size - 1], 0);
    for (uint32_t index = 1; index < trie->node_count; index++) {
        size_t waiting = 0;
        for (uint32_t node = index; node && !ranks[node]; node = parents[node])
            path[waiting++] = node;
        while (waiting)
            link_node(trie, parents, ranks, path[--waiting]);
        index_node(trie, entries, trie->nodes[parents[index]].depth, index);
    }
}

riddle_status riddle_trie_build(suffix_trie *trie, const riddle_entries *entries,
                                const uint8_t *locations, uint8_t *duplicates, uint64_t base) {
    *trie = (suffix_trie){};
    size_t count = 0;
    for (size_t index = 0; index < entries->count; index++) {
        if (locations[index] != LOCATION_IN_TRIE)
            continue;
        count++;
        trie->max_length = max_size(trie->max_length, get_entry_view(entries, index).size);
    }
    if (count == 0)
        return RIDDLE_OK;

    size_t max_nodes = 2 * count + 1, slots = round_up_to_power_of_two(2 * max_nodes);
    uint32_t *work = calloc(3 * max_nodes, sizeof *work);
    if (!work || !riddle_region_new(&trie->arrays, max_nodes * sizeof(trie_node) +
                                                       (trie->max_length + 1) * sizeof(uint64_t) +
                                                       slots * sizeof(uint32_t))) {
        free(work);
        return RIDDLE_ERROR_MEMORY;
    }
    trie->nodes = trie->arrays.data;
    trie->powers = (uint64_t *)(trie->nodes + max_nodes);
    trie->slots = (uint32_t *)(trie->powers + trie->max_length + 1);
    trie->slot_mask = slots - 1;
    riddle_rolling_key_from_base(&trie->key, base);

    uint32_t *sorted = work, *parents = work + max_nodes, *ranks = work + 2 * max_nodes;
    for (size_t index = 0, taken = 0; taken < count; index++)
        if (locations[index] == LOCATION_IN_TRIE)
            sorted[taken++] = (uint32_t)index;
    qsort_r(sorted, count, sizeof *sorted, compare_backwards, (void *)entries);
    insert_sorted(trie, entries, sorted, count, parents, duplicates);
    index_nodes(trie, entries, parents, ranks, sorted);
    free(work);
    return RIDDLE_OK;
}

void riddle_trie_free(suffix_trie *trie) {
    riddle_region_free(&trie->arrays);
    *trie = (suffix_trie){};
}
