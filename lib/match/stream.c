/* Scans a text that arrives in pieces. The stream buffers the bytes before each piece boundary,
 * scans the end positions just after the boundary in that buffer, and scans the rest of the
 * piece in place. */
#include <assert.h>
#include <stdlib.h>

#include "match/report.h"

struct riddle_stream {
    const riddle_matcher *matcher;
    report_state state;
    uint64_t received; /* the number of bytes received */
    uint64_t scanned;  /* the number of end positions scanned */
    uint8_t *buffer;   /* the most recent bytes received */
    size_t buffer_size;
    size_t before, after; /* the context needed around an end position */
};

/* Returns the number of bytes needed on each side of a piece boundary. */
static size_t get_overlap(const riddle_stream *stream) {
    return stream->before + stream->after;
}

riddle_stream *riddle_stream_new(const riddle_matcher *matcher,
                                 const riddle_scan_options *options) {
    riddle_stream initial = {.matcher = matcher,
                             .state.options = options ? *options : (riddle_scan_options){}};
    initial.before = get_context_before(matcher);
    initial.after = get_context_after(matcher, &initial.state.options);
    size_t queued = initial.state.options.report == RIDDLE_LEFTMOST_LONGEST
                        ? riddle_get_queue_capacity(matcher)
                        : 0;
    riddle_stream *stream =
        malloc(sizeof *stream + queued * sizeof(riddle_match) + 2 * get_overlap(&initial));
    if (!stream)
        return nullptr;
    *stream = initial;
    stream->state.queue = (match_queue){.items = (riddle_match *)(stream + 1), .capacity = queued};
    stream->buffer = (uint8_t *)(stream->state.queue.items + queued);
    return stream;
}

void riddle_stream_free(riddle_stream *stream) {
    free(stream);
}

static scan_state start_scan(riddle_stream *stream, riddle_scratch *scratch,
                             riddle_match_fn *on_match, void *context) {
    return (scan_state){.matcher = stream->matcher,
                        .scratch = scratch,
                        .state = &stream->state,
                        .on_match = on_match,
                        .context = context};
}

/* Scans the new end positions in `last`, the most recent bytes, except the final
 * `deferred_count`, which need more input. */
static void scan_tail(riddle_stream *stream, scan_state *scan, riddle_bytes last,
                      size_t deferred_count) {
    uint64_t offset = stream->received - last.size;
    uint64_t to = max_size(stream->scanned, saturating_sub(stream->received, deferred_count));
    assert(stream->scanned >= offset);
    riddle_scan_range(scan, last, offset, stream->scanned - offset, to - offset);
    stream->scanned = to;
}

static riddle_bytes get_buffered_bytes(const riddle_stream *stream) {
    return (riddle_bytes){stream->buffer, stream->buffer_size};
}

static void buffer_tail(riddle_stream *stream, const uint8_t *end) {
    stream->buffer_size = get_overlap(stream);
    memmove(stream->buffer, end - stream->buffer_size, stream->buffer_size);
}

bool riddle_stream_scan(riddle_stream *stream, riddle_scratch *scratch, riddle_bytes piece,
                        riddle_match_fn *on_match, void *context) {
    if (piece.size == 0)
        return !stream->state.stopped;
    scan_state scan = start_scan(stream, scratch, on_match, context);
    size_t head = min_size(piece.size, get_overlap(stream));
    if (stream->buffer_size + head > 2 * get_overlap(stream))
        buffer_tail(stream, stream->buffer + stream->buffer_size);
    memcpy(stream->buffer + stream->buffer_size, piece.data, head);
    stream->buffer_size += head;
    stream->received += head;
    scan_tail(stream, &scan, get_buffered_bytes(stream), stream->after);
    if (head < piece.size) {
        stream->received += piece.size - head;
        scan_tail(stream, &scan, piece, stream->after);
        buffer_tail(stream, (const uint8_t *)piece.data + piece.size);
    }
    riddle_flush_queue(&scan, stream->scanned);
    return !stream->state.stopped;
}

bool riddle_stream_finish(riddle_stream *stream, riddle_scratch *scratch, riddle_match_fn *on_match,
                          void *context) {
    scan_state scan = start_scan(stream, scratch, on_match, context);
    scan_tail(stream, &scan, get_buffered_bytes(stream), 0);
    riddle_flush_queue(&scan, UINT64_MAX);
    bool completed = !stream->state.stopped;
    match_queue queue = {.items = stream->state.queue.items,
                         .capacity = stream->state.queue.capacity};
    stream->state = (report_state){.options = stream->state.options, .queue = queue};
    stream->received = stream->scanned = stream->buffer_size = 0;
    return completed;
}
