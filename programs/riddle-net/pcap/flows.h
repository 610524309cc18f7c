/* The flow table: dispatches each packet to its flow, and evicts flows to stay within the memory
 * limits. */
#ifndef RIDDLE_PCAP_FLOWS_H
#define RIDDLE_PCAP_FLOWS_H

#include <sys/queue.h>

#include "pcap/flow_log.h"
#include "pcap/quic.h"
#include "pcap/tcp_stream.h"
#include "riddle/bloom.h"
#include "riddle/map.h"

typedef struct flow_state flow_state;

enum { PACKET_BATCH_SIZE = 128 };

typedef struct {
    stream_context streams;
    quic_crypto quic;
    flow_log *log;         /* or nullptr */
    bool tracks_all_flows; /* not only those that need reassembly */
    size_t flow_count;
    uint64_t next_flow_id;
    riddle_bloom *expired_keys; /* of the flows that expired with an open stream; or nullptr */
    object_pool memory;         /* of the flows */
    riddle_map *by_endpoints;
    TAILQ_HEAD(, flow_state) by_age;
    int64_t now; /* the latest second of the capture */
    /* The flows of the current packet batch; nullptr for a flow that is new or was evicted since.
     */
    flow_state *fetched[PACKET_BATCH_SIZE];
} flow_table;

/* The table must not be moved after this call. */
void init_flow_table(flow_table *table, search_context *search, drop_counters *drops,
                     flow_log *log);

/* Takes a batch because reaching a flow's state costs five dependent cache misses, which can
 * overlap across packets. */
void inspect_packets(flow_table *table, const packet *packets, size_t count);

/* For a table that is about to be finished while the traffic continues: counts as evicted each flow
 * whose next bytes could complete a match. */
void count_interrupted_flows(flow_table *table);

/* Ends every flow, and frees the table. */
void finish_flows(flow_table *table);

#endif
