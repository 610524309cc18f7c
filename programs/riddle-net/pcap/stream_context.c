#include "pcap/stream_context.h"

enum { MIN_CAPACITY = 88 }; /* with the header and malloc's own, two cache lines */

void destroy_stream_context(stream_context *context) {
    assert(context->buffered_bytes == 0);
    free_pool(&context->memory);
    buffer_free(&context->newlines);
    buffer_free(&context->decoder_output);
    free_digest_algorithms(&context->digest_algorithms);
}

void *allocate_counted(stream_context *context, size_t size) {
    context->buffered_bytes += size;
    return check_allocation(malloc(size));
}

void free_counted(stream_context *context, void *memory, size_t size) {
    context->buffered_bytes -= size;
    free(memory);
}

void replace_frame(stream_context *context, frame_reference *holder, frame_reference frame) {
    context->buffered_bytes += get_retained_size(retain_frame(frame)) - get_retained_size(*holder);
    release_frame(*holder);
    *holder = frame;
}

static size_t get_allocation_size(const stream_buffer *buffered) {
    return buffered ? sizeof *buffered + buffered->capacity : 0;
}

void append_to_stream_buffer(stream_context *context, stream_buffer **buffered, span bytes,
                             frame_reference frame) {
    stream_buffer header = *buffered ? **buffered : (stream_buffer){};
    size_t size = header.size + span_size(bytes);
    assert(size <= UINT32_MAX / 2);
    if (!*buffered || size > header.capacity) {
        header.capacity = (uint32_t)max_size(size, max_size(MIN_CAPACITY, 2 * (size_t)header.size));
        context->buffered_bytes -= get_allocation_size(*buffered);
        *buffered = check_allocation(realloc(*buffered, sizeof header + header.capacity));
        **buffered = header;
        context->buffered_bytes += get_allocation_size(*buffered);
    }
    memcpy((*buffered)->bytes + header.size, bytes.start, span_size(bytes));
    (*buffered)->size = (uint32_t)size;
    replace_frame(context, &(*buffered)->last_frame, frame);
}

void free_stream_buffer(stream_context *context, stream_buffer **buffered) {
    if (!*buffered)
        return;
    replace_frame(context, &(*buffered)->last_frame, (frame_reference){});
    context->buffered_bytes -= get_allocation_size(*buffered);
    free(*buffered);
    *buffered = nullptr;
}
