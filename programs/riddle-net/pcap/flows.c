#include "pcap/flows.h"

#include "pcap/dns.h"
#include "pcap/icmp.h"

enum {
    MAX_FLOWS = 1 << 20,
    MAX_BUFFERED_BYTES = 512 << 20,
    IDLE_TIMEOUT_SECONDS = 600,
    TOUCH_INTERVAL_SECONDS = 64,
    HTTPS_PORT = 443,
};

/* A SYN within this distance before the first segment seen is a reordered SYN of the same
 * connection. */
enum { MAX_SYN_LAG = 16 << 20 };

/* Streams are allocated only for data, so a SYN flood costs one flow_state for each SYN. */
struct flow_state {
    TAILQ_ENTRY(flow_state) links;
    uint64_t *value; /* the map's slot, from which riddle_map_key_of gets the key */
    int64_t last_seen;
    uint64_t id; /* for the flow log; a new TCP connection gets a new one */
    tcp_stream *streams[2];
    quic_handshake *handshake;
    uint32_t first_sequences[2]; /* the SYN's, or until then the first one seen */
    uint32_t fin_sequences[2];
    uint32_t idle_sequences[2]; /* the next one of an idle stream */
    uint32_t restart_counts[2]; /* SYNs of later connections */
    bool has_sequence[2], has_syn[2], is_finished[2], is_idle[2];
    bool is_http2;
    bool was_expired; /* the flow continues one that expired, and has had no data since */
};

/* Converts the endpoints of `direction` to the flow's key, or the reverse. */
static void orient_endpoints(flow_endpoints *oriented, const flow_endpoints *endpoints,
                             size_t direction) {
    *oriented = *endpoints;
    for (size_t side = 0; direction && side < 2; side++) {
        memcpy(oriented->addresses[side], endpoints->addresses[!side],
               sizeof oriented->addresses[side]);
        oriented->ports[side] = endpoints->ports[!side];
    }
}

/* The flow's key equals the endpoints of direction 0. */
static size_t get_direction(const flow_endpoints *endpoints) {
    if (endpoints->ports[0] != endpoints->ports[1])
        return endpoints->ports[0] > endpoints->ports[1];
    return memcmp(endpoints->addresses[0], endpoints->addresses[1],
                  sizeof endpoints->addresses[0]) > 0;
}

static flow_endpoints get_flow_key(const flow_state *flow) {
    flow_endpoints key;
    memcpy(&key, riddle_map_key_of(flow->value).data, sizeof key);
    return key;
}

static void finish_direction(flow_table *table, flow_state *flow, size_t direction) {
    if (!flow->streams[direction])
        return;
    flow_endpoints key = get_flow_key(flow), endpoints;
    orient_endpoints(&endpoints, &key, direction);
    bool is_http2 = finish_stream(&table->streams, flow->streams[direction], &endpoints);
    table->streams.drops->http2_connections += is_http2 && !flow->is_http2;
    flow->is_http2 |= is_http2;
    flow->streams[direction] = nullptr;
    flow->is_idle[direction] = false;
}

static void finish_flow(flow_table *table, flow_state *flow) {
    finish_direction(table, flow, 0);
    finish_direction(table, flow, 1);
    finish_quic_handshake(&table->streams, &flow->handshake);
}

/* Whether a match could span the bytes of `flow` that were seen and those that are yet to come. */
static bool has_needed_stream(const flow_table *table, const flow_state *flow) {
    flow_endpoints key = get_flow_key(flow);
    for (size_t direction = 0; direction < 2; direction++)
        if (flow->streams[direction] &&
            needs_next_bytes(&table->streams, flow->streams[direction], &key))
            return true;
    return false;
}

/* Expiry loses nothing unless the flow resumes, which the filter detects in fixed memory. Once it
 * is full, its false positives only overstate the loss. */
static void remember_expired_flow(flow_table *table, const flow_state *flow) {
    if (!table->expired_keys)
        fail_unless_ok(riddle_bloom_new(
            &table->expired_keys,
            &(riddle_bloom_options){.capacity = MAX_FLOWS, .rate = 1e-9, .fixed = true}));
    flow_endpoints key = get_flow_key(flow);
    if (riddle_bloom_add_bytes(table->expired_keys, (riddle_bytes){&key, sizeof key}, nullptr) !=
        RIDDLE_OK)
        table->streams.drops->expired_flows++;
}

static void remove_flow(flow_table *table, flow_state *flow) {
    finish_flow(table, flow);
    flow_endpoints key = get_flow_key(flow);
    riddle_map_erase_bytes(table->by_endpoints, (riddle_bytes){&key, sizeof key});
    TAILQ_REMOVE(&table->by_age, flow, links);
    table->flow_count--;
    for (size_t i = 0; i < COUNT_OF(table->fetched); i++)
        table->fetched[i] = table->fetched[i] == flow ? nullptr : table->fetched[i];
    return_to_pool(&table->memory, flow, sizeof *flow);
}

static size_t get_used_memory(const flow_table *table) {
    return table->streams.buffered_bytes + table->memory.total_size +
           table->streams.memory.total_size;
}

static void evict_flows(flow_table *table) {
    for (flow_state *oldest = TAILQ_FIRST(&table->by_age), *next; oldest; oldest = next) {
        bool is_full =
            table->flow_count >= MAX_FLOWS || get_used_memory(table) > MAX_BUFFERED_BYTES;
        if (!is_full && table->now - oldest->last_seen <= IDLE_TIMEOUT_SECONDS)
            return;
        next = TAILQ_NEXT(oldest, links);
        if (is_full)
            table->streams.drops->evicted_flows +=
                needs_payloads(table->streams.search) || has_needed_stream(table, oldest);
        else if (has_needed_stream(table, oldest))
            remember_expired_flow(table, oldest);
        remove_flow(table, oldest);
    }
}

void init_flow_table(flow_table *table, search_context *search, drop_counters *drops,
                     flow_log *log) {
    *table = (flow_table){.streams = {.search = search, .drops = drops},
                          .log = log,
                          .tracks_all_flows = log || searches_for(search, ADDRESS_TYPES)};
    TAILQ_INIT(&table->by_age);
    fail_unless_ok(riddle_map_new(&table->by_endpoints, RIDDLE_KEYS_BYTES, nullptr));
}

/* Prefetches the streams of a group of flows that starts at `flow`, and returns the flow after that
 * group. */
static const flow_state *prefetch_open_streams(const flow_table *table, const flow_state *flow) {
    const tcp_stream *streams[PACKET_BATCH_SIZE];
    size_t stream_count = 0;
    for (size_t i = 0; flow && i < COUNT_OF(streams) / 2; i++, flow = TAILQ_NEXT(flow, links)) {
        for (size_t direction = 0; direction < 2; direction++) {
            if (flow->streams[direction]) {
                streams[stream_count++] = flow->streams[direction];
                prefetch_bytes(flow->value, sizeof *flow->value + sizeof(flow_endpoints));
            }
        }
    }
    prefetch_streams(&table->streams, streams, stream_count);
    return flow;
}

void count_interrupted_flows(flow_table *table) {
    for (flow_state *flow = TAILQ_FIRST(&table->by_age); flow; flow = TAILQ_NEXT(flow, links))
        table->streams.drops->evicted_flows += has_needed_stream(table, flow);
}

void finish_flows(flow_table *table) {
    const flow_state *next_to_prefetch = TAILQ_FIRST(&table->by_age);
    for (flow_state *flow = TAILQ_FIRST(&table->by_age); flow; flow = TAILQ_NEXT(flow, links)) {
        if (flow == next_to_prefetch)
            next_to_prefetch = prefetch_open_streams(table, flow);
        finish_flow(table, flow);
    }
    riddle_map_free(table->by_endpoints);
    free_pool(&table->memory);
    riddle_bloom_free(table->expired_keys);
    destroy_quic_crypto(&table->quic);
    destroy_stream_context(&table->streams);
}

/* Returns the existing flow if an earlier packet of the same batch has added it. */
static flow_state *add_flow(flow_table *table, const packet *decoded, size_t direction,
                            bool *is_new) {
    flow_endpoints key;
    orient_endpoints(&key, &decoded->endpoints, direction);
    uint64_t *value = check_allocation(riddle_map_find_or_insert_bytes(
        table->by_endpoints, (riddle_bytes){&key, sizeof key}, is_new));
    flow_state *flow;
    if (*is_new) {
        flow = allocate_from_pool(&table->memory, sizeof *flow);
        *flow = (flow_state){.value = value, .last_seen = table->now};
        TAILQ_INSERT_TAIL(&table->by_age, flow, links);
        table->flow_count++;
        memcpy(value, &flow, sizeof *value);
        if (table->expired_keys && !decoded->is_syn)
            flow->was_expired =
                riddle_bloom_has_bytes(table->expired_keys, (riddle_bytes){&key, sizeof key});
    }
    memcpy(&flow, value, sizeof *value);
    return flow;
}

/* Moving a flow in the LRU list touches two other flows. While no eviction is near, a flow moves
 * only once in each TOUCH_INTERVAL_SECONDS, which can delay the expiry of others by as much. */
static void touch_flow(flow_table *table, flow_state *flow) {
    bool is_same_interval = (uint64_t)table->now / TOUCH_INTERVAL_SECONDS ==
                            (uint64_t)flow->last_seen / TOUCH_INTERVAL_SECONDS;
    flow->last_seen = table->now;
    if (is_same_interval && table->flow_count <= MAX_FLOWS / 2 &&
        get_used_memory(table) <= MAX_BUFFERED_BYTES / 2)
        return;
    TAILQ_REMOVE(&table->by_age, flow, links);
    TAILQ_INSERT_TAIL(&table->by_age, flow, links);
}

/* Returns whether the segment is the first of another connection between the same ports. */
static bool record_sequence(flow_table *table, flow_state *flow, size_t direction,
                            const packet *segment) {
    if (!segment->is_syn && flow->has_sequence[direction])
        return false;
    uint32_t lag = flow->first_sequences[direction] - segment->sequence;
    bool is_restart =
        flow->has_sequence[direction] && lag > (flow->has_syn[direction] ? 0 : MAX_SYN_LAG);
    flow->first_sequences[direction] = segment->sequence;
    flow->has_sequence[direction] = true;
    flow->has_syn[direction] = segment->is_syn;
    if (!is_restart)
        return false;
    finish_direction(table, flow, direction);
    flow->is_finished[direction] = false;
    return ++flow->restart_counts[direction] > flow->restart_counts[!direction];
}

static bool is_segment(const packet *decoded) {
    return decoded->endpoints.protocol == IPPROTO_TCP && decoded->endpoints.has_ports;
}

static bool is_udp(const packet *decoded) {
    return decoded->endpoints.protocol == IPPROTO_UDP && decoded->endpoints.has_ports;
}

/* A short QUIC header cannot be recognized by itself, only by its flow's handshake. */
static bool may_be_quic(const search_context *search, const packet *decoded) {
    return is_udp(decoded) && searches_for(search, NAME_TYPES | TOKEN_TYPES) &&
           (has_quic_long_header(decoded->payload) ||
            (uses_port(&decoded->endpoints, HTTPS_PORT) && searches_for(search, TOKEN_TYPES)));
}

static bool needs_flow(const flow_table *table, const packet *decoded) {
    return table->tracks_all_flows || is_segment(decoded) ||
           may_be_quic(table->streams.search, decoded);
}

enum { NO_FLOW = PACKET_BATCH_SIZE };

/* Sets `indexes` to each packet's index in table->fetched, or to NO_FLOW. */
static void fetch_flows(flow_table *table, const packet *packets, size_t count, uint8_t *indexes) {
    flow_endpoints keys[PACKET_BATCH_SIZE];
    riddle_bytes queries[PACKET_BATCH_SIZE];
    size_t directions[PACKET_BATCH_SIZE], key_count = 0;
    const flow_endpoints *last = nullptr;
    for (size_t i = 0; i < count; i++) {
        indexes[i] = NO_FLOW;
        if (!needs_flow(table, &packets[i]))
            continue;
        if (!last || !bytes_equal(last, &packets[i].endpoints, sizeof *last)) {
            last = &packets[i].endpoints;
            directions[key_count] = get_direction(last);
            orient_endpoints(&keys[key_count], last, directions[key_count]);
            queries[key_count] = (riddle_bytes){&keys[key_count], sizeof *keys};
            key_count++;
        }
        indexes[i] = (uint8_t)(key_count - 1);
    }
    if (!key_count)
        return;
    uint64_t values[PACKET_BATCH_SIZE];
    flow_state **flows = table->fetched;
    riddle_map_find_many_bytes(table->by_endpoints, queries, key_count, values, nullptr);
    memcpy(flows, values, key_count * sizeof *values);
    for (size_t i = 0; i < key_count; i++)
        if (flows[i])
            prefetch_bytes(flows[i], sizeof(flow_state));
    const tcp_stream *streams[PACKET_BATCH_SIZE];
    size_t stream_count = 0;
    for (size_t i = 0; i < key_count; i++)
        if (flows[i] && flows[i]->streams[directions[i]] && !flows[i]->is_idle[directions[i]])
            streams[stream_count++] = flows[i]->streams[directions[i]];
    prefetch_streams(&table->streams, streams, stream_count);
}

static void inspect_segment(flow_table *table, flow_state *flow, size_t direction,
                            const packet *segment) {
    tcp_stream **slot = &flow->streams[direction];
    if (flow->is_idle[direction]) {
        if (segment->sequence == flow->idle_sequences[direction] && leaves_stream_idle(segment)) {
            flow->idle_sequences[direction] += (uint32_t)span_size(segment->payload);
            return;
        }
        resume_stream(*slot, flow->idle_sequences[direction]);
    }
    /* Ignore retransmissions that lie within a finished stream. */
    uint32_t first = flow->first_sequences[direction], offset = segment->sequence - first;
    if (flow->is_finished[direction] && (uint64_t)offset + span_size(segment->payload) <=
                                            (uint64_t)(flow->fin_sequences[direction] - first) + 1)
        return;
    if (is_empty(segment->payload) && segment->truncated_size &&
        needs_next_bytes(&table->streams, *slot, &segment->endpoints))
        count_truncated_packet(table->streams.drops, segment);
    if (!*slot && is_empty(segment->payload))
        return;
    table->streams.drops->expired_flows +=
        flow->was_expired && !flow->has_syn[direction] && span_size(segment->payload) > 1;
    flow->was_expired &= span_size(segment->payload) <= 1; /* a keep-alive may carry one byte */
    if (!*slot) {
        *slot = new_stream(&table->streams, segment);
        if (flow->has_syn[direction] && !segment->is_syn && !flow->is_finished[direction])
            add_segment(&table->streams, *slot,
                        &(packet){.endpoints = segment->endpoints,
                                  .frame = segment->frame,
                                  .payload = span_from_string(""),
                                  .sequence = first,
                                  .is_syn = true});
    }
    add_segment(&table->streams, *slot, segment);
    flow->is_idle[direction] = !flow->was_expired && !flow->is_finished[direction] &&
                               is_stream_idle(&table->streams, *slot, &segment->endpoints,
                                              &flow->idle_sequences[direction]);
    if (segment->is_fin && !flow->is_finished[direction])
        flow->fin_sequences[direction] =
            segment->sequence +
            (uint32_t)(segment->is_syn + span_size(segment->payload) + segment->truncated_size);
    if (is_stream_complete(*slot)) {
        finish_direction(table, flow, direction);
        flow->is_finished[direction] = true;
    }
}

static void dispatch_to_flow(flow_table *table, const packet *decoded, flow_state **fetched) {
    search_context *search = table->streams.search;
    evict_flows(table);
    size_t direction = get_direction(&decoded->endpoints);
    bool is_new = false;
    if (!*fetched)
        *fetched = add_flow(table, decoded, direction, &is_new);
    touch_flow(table, *fetched);
    is_new |= is_segment(decoded) && record_sequence(table, *fetched, direction, decoded);
    if (is_new) {
        (*fetched)->id = table->next_flow_id++;
        (*fetched)->is_http2 = false;
        search_flow_addresses(search, decoded);
    }
    if (table->log)
        log_flow_packet(table->log, decoded->frame.number, decoded->endpoints.tunnel_depth,
                        (*fetched)->id);
    if (is_segment(decoded) && occupies_sequence_space(decoded))
        inspect_segment(table, *fetched, direction, decoded);
}

/* `flow` is nullptr if the packet needs none. */
static void inspect_datagram(flow_table *table, flow_state *flow, const packet *decoded) {
    search_context *search = table->streams.search;
    bool is_quic =
        is_udp(decoded) && (has_quic_long_header(decoded->payload) || (flow && flow->handshake));
    bool is_dns_message = is_udp(decoded) && is_dns(&decoded->endpoints);
    if (is_quic && flow && searches_for(search, NAME_TYPES | TOKEN_TYPES))
        read_quic_datagram(&table->streams, &table->quic, &flow->handshake, decoded);
    /* The ID, flags and question count of a DNS message can look like a long header. */
    bool is_encrypted = decoded->endpoints.protocol == IPPROTO_ESP || (is_quic && !is_dns_message);
    if (is_dns_message)
        search_dns_message(search, decoded, decoded->payload);
    else if (decoded->is_icmp_error)
        search_quoted_packet(search, decoded);
    else if (!is_encrypted)
        search_cleartext(search, decoded, decoded->payload, (span){});
    if (decoded->truncated_size && (is_dns_message || (needs_payloads(search) && !is_encrypted &&
                                                       !has_encrypted_port(&decoded->endpoints))))
        count_truncated_packet(table->streams.drops, decoded);
    if (searches_for(search, is_encrypted ? TEXT_TYPES : LITERAL_TYPES) &&
        !is_empty(decoded->payload))
        add_payload(search->current_batch, decoded,
                    &(payload_chunk){.new_data = decoded->payload,
                                     .location = LOCATION_PAYLOAD,
                                     .is_start_closed = true,
                                     .is_end_closed = true});
}

void inspect_packets(flow_table *table, const packet *packets, size_t count) {
    assert(count <= PACKET_BATCH_SIZE);
    uint8_t indexes[PACKET_BATCH_SIZE];
    fetch_flows(table, packets, count, indexes);
    for (size_t i = 0; i < count; i++) {
        const packet *decoded = &packets[i];
        int64_t second = decoded->frame.microseconds / 1000000;
        table->now = second > table->now ? second : table->now;
        if (indexes[i] != NO_FLOW)
            dispatch_to_flow(table, decoded, &table->fetched[indexes[i]]);
        if (!is_segment(decoded) && occupies_sequence_space(decoded))
            inspect_datagram(table, indexes[i] == NO_FLOW ? nullptr : table->fetched[indexes[i]],
                             decoded);
    }
}
