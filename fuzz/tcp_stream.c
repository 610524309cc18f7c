/* Reads any TCP stream (HTTP with its bodies, WebSocket, MIME, TLS, SOCKS, PROXY or DNS), whole and
 * in segments that the input dictates. The first byte selects the port, the SYN and the order. */
#include "pcap/resync.h"
#include "pcap/tls.h"
#include "traffic.h"

enum { IS_DNS = 1, HAS_SYN = 2, IS_IN_ORDER = 4 };

static void send_segment(flow_table *flows, packet segment, uint32_t offset, uint64_t number) {
    segment.payload = copy_to_heap(segment.payload);
    segment.sequence = UINT32_MAX - 9 + offset;
    segment.frame = new_frame_reference(number);
    inspect_packets(flows, &segment, 1);
    release_frame(segment.frame);
    free((void *)segment.payload.start);
}

/* Sends `segment_count` segments at offsets derived from `text`, then all of `text`. Returns the
 * count of text matches, or SIZE_MAX if some bytes count as unsearched: how much of a corrupt body
 * is decoded before the error depends on the segmentation. */
static size_t send_stream(span text, size_t segment_count, uint8_t flags) {
    flow_table flows;
    drop_counters drops = {};
    init_flow_table(&flows, get_shared_search(), &drops, nullptr);
    text_match_count = 0;
    packet segment = {.endpoints = {.ports = {80, flags & IS_DNS ? 53 : 1000},
                                    .protocol = IPPROTO_TCP,
                                    .address_size = 4,
                                    .has_ports = true},
                      .payload = {text.start, text.start},
                      .is_syn = true};
    if (flags & HAS_SYN)
        send_segment(&flows, segment, 0, 1);
    segment.is_syn = false;
    for (size_t i = 0, size = span_size(text); i < segment_count; i++) {
        size_t start = flags & IS_IN_ORDER ? i : text.start[i] * (i + 1) % size;
        span rest = {text.start + start, text.end};
        segment.payload =
            consume_up_to(&rest, 1 + text.start[size - 1 - i] % (flags & IS_IN_ORDER ? 2U : 40));
        send_segment(&flows, segment, 1 + (uint32_t)start, 2 + i);
    }
    segment.payload = text;
    segment.is_fin = true;
    send_segment(&flows, segment, 1, 2 + segment_count);
    finish_flows(&flows);
    CHECK(flows.streams.buffered_bytes == 0 && drops.gaps == 0);
    flush_matches();
    return drops.undecoded_bodies || drops.undecoded_websockets || drops.late_segments
               ? SIZE_MAX
               : text_match_count;
}

/* After unrecognized bytes, TLS records and nonstandard HTTP headers are recognized only at the
 * start of a segment. */
static bool has_ambiguous_message(span text) {
    bool has_version = false; /* in this line */
    for (; !is_empty(text); text.start++) {
        bool is_version = starts_with(text, "HTTP/");
        if (is_version && (has_version || identify_marker(0, text) != MARKER_HTTP_VERSION))
            return true;
        if (span_size(text) >= 2 && may_be_tls_record(text))
            return true;
        has_version = is_version || (has_version && *text.start != '\n');
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    span text = {data + 1, data + size};
    size_t whole_count = send_stream(text, 0, data[0]);
    size_t segmented_count = send_stream(text, size - 1, data[0]);
    if (whole_count == SIZE_MAX || segmented_count == SIZE_MAX || has_ambiguous_message(text))
        return 0;
    /* Without the SYN, the first segments are also scanned raw, with any framing in them. */
    CHECK(data[0] & HAS_SYN ? segmented_count == whole_count : segmented_count || !whole_count);
    return 0;
}
