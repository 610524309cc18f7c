/* A batch of look-ups in one list, pipelined so that their cache misses overlap. A query has one
 * probe or several, such as a domain and its parents. Its result is the entry of the first probe
 * that is listed. */
#ifndef RIDDLE_LIST_PROBE_BATCH_H
#define RIDDLE_LIST_PROBE_BATCH_H

#include "list/list.h"

enum {
    MAX_QUERIES = 128,
    /* A domain has at most this many suffixes, and the query may be text or an e-mail address
     * too. */
    MAX_PROBES_PER_QUERY = MAX_DOMAIN_SIZE / 2 + 3,
    MAX_PROBES = 256 + MAX_PROBES_PER_QUERY,
};

typedef struct {
    riddle_bytes key;
    uint16_t query_index;
    uint16_t type;
} key_probe;

typedef struct {
    const riddle_list *list;
    size_t query_count, probe_count;
    riddle_status status;
    riddle_array folded_query, folded_entry;
    uint32_t results[MAX_QUERIES];
    key_probe probes[MAX_PROBES];
    uint8_t key_buffers[MAX_QUERIES][DOMAIN_BUFFER_SIZE];
} probe_batch;

static inline void init_probe_batch(probe_batch *batch, const riddle_list *list) {
    memset(batch, 0, offsetof(probe_batch, results));
    batch->list = list;
}

static inline void destroy_probe_batch(probe_batch *batch) {
    if (batch->list->index.case_folder) {
        array_free(&batch->folded_query);
        array_free(&batch->folded_entry);
    }
}

static inline bool is_batch_full(const probe_batch *batch) {
    return batch->query_count == MAX_QUERIES ||
           batch->probe_count > MAX_PROBES - MAX_PROBES_PER_QUERY;
}

/* Storage for the key of the query that is being added. */
static inline uint8_t *get_key_buffer(probe_batch *batch) {
    return batch->key_buffers[batch->query_count];
}

ALWAYS_INLINE void add_probe(probe_batch *batch, riddle_entry_type type, riddle_bytes key) {
    if (has_type(batch->list, type))
        batch->probes[batch->probe_count++] =
            (key_probe){key, (uint16_t)batch->query_count, (uint16_t)type};
}

ALWAYS_INLINE void finish_query(probe_batch *batch, uint32_t result_if_unlisted) {
    batch->results[batch->query_count++] = result_if_unlisted;
}

/* Fills an empty batch with a query for each of the first `keys`, as text and nothing else. */
static inline void add_text_queries(probe_batch *batch, const riddle_bytes *keys,
                                    size_t key_count) {
    size_t count = min_size(key_count, MAX_QUERIES);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const uint8_t *)keys[i].data + PREFETCH_DISTANCE);
        batch->probes[i] = (key_probe){keys[i], (uint16_t)i, RIDDLE_TEXT};
        batch->results[i] = RIDDLE_NOT_LISTED;
    }
    batch->query_count = count;
    batch->probe_count = has_type(batch->list, RIDDLE_TEXT) ? count : 0;
}

/* Sets `results`, or `status`. The caller then resets both counts to 0. */
void riddle_resolve_probes(probe_batch *batch);

#endif
