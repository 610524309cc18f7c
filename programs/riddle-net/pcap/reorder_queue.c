#include "pcap/reorder_queue.h"

static size_t get_segment_memory(const queued_segment *segment) {
    return sizeof *segment + segment->size + get_retained_size(segment->frame);
}

static void insert_segment(stream_context *context, reorder_queue *queue, queued_segment **link,
                           queued_segment header, const uint8_t *bytes) {
    queued_segment *added = check_allocation(malloc(sizeof *added + header.size));
    *added = header;
    added->next = *link;
    retain_frame(added->frame);
    memcpy(added->bytes, bytes, header.size);
    *link = queue->last_inserted = added;
    queue->size += header.size;
    queue->count++;
    queue->unscanned_count += !header.is_scanned;
    context->buffered_bytes += get_segment_memory(added);
}

void enqueue_segment(stream_context *context, reorder_queue **queue, const packet *segment,
                     uint64_t offset, bool is_scanned) {
    assert(!is_empty(segment->payload));
    if (!*queue) {
        *queue = check_allocation(calloc(1, sizeof **queue));
        context->buffered_bytes += sizeof **queue;
    }
    queued_segment *hint = (*queue)->last_inserted;
    queued_segment **link =
        hint && hint->offset + hint->size <= offset ? &hint->next : &(*queue)->first;
    for (span rest = segment->payload; !is_empty(rest); link = &(*link)->next) {
        queued_segment *next = *link;
        if (next && next->offset <= offset) {
            size_t overlap_size = saturating_sub(next->offset + next->size, offset);
            offset += span_size(consume_up_to(&rest, overlap_size));
            continue;
        }
        span part = consume_up_to(&rest, next ? next->offset - offset : SIZE_MAX);
        insert_segment(context, *queue, link,
                       (queued_segment){.offset = offset,
                                        .frame = segment->frame,
                                        .size = (uint32_t)span_size(part),
                                        .truncated_size =
                                            is_empty(rest) ? (uint32_t)segment->truncated_size : 0,
                                        .is_scanned = is_scanned,
                                        .lacks_fragments = segment->lacks_fragments},
                       part.start);
        offset += span_size(part);
    }
}

queued_segment *find_segment(const reorder_queue *queue, uint64_t offset) {
    queued_segment *segment = queue ? queue->first : nullptr;
    while (segment && segment->offset < offset)
        segment = segment->next;
    return segment;
}

void remove_segment(stream_context *context, reorder_queue **queue, queued_segment *segment) {
    queued_segment **link = &(*queue)->first;
    while (*link != segment)
        link = &(*link)->next;
    *link = segment->next;
    if ((*queue)->last_inserted == segment)
        (*queue)->last_inserted = nullptr;
    (*queue)->size -= segment->size;
    (*queue)->unscanned_count -= !segment->is_scanned;
    context->buffered_bytes -= get_segment_memory(segment);
    release_frame(segment->frame);
    free(segment);
    if (--(*queue)->count == 0) {
        assert(!(*queue)->first && !(*queue)->size && !(*queue)->unscanned_count);
        context->buffered_bytes -= sizeof **queue;
        free(*queue);
        *queue = nullptr;
    }
}

void free_reorder_queue(stream_context *context, reorder_queue **queue) {
    while (*queue)
        remove_segment(context, queue, (*queue)->first);
}
