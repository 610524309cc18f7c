#include "pcap/scan_batch.h"

enum { MAX_BATCH_BYTES = 4 << 20, MAX_PENDING_MATCHES = 1 << 15 };

/* A payload_chunk, with offsets into scan_batch.bytes. */
typedef struct {
    flow_endpoints endpoints;
    frame_reference frame;
    const char *location;
    uint32_t start, new_start, new_end, end;
    bool is_start_closed, is_end_closed, is_flush;
    scan_pass pass;
} batched_chunk;

typedef struct {
    buffer_match match;
    uint32_t chunk;
} pending_match;

static void flush_if_full(scan_batch *batch) {
    if (batch->bytes.size + batch->chunks.size + get_field_batch_size(&batch->fields) +
            batch->frame_bytes + get_origins_size(batch->origins) <
        MAX_BATCH_BYTES)
        return;
    search_batch(batch);
    batch->wait_for_predecessors(batch->owner);
    report_batch(batch);
}

/* Returns the offset of the end of the appended bytes. */
static uint32_t append_bytes(scan_batch *batch, span part) {
    buffer_append(&batch->bytes, part.start, span_size(part));
    return (uint32_t)batch->bytes.size;
}

void add_payload(scan_batch *batch, const packet *source, const payload_chunk *chunk) {
    batched_chunk *added = buffer_extend(&batch->chunks, sizeof *added);
    added->endpoints = source->endpoints;
    added->frame = retain_frame(source->frame);
    added->location = chunk->location;
    added->start = (uint32_t)batch->bytes.size;
    added->new_start = append_bytes(batch, chunk->prefix);
    added->new_end = append_bytes(batch, chunk->new_data);
    added->end = append_bytes(batch, chunk->suffix);
    added->is_start_closed = chunk->is_start_closed;
    added->is_end_closed = chunk->is_end_closed;
    added->is_flush = chunk->is_flush;
    added->pass = source->scan_pass;
    buffer_append_byte(&batch->bytes, '\n');
    batch->frame_bytes += get_retained_size(source->frame);
    if (chunk->prefix_origins)
        copy_origins(&batch->origins, chunk->prefix_origins,
                     chunk->prefix_end - span_size(chunk->prefix), chunk->prefix_end, added->start);
    if (needs_match_context(batch->rules)) {
        append_origin(&batch->origins, (origin){added->new_start, added->new_end, added->frame});
        copy_origins(&batch->origins, chunk->suffix_origins, chunk->suffix_start,
                     chunk->suffix_start + span_size(chunk->suffix), added->new_end);
    }
    flush_if_full(batch);
}

void add_field(scan_batch *batch, const packet *source, const field_description *description,
               span text, bool is_continued) {
    append_field(&batch->fields, source, description, text, batch->bytes.size, is_continued);
    batch->frame_bytes += get_retained_size(source->frame);
    if (!is_continued)
        flush_if_full(batch);
}

/* Returns the frame that completed the match. */
static frame_reference find_match_frame(const scan_batch *batch, const batched_chunk *chunk,
                                        buffer_match match) {
    if (!batch->origins)
        return chunk->frame;
    frame_reference latest = find_latest_frame(batch->origins, match.start, match.end);
    return needs_match_context(batch->rules) || latest.number > chunk->frame.number ? latest
                                                                                    : chunk->frame;
}

static void report_matches(scan_batch *batch) {
    for (size_t i = 0; i < BUFFER_COUNT(&batch->matches, pending_match); i++) {
        pending_match pending = BUFFER_ITEMS(&batch->matches, pending_match)[i];
        buffer_match match = pending.match;
        const batched_chunk *chunk = BUFFER_ITEMS(&batch->chunks, batched_chunk) + pending.chunk;
        report_fields(&batch->fields, batch->rules, match.end);
        if (chunk->pass != SCAN_ONCE &&
            is_repeated_match(batch->rules->repeats, &chunk->endpoints, match.entry, chunk->pass))
            continue;
        batch->rules->on_match(batch->rules->context,
                               &(traffic_match){.endpoints = chunk->endpoints,
                                                .frame = find_match_frame(batch, chunk, match),
                                                .location = chunk->location,
                                                .text = {buffer_data(&batch->bytes) + match.start,
                                                         match.end - match.start},
                                                .entry = match.entry,
                                                .is_suppressed = match.is_suppressed});
    }
    batch->matches.size = 0;
}

/* Whether `chunk` is the first to hold the match together with the context that decides it. */
static bool is_decided_by(const batched_chunk *chunk, const match_rules *rules,
                          buffer_match match) {
    bool is_text = !(rules->listed_types & DIGEST_TYPES) ||
                   riddle_list_set_is_text_entry(rules->set->lists, match.entry);
    size_t after = is_text ? rules->text_context : rules->digest_context;
    size_t before = is_text ? after : after + MAX_ESCAPE_SIZE;
    bool lacks_before = match.start < chunk->start + before;
    bool lacks_after = match.end + after > chunk->end;
    if (chunk->is_flush)
        return (lacks_before && chunk->is_start_closed) || (lacks_after && chunk->is_end_closed);
    return match.end + after > chunk->new_start && match.start < chunk->new_end + before &&
           (!lacks_before || chunk->is_start_closed) && (!lacks_after || chunk->is_end_closed);
}

static void handle_match(void *context, buffer_match match) {
    scan_batch *batch = context;
    const batched_chunk *chunk = BUFFER_ITEMS(&batch->chunks, batched_chunk) + batch->next_chunk;
    for (; chunk->end + 1 < match.end; chunk++)
        batch->next_chunk++;
    assert(batch->next_chunk < BUFFER_COUNT(&batch->chunks, batched_chunk));
    if (match.start < chunk->start || match.end > chunk->end ||
        !is_decided_by(chunk, batch->rules, match))
        return;
    BUFFER_PUSH(&batch->matches, pending_match) =
        (pending_match){match, (uint32_t)batch->next_chunk};
    if (BUFFER_COUNT(&batch->matches, pending_match) == MAX_PENDING_MATCHES) {
        batch->wait_for_predecessors(batch->owner);
        report_matches(batch);
    }
}

void search_batch(scan_batch *batch) {
    search_fields(&batch->fields, batch->rules);
    scan_for_types(&batch->scanner, batch->rules, LITERAL_TYPES, &batch->bytes, handle_match,
                   batch);
}

void report_batch(scan_batch *batch) {
    report_matches(batch);
    report_fields(&batch->fields, batch->rules, SIZE_MAX);
    clear_field_batch(&batch->fields);
    for (size_t i = 0; batch->frame_bytes && i < BUFFER_COUNT(&batch->chunks, batched_chunk); i++)
        release_frame(BUFFER_ITEMS(&batch->chunks, batched_chunk)[i].frame);
    free_origins(batch->origins);
    batch->origins = nullptr;
    batch->bytes.size = batch->chunks.size = batch->frame_bytes = batch->next_chunk = 0;
}

void free_batch(scan_batch *batch) {
    destroy_type_scanner(&batch->scanner);
    buffer_free(&batch->bytes);
    buffer_free(&batch->chunks);
    buffer_free(&batch->matches);
    free_field_batch(&batch->fields);
}
