#include "pcap/content_scanner.h"

#include "pcap/cleartext.h"
#include "pcap/range_set.h"

struct content_scanner {
    const char *location;
    bool scans_literals;
    uint64_t scanned_size;
    frame_reference last_frame; /* of the digested bytes */
    stream_buffer *carry_over;
    body_digests digests;
    range_set ranges; /* from offset 1 on */
};

static size_t get_scanner_size(const search_context *search) {
    return sizeof(content_scanner) + get_inline_range_size(search);
}

content_scanner *new_content_scanner(stream_context *context, const char *location,
                                     bool scans_literals) {
    content_scanner *scanner = allocate_counted(context, get_scanner_size(context->search));
    *scanner = (content_scanner){.location = location,
                                 .scans_literals = scans_literals &&
                                                   searches_for(context->search, LITERAL_TYPES)};
    init_range_set(&scanner->ranges);
    return scanner;
}

void scan_content(stream_context *context, content_scanner *scanner, const packet *source,
                  span content) {
    if (is_empty(content))
        return;
    if (scanner->scans_literals) {
        stream_range range = {.type = RANGE_START_MARKER, .location = scanner->location};
        if (scanner->scanned_size == 0)
            add_range(context, &scanner->ranges, source, &range);
        range.type = RANGE_DATA;
        range.offset = 1 + scanner->scanned_size;
        range.bytes = content;
        add_range(context, &scanner->ranges, source, &range);
    }
    stream_cleartext(context, &scanner->carry_over, source, scanner->location, content);
    scanner->scanned_size += span_size(content);
}

void digest_content(stream_context *context, content_scanner *scanner, const packet *source,
                    span content) {
    if (!searches_for(context->search, DIGEST_TYPES) || is_empty(content))
        return;
    context->buffered_bytes -= get_digests_memory(&scanner->digests);
    update_digests(&context->digest_algorithms, &scanner->digests,
                   context->search->rules.listed_types, content);
    context->buffered_bytes += get_digests_memory(&scanner->digests);
    replace_frame(context, &scanner->last_frame, source->frame);
}

void finish_content(stream_context *context, content_scanner **scanner,
                    const flow_endpoints *endpoints, const char *digest_location) {
    content_scanner *finished = *scanner;
    if (!finished)
        return;
    finish_ranges(context, &finished->ranges, finished->ranges.count, endpoints,
                  finished->location);
    flush_cleartext(context, &finished->carry_over, endpoints, finished->location);
    if (digest_location)
        search_digests(context->search, &context->digest_algorithms, &finished->digests,
                       &(packet){.endpoints = *endpoints, .frame = finished->last_frame},
                       digest_location);
    context->buffered_bytes -= get_digests_memory(&finished->digests);
    free_digests(&context->digest_algorithms, &finished->digests);
    replace_frame(context, &finished->last_frame, (frame_reference){});
    free_counted(context, finished, get_scanner_size(context->search));
    *scanner = nullptr;
}
