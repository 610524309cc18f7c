/* The fallback for entries that are very long, or that share a window in many different sizes.
 *
 * They form a compacted trie of reversed strings. A search does not descend it but binary-
 * searches the depth, with one O(1) rolling hash of the text for each step, as in the z-fast
 * trie of Belazzougui, Boldi and Vigna. A node is indexed by its handle: the depth on its
 * incoming edge that has the most trailing zero bits, which is the first depth on that edge that
 * a search tries. */
#ifndef RIDDLE_MATCH_TRIE_H
#define RIDDLE_MATCH_TRIE_H

#include "base/bits.h"
#include "match/entries.h"
#include "riddle/hash.h"

/* For a longer string, the cursor caches its last occurrence to avoid repeated comparisons. */
enum { MAX_UNCACHED_COMPARISON = 256 };

/* Node 0 is the root, and also means "no node". */
typedef struct {
    uint64_t handle_hash, whole_hash;
    uint32_t depth, handle;
    uint32_t entry;   /* the node's own entry if it has one, else a descendant's */
    uint32_t shorter; /* the nearest ancestor that has an entry */
    uint32_t skip;    /* a jump pointer along `shorter`, to traverse a chain in O(log n) */
    bool is_entry;
} trie_node;

typedef struct {
    riddle_rolling_key key;
    size_t node_count; /* 0 if there is no trie */
    size_t max_length;
    size_t slot_mask;
    riddle_region arrays; /* owns the next three arrays */
    trie_node *nodes;
    uint64_t *powers; /* of the rolling hash's base, from 0 to `max_length` */
    uint32_t *slots;  /* nodes by handle hash, with linear probing */
} suffix_trie;

/* The last occurrence of a node's string, which avoids comparing a long periodic string in full
 * at every position. */
typedef struct {
    uint64_t text_number;
    size_t end, period;
    uint32_t node, size;
} trie_occurrence;

/* The result of an earlier search, which is reused where the text is periodic. */
typedef struct {
    uint64_t text_number;
    size_t end;
    uint32_t node;
} trie_result;

/* One thread's state for searching one text. */
typedef struct {
    uint64_t *prefixes; /* a ring buffer of the rolling hashes of the text's prefixes */
    size_t ring_mask, hashed_to;
    trie_occurrence *occurrences;
    size_t occurrence_mask;
    uint64_t
        text_number; /* counts the restarts, which invalidates the caches without clearing them */
    trie_result *results; /* indexed by end position */
    size_t *ends_by_hash; /* indexed by the hash of the last bytes, to estimate the period */
    size_t result_mask;
    /* The `periodic_length` bytes before `last_end` equal those `period` bytes earlier. */
    size_t last_end, period, periodic_length;
} trie_cursor;

/* Returns the handle of the edge from depth `above` to depth `depth`. */
static inline size_t get_trie_handle(size_t above, size_t depth) {
    return depth & ~low_bit_mask(floor_log2(above ^ depth));
}

static inline size_t get_trie_slot(const suffix_trie *trie, uint64_t hash, size_t handle) {
    return (hash + handle * UINT64_C(0x2545f4914f6cdd1d)) * UINT64_C(0x9e3779b97f4a7c15) >> 31 &
           trie->slot_mask;
}

/* Builds the trie of the entries marked LOCATION_IN_TRIE, if any. If `duplicates` is not
 * nullptr, duplicates among them are marked LOCATION_DUPLICATE in it. */
riddle_status riddle_trie_build(suffix_trie *trie, const riddle_entries *entries,
                                const uint8_t *locations, uint8_t *duplicates, uint64_t base);
void riddle_trie_free(suffix_trie *trie);

/* Returns the size, a multiple of 8, of a cursor's arrays, which the caller allocates. */
size_t riddle_trie_cursor_size(const suffix_trie *trie);
void riddle_trie_cursor_lay_out(trie_cursor *cursor, const suffix_trie *trie, void *arrays);

/* Resets `cursor` for a new text. */
void riddle_trie_restart(trie_cursor *cursor);

/* Returns the node of the longest entry that is a suffix of text[0, end). `end` must increase
 * from call to call. */
uint32_t riddle_trie_search(const suffix_trie *trie, const riddle_entries *entries,
                            trie_cursor *cursor, const uint8_t *text, size_t end);

/* Returns the first node of depth at most `size` on the `shorter` chain from `node`. */
static inline uint32_t trie_shorten(const suffix_trie *trie, uint32_t node, size_t size) {
    const trie_node *nodes = trie->nodes;
    while (nodes[node].depth > size)
        node = nodes[nodes[node].skip].depth > size ? nodes[node].skip : nodes[node].shorter;
    return node;
}

#endif
