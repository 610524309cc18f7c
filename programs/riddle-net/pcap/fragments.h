/* Reassembles IP fragments. Where fragments overlap, the bytes that were captured first are kept.
 */
#ifndef RIDDLE_PCAP_FRAGMENTS_H
#define RIDDLE_PCAP_FRAGMENTS_H

#include <sys/queue.h>

#include "pcap/flow_log.h"
#include "riddle/map.h"

typedef struct partial_datagram partial_datagram;

typedef struct {
    /* Receives the payload of a complete datagram, or each contiguous range of an incomplete one.
     * The bytes are valid during the call, which may add fragments from inside a tunnel. */
    void (*on_bytes)(void *context, const packet *bytes, size_t offset);
    void *context;
    drop_counters *drops;
    flow_log *log; /* or nullptr */
    riddle_map *by_key;
    TAILQ_HEAD(, partial_datagram) by_age;
    size_t buffered_bytes;
} fragment_table;

/* Set the first four fields first. The table must not be moved after this call. */
void init_fragment_table(fragment_table *table);
void add_fragment(fragment_table *table, const packet *fragment, uint32_t id, size_t offset,
                  bool has_more);

/* Delivers and frees the datagrams that exceed the timeout or the memory limit. */
void expire_fragments(fragment_table *table, int64_t microseconds);
void finish_fragments(fragment_table *table);

#endif
