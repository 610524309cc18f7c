/* Scans a text that arrives in chunks, by passing whole lines to a riddle_set_scanner. */
#include <stdlib.h>

#include "base/array.h"
#include "riddle/list_set.h"
#include "text/span.h"

struct riddle_set_stream {
    riddle_set_scanner *scanner;
    uint8_t terminator;
    riddle_array partial_line;
    uint64_t scanned_size;
    bool is_stopped;
    const riddle_set_scan *scan; /* the caller's, during a call */
};

riddle_status riddle_set_stream_new(riddle_set_stream **stream, const riddle_list_set *set,
                                    const riddle_set_scanner_options *options) {
    if (!(*stream = calloc(1, sizeof **stream)))
        return RIDDLE_ERROR_MEMORY;
    (*stream)->terminator = options && options->line_end == RIDDLE_NUL ? '\0' : '\n';
    riddle_status status = riddle_set_scanner_new(&(*stream)->scanner, set, options);
    if (status != RIDDLE_OK) {
        free(*stream);
        *stream = nullptr;
    }
    return status;
}

void riddle_set_stream_free(riddle_set_stream *stream) {
    if (!stream)
        return;
    riddle_set_scanner_free(stream->scanner);
    array_free(&stream->partial_line);
    free(stream);
}

static bool forward(riddle_set_stream *stream, riddle_match_fn *callback, riddle_match match) {
    match.offset += stream->scanned_size;
    stream->is_stopped = !callback(stream->scan->context, match);
    return !stream->is_stopped;
}

static bool forward_match(void *context, riddle_match match) {
    riddle_set_stream *stream = context;
    return forward(stream, stream->scan->on_match, match);
}

static bool forward_suppressed(void *context, riddle_match match) {
    riddle_set_stream *stream = context;
    return forward(stream, stream->scan->on_suppressed, match);
}

static riddle_status scan_lines(riddle_set_stream *stream, const riddle_set_scan *scan,
                                riddle_bytes lines) {
    if (stream->is_stopped || lines.size == 0)
        return RIDDLE_OK;
    riddle_set_scan forwarding = *scan;
    forwarding.on_match = forward_match;
    forwarding.on_suppressed = scan->on_suppressed ? forward_suppressed : nullptr;
    forwarding.context = stream;
    stream->scan = scan;
    riddle_status status = riddle_set_scanner_scan(stream->scanner, &forwarding, lines);
    stream->scanned_size += lines.size;
    return status;
}

static riddle_status buffer_text(riddle_set_stream *stream, span text) {
    return stream->is_stopped || array_append(&stream->partial_line, text.start, span_size(text))
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

static riddle_status scan_buffered_line(riddle_set_stream *stream, const riddle_set_scan *scan) {
    riddle_status status = scan_lines(stream, scan, array_to_bytes(&stream->partial_line));
    stream->partial_line.size = 0;
    return status;
}

riddle_status riddle_set_stream_scan(riddle_set_stream *stream, const riddle_set_scan *scan,
                                     riddle_bytes chunk) {
    span rest = span_from_bytes(chunk);
    const uint8_t *last_terminator = memrchr(rest.start, stream->terminator, span_size(rest));
    if (!last_terminator)
        return buffer_text(stream, rest);
    riddle_status status = RIDDLE_OK;
    if (stream->partial_line.size) {
        span line_end = {rest.start, find_byte(rest, stream->terminator) + 1};
        rest.start = line_end.end;
        if ((status = buffer_text(stream, line_end)) == RIDDLE_OK)
            status = scan_buffered_line(stream, scan);
    }
    if (status == RIDDLE_OK)
        status = scan_lines(stream, scan, span_to_bytes((span){rest.start, last_terminator + 1}));
    return status == RIDDLE_OK ? buffer_text(stream, (span){last_terminator + 1, rest.end})
                               : status;
}

riddle_status riddle_set_stream_finish(riddle_set_stream *stream, const riddle_set_scan *scan) {
    riddle_status status = scan_buffered_line(stream, scan);
    stream->scanned_size = 0;
    stream->is_stopped = false;
    return status;
}
