#include "pcap/tcp_stream.h"

#include <malloc.h>

#include "pcap/dns.h"
#include "pcap/message_reader.h"
#include "pcap/range_set.h"
#include "pcap/reorder_queue.h"

enum {
    MAX_RANGES = 16384,
    /* Past these sizes of the queue, its gaps are abandoned. A body that is being decoded is lost
     * from a gap on, so it waits longer. */
    MAX_QUEUED_BYTES = 256 << 10,
    MAX_QUEUED_BODY_BYTES = 8 << 20,
    /* If the SYN is missing, this many bytes are queued in case earlier ones arrive later. */
    MAX_UNPOSITIONED_BYTES = 4 << 10,
    /* The pool never returns memory, so streams beyond this size of it come from malloc. */
    MAX_POOL_SIZE = 256 << 20,
    TRIM_INTERVAL_BYTES = 16 << 20,
};

/* Offsets are sequence numbers, extended to 64 bits. SYN and FIN occupy one each. */
struct tcp_stream {
    uint64_t highest_offset; /* a sequence number stands for the offset nearest to this */
    uint64_t min_offset;     /* segments below it are dropped */
    uint64_t fin_offset;     /* 0 until the FIN has arrived */
    uint64_t next_offset;    /* of the reader; 0 while it has no position */
    reorder_queue *queue;
    uint32_t truncated_count; /* of segments, each of which leaves a gap */
    bool has_needed_gap;      /* the reader skipped bytes that the list needed */
    bool is_pooled;
    message_reader reader;
    range_set ranges;
};

static size_t get_stream_size(const stream_context *context) {
    return sizeof(tcp_stream) + get_inline_range_size(context->search);
}

/* malloc keeps the pages of freed buffers, and new streams would come on top of them. */
static void record_growth(stream_context *context, size_t size) {
    context->grown_since_trim += size;
    if (context->grown_since_trim < TRIM_INTERVAL_BYTES)
        return;
    malloc_trim(0);
    context->grown_since_trim = 0;
}

tcp_stream *new_stream(stream_context *context, const packet *segment) {
    size_t size = get_stream_size(context);
    if (!context->memory.free_list)
        record_growth(context, size);
    bool is_pooled = context->memory.free_list || context->memory.total_size < MAX_POOL_SIZE;
    tcp_stream *stream =
        is_pooled ? allocate_from_pool(&context->memory, size) : allocate_counted(context, size);
    *stream = (tcp_stream){.highest_offset = (UINT64_C(1) << 62) + segment->sequence,
                           .is_pooled = is_pooled};
    init_range_set(&stream->ranges);
    stream->reader.framing.may_be_mail = has_mail_port(&segment->endpoints);
    stream->reader.framing.has_http_port = has_http_port(&segment->endpoints);
    stream->reader.framing.has_encrypted_port = has_encrypted_port(&segment->endpoints);
    return stream;
}

bool needs_next_bytes(const stream_context *context, const tcp_stream *stream,
                      const flow_endpoints *endpoints) {
    if (!needs_payloads(context->search))
        return is_dns(endpoints) || (stream && may_await_address(&stream->reader));
    if (!stream)
        return true;
    const framing_state *framing = &stream->reader.framing;
    bool is_unidentified = !framing->has_stream_start && !framing->is_client &&
                           !framing->is_server && !stream->reader.message;
    return !framing->is_encrypted && !(is_unidentified && framing->has_encrypted_port);
}

/* Adds those of `bytes` that are new. `range` describes them, and is changed. */
static void scan_new_bytes(stream_context *context, tcp_stream *stream, const packet *source,
                           stream_range *range, span bytes) {
    for (; !is_empty(bytes); range->offset += span_size(range->bytes)) {
        bool is_new;
        size_t size =
            measure_uniform_prefix(&stream->ranges, range->offset, span_size(bytes), &is_new);
        range->bytes = consume_up_to(&bytes, size);
        if (is_new)
            add_range(context, &stream->ranges, source, range);
    }
}

/* Moves the reader to `offset`, which is not its position. */
static void reposition_reader(stream_context *context, tcp_stream *stream,
                              const flow_endpoints *endpoints, uint64_t offset) {
    bool is_earliest = !stream->next_offset || offset < stream->next_offset;
    stream->has_needed_gap |= stream->next_offset && needs_next_bytes(context, stream, endpoints) &&
                              needs_ordered_bytes(context, &stream->reader);
    interrupt_reader(context, &stream->reader, endpoints);
    stream->reader.framing.may_have_preamble = is_earliest;
    stream->next_offset = offset;
}

/* Passes the payload at the reader's position to the reader and, unless `is_scanned`, to the range
 * set. `prefix` is the payload, extended by following bytes if it is short. */
static void deliver_segment(stream_context *context, tcp_stream *stream, const packet *segment,
                            span prefix, bool is_scanned, const origin_list *earlier_origins) {
    try_to_synchronize(context, &stream->reader, segment, prefix);
    for (span rest = segment->payload; !is_empty(rest);) {
        stream_range range = {.offset = stream->next_offset,
                              .location = LOCATION_PAYLOAD,
                              .earlier_origins = earlier_origins};
        range.type = skips_raw_scan(context, &stream->reader) ? RANGE_ENCODED : RANGE_DATA;
        span bytes =
            consume_up_to(&rest, read_stream_bytes(context, &stream->reader, segment, rest));
        stream->next_offset += span_size(bytes);
        if (!is_scanned)
            scan_new_bytes(context, stream, segment, &range, bytes);
    }
    /* No later segment will fill this gap. */
    if (segment->truncated_size) {
        if (needs_next_bytes(context, stream, &segment->endpoints))
            count_truncated_packet(context->drops, segment);
        interrupt_reader(context, &stream->reader, &segment->endpoints);
        stream->next_offset += segment->truncated_size;
    }
}

/* Returns the segment's bytes, extended by adjacent segments if there are too few to recognize the
 * start of a message. */
static span get_contiguous_prefix(const queued_segment *first, uint8_t storage[DNS_PREFIX_SIZE]) {
    if (first->size >= DNS_PREFIX_SIZE)
        return get_segment_bytes(first);
    size_t size = 0;
    for (const queued_segment *segment = first;
         segment && segment->offset == first->offset + size && size < DNS_PREFIX_SIZE;
         segment = segment->next) {
        size_t copied_size = min_size(segment->size, DNS_PREFIX_SIZE - size);
        memcpy(storage + size, segment->bytes, copied_size);
        size += copied_size;
    }
    return (span){storage, storage + size};
}

/* Delivers the queued segments that follow the reader's position. It skips gaps, from the lowest
 * segment on, if `skips_gaps` or if the reader does not need the missing bytes. */
static void drain_queue(stream_context *context, tcp_stream *stream,
                        const flow_endpoints *endpoints, bool skips_gaps) {
    origin_list *origins = nullptr; /* of the last run of contiguous segments */
    while (stream->queue) {
        queued_segment *next = find_segment(stream->queue, stream->next_offset);
        if (!next || next->offset != stream->next_offset) {
            if (!skips_gaps && needs_ordered_bytes(context, &stream->reader))
                break;
            next = stream->queue->first;
            reposition_reader(context, stream, endpoints, next->offset);
            free_origins(origins);
            origins = nullptr;
        }
        packet segment = {.endpoints = *endpoints,
                          .frame = next->frame,
                          .payload = get_segment_bytes(next),
                          .truncated_size = next->truncated_size,
                          .lacks_fragments = next->lacks_fragments,
                          .scan_pass = next->is_scanned ? SCAN_REPEATED : SCAN_ONCE};
        uint8_t storage[DNS_PREFIX_SIZE];
        deliver_segment(context, stream, &segment, get_contiguous_prefix(next, storage),
                        next->is_scanned, origins);
        if (stream->queue->unscanned_count > 1)
            append_origin(&origins, (origin){next->offset, next->offset + next->size, next->frame});
        remove_segment(context, &stream->queue, next);
    }
    free_origins(origins);
}

/* Whether the reader can take the payload at `offset` without waiting for other segments. */
static bool can_read_now(stream_context *context, tcp_stream *stream, const packet *segment,
                         uint64_t offset) {
    if (stream->next_offset)
        return offset == stream->next_offset || !needs_ordered_bytes(context, &stream->reader);
    /* A few letters may be the middle of a message whose start has yet to arrive. */
    return span_size(segment->payload) > MAX_METHOD_SIZE &&
           may_start_message(&stream->reader.framing, segment, segment->payload);
}

/* For a payload before the reader's position: whether a token or a message may extend from it into
 * bytes that the reader has consumed. */
static bool is_too_late(const stream_context *context, const tcp_stream *stream,
                        const packet *segment) {
    return stream->has_needed_gap || (needs_next_bytes(context, stream, &segment->endpoints) &&
                                      (searches_for(context->search, TOKEN_TYPES) ||
                                       starts_with(segment->payload, "HTTP/1.") ||
                                       find_marker(0, segment->payload) < segment->payload.end));
}

/* No byte of the payload is in the range set. */
static void add_new_payload(stream_context *context, tcp_stream *stream, const packet *segment,
                            uint64_t offset) {
    /* Queued bytes that the range set lacks must take precedence over these. */
    bool has_unscanned = stream->queue && stream->queue->unscanned_count;
    if (has_unscanned ? offset + span_size(segment->payload) > stream->next_offset
                      : stream->next_offset && offset > stream->next_offset &&
                            may_have_encoded_body(&stream->reader) &&
                            searches_for(context->search, LITERAL_TYPES)) {
        enqueue_segment(context, &stream->queue, segment, offset, false);
        return;
    }
    context->drops->late_segments +=
        offset < stream->next_offset && is_too_late(context, stream, segment);
    if (can_read_now(context, stream, segment, offset)) {
        if (offset != stream->next_offset)
            reposition_reader(context, stream, &segment->endpoints, offset);
        deliver_segment(context, stream, segment, segment->payload, false, nullptr);
        return;
    }
    packet provisional = *segment;
    provisional.scan_pass = SCAN_PROVISIONAL;
    add_range(
        context, &stream->ranges, &provisional,
        &(stream_range){.offset = offset, .bytes = segment->payload, .location = LOCATION_PAYLOAD});
    enqueue_segment(context, &stream->queue, segment, offset, true);
}

static void add_payload_bytes(stream_context *context, tcp_stream *stream, const packet *segment,
                              uint64_t offset) {
    for (span rest = segment->payload; !is_empty(rest);) {
        bool is_new;
        size_t size = measure_uniform_prefix(&stream->ranges, offset, span_size(rest), &is_new);
        if (is_new && size == span_size(segment->payload)) {
            add_new_payload(context, stream, segment, offset);
            return;
        }
        packet part = *segment;
        part.payload = consume_up_to(&rest, size);
        part.truncated_size = is_empty(rest) ? segment->truncated_size : 0;
        if (is_new)
            add_new_payload(context, stream, &part, offset);
        offset += size;
    }
}

/* Passes queued segments to the reader, as far as the gaps and the limits allow. */
static void advance_reader(stream_context *context, tcp_stream *stream,
                           const flow_endpoints *endpoints) {
    const reorder_queue *queue = stream->queue;
    if (!stream->next_offset && queue->size < MAX_UNPOSITIONED_BYTES)
        return;
    if (!stream->next_offset)
        reposition_reader(context, stream, endpoints, queue->first->offset);
    size_t limit = stream->reader.body ? MAX_QUEUED_BODY_BYTES : MAX_QUEUED_BYTES;
    drain_queue(context, stream, endpoints,
                queue->size > limit || queue->count > MAX_QUEUED_SEGMENTS);
}

static void add_marker(stream_context *context, tcp_stream *stream, const packet *segment,
                       range_type type, uint64_t offset) {
    bool is_new;
    measure_uniform_prefix(&stream->ranges, offset, 1, &is_new);
    if (is_new)
        add_range(context, &stream->ranges, segment,
                  &(stream_range){.type = type, .offset = offset, .location = LOCATION_PAYLOAD});
}

/* The usual segment: only data, right after all earlier bytes. Returns false for any other. */
static bool try_to_append(stream_context *context, tcp_stream *stream, const packet *segment,
                          uint64_t offset) {
    if (offset != stream->next_offset || stream->queue || !ends_at(&stream->ranges, offset) ||
        segment->is_syn || segment->is_fin || segment->truncated_size ||
        is_empty(segment->payload) || is_dns(&segment->endpoints))
        return false;
    if (try_to_skip_segment(context, &stream->reader, segment)) {
        add_range(context, &stream->ranges, segment,
                  &(stream_range){
                      .offset = offset, .bytes = segment->payload, .location = LOCATION_PAYLOAD});
        stream->next_offset += span_size(segment->payload);
    } else {
        deliver_segment(context, stream, segment, segment->payload, false, nullptr);
    }
    stream->highest_offset = max_size(stream->highest_offset, stream->next_offset);
    return true;
}

void add_segment(stream_context *context, tcp_stream *stream, const packet *segment) {
    const flow_endpoints *endpoints = &segment->endpoints;
    uint64_t offset =
        stream->highest_offset +
        (uint64_t)(int64_t)(int32_t)(segment->sequence - (uint32_t)stream->highest_offset);
    if (try_to_append(context, stream, segment, offset))
        return;
    if (offset < stream->min_offset) {
        context->drops->late_segments += needs_next_bytes(context, stream, endpoints);
        return;
    }
    if (segment->is_syn) {
        add_marker(context, stream, segment, RANGE_START_MARKER, offset++);
        if (!stream->next_offset && !stream->reader.framing.has_stream_start) {
            stream->next_offset = offset;
            start_reader(&stream->reader);
        }
        stream->reader.framing.has_stream_start = true;
    }
    add_payload_bytes(context, stream, segment, offset);
    stream->truncated_count += segment->truncated_size > 0;
    offset += span_size(segment->payload) + segment->truncated_size;
    stream->highest_offset = max_size(stream->highest_offset, offset);
    if (segment->is_fin)
        add_marker(context, stream, segment, RANGE_END_MARKER, stream->fin_offset = offset);
    if (stream->queue)
        advance_reader(context, stream, endpoints);
    /* A DNS stream consists only of messages, so short segments are collected for another try. */
    if (!is_synchronized(&stream->reader) && !stream->queue && is_dns(endpoints))
        stream->next_offset = 0;
    if (stream->ranges.count > MAX_RANGES) {
        drain_queue(context, stream, endpoints, true);
        size_t excess_count = saturating_sub(stream->ranges.count, MAX_RANGES);
        context->drops->gaps += needs_next_bytes(context, stream, endpoints) ? excess_count : 0;
        finish_ranges(context, &stream->ranges, excess_count, endpoints, LOCATION_PAYLOAD);
        stream->min_offset = excess_count ? stream->ranges.ranges[0]->start : stream->min_offset;
    }
}

void prefetch_streams(const stream_context *context, const tcp_stream *const *streams,
                      size_t count) {
    size_t size = get_stream_size(context);
    for (size_t i = 0; i < count; i++)
        prefetch_bytes(streams[i], size);
    for (size_t i = 0; size == sizeof(tcp_stream) && i < count; i++)
        prefetch_range_set(context->search, &streams[i]->ranges);
    for (size_t i = 0; searches_for(context->search, TOKEN_TYPES) && i < count; i++)
        __builtin_prefetch(streams[i]->reader.carry_over);
}

bool is_stream_idle(const stream_context *context, const tcp_stream *stream,
                    const flow_endpoints *endpoints, uint32_t *next_sequence) {
    if (needs_payloads(context->search) || !is_reader_idle(&stream->reader) || stream->queue ||
        !ends_at(&stream->ranges, stream->next_offset) || is_dns(endpoints))
        return false;
    *next_sequence = (uint32_t)stream->next_offset;
    return true;
}

bool leaves_stream_idle(const packet *segment) {
    span payload = segment->payload;
    return !segment->is_syn && !segment->is_fin && !segment->truncated_size &&
           !(may_be_first_byte(*payload.start) &&
             may_start_message(&(framing_state){}, segment, payload));
}

void resume_stream(tcp_stream *stream, uint32_t next_sequence) {
    stream->next_offset += next_sequence - (uint32_t)stream->next_offset;
    stream->ranges.ranges[0]->end = stream->next_offset;
    stream->highest_offset = max_size(stream->highest_offset, stream->next_offset);
}

bool is_stream_complete(const tcp_stream *stream) {
    return stream->fin_offset && stream->ranges.count == 1 &&
           stream->ranges.ranges[0]->is_start_closed &&
           stream->ranges.ranges[0]->end == stream->fin_offset + 1;
}

bool finish_stream(stream_context *context, tcp_stream *stream, const flow_endpoints *endpoints) {
    if (stream->queue)
        drain_queue(context, stream, endpoints, true);
    if (stream->has_needed_gap || needs_next_bytes(context, stream, endpoints))
        context->drops->gaps +=
            saturating_sub(stream->ranges.count, 1 + (size_t)stream->truncated_count);
    interrupt_reader(context, &stream->reader, endpoints);
    finish_ranges(context, &stream->ranges, stream->ranges.count, endpoints, LOCATION_PAYLOAD);
    context->drops->undecoded_bodies += has_undecoded_start(&stream->reader);
    context->drops->undecoded_mail += stream->reader.framing.has_undecodable_mail;
    bool is_http2 = stream->reader.framing.is_http2;
    if (stream->is_pooled)
        return_to_pool(&context->memory, stream, get_stream_size(context));
    else
        free_counted(context, stream, get_stream_size(context));
    return is_http2;
}
