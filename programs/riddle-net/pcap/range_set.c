#include "pcap/range_set.h"

enum { MAX_INLINE_EDGES_SIZE = 512 };

/* In this file, `edge_size` is search_context.max_match_span. */

static size_t get_edges_size(const contiguous_range *range, size_t edge_size) {
    return min_size(range->end - range->start, 2 * edge_size);
}

static span get_edges(const contiguous_range *range, size_t edge_size) {
    return (span){range->edges, range->edges + get_edges_size(range, edge_size)};
}

static span get_head(const contiguous_range *range, size_t edge_size) {
    return range
               ? (span){range->edges, range->edges + min_size(range->end - range->start, edge_size)}
               : span_from_string("");
}

static span get_tail(const contiguous_range *range, size_t edge_size) {
    if (!range)
        return span_from_string("");
    const uint8_t *end = get_edges(range, edge_size).end;
    return (span){end - min_size(range->end - range->start, edge_size), end};
}

static size_t get_range_memory(const contiguous_range *range) {
    return (range->is_inline ? 0 : sizeof *range + range->capacity) +
           (range->origins ? get_origins_size(range->origins) : 0);
}

static void free_range(stream_context *context, contiguous_range *range) {
    context->buffered_bytes -= get_range_memory(range);
    free_origins(range->origins);
    if (!range->is_inline)
        free(range);
}

size_t get_inline_range_size(const search_context *search) {
    size_t edges_size = 2 * search->max_match_span;
    return edges_size <= MAX_INLINE_EDGES_SIZE
               ? round_up(sizeof(contiguous_range) + edges_size, alignof(contiguous_range))
               : 0;
}

void init_range_set(range_set *set) {
    *set = (range_set){.capacity = COUNT_OF(set->inline_ranges), .ranges = set->inline_ranges};
}

static contiguous_range *new_range(const search_context *search, range_set *set, uint64_t offset,
                                   size_t size) {
    bool is_inline = !set->count && get_inline_range_size(search);
    size_t capacity = min_size(is_inline ? SIZE_MAX : size, 2 * search->max_match_span);
    contiguous_range *range =
        is_inline ? (void *)(set + 1) : check_allocation(malloc(sizeof *range + capacity));
    *range = (contiguous_range){
        .start = offset, .end = offset, .capacity = (uint32_t)capacity, .is_inline = is_inline};
    return range;
}

/* Returns the range, possibly reallocated, with capacity for `size` bytes of edges. */
static contiguous_range *reserve_edges(contiguous_range *range, size_t size, size_t edge_size) {
    if (range->capacity >= size)
        return range;
    assert(!range->is_inline);
    /* A range that has grown once is likely to grow again. */
    range->capacity = (uint32_t)min_size(4 * size, 2 * edge_size);
    return check_allocation(realloc(range, sizeof *range + range->capacity));
}

/* Extends the range to `end`. `bytes` are the added bytes, or only their edges. */
static contiguous_range *extend_range(contiguous_range *range, span bytes, uint64_t end,
                                      size_t edge_size) {
    size_t old_size = get_edges_size(range, edge_size), size = span_size(bytes);
    range = reserve_edges(range, min_size(old_size + size, 2 * edge_size), edge_size);
    range->end = end;
    size_t head_size = min_size(saturating_sub(edge_size, old_size), size);
    if (head_size)
        memcpy(range->edges + old_size, bytes.start, head_size);
    old_size += head_size;
    size_t tail_size = min_size(size - head_size, edge_size);
    size_t discarded_size = saturating_sub(old_size + tail_size, 2 * edge_size);
    if (discarded_size && tail_size < edge_size)
        memmove(range->edges + edge_size, range->edges + edge_size + discarded_size,
                edge_size - tail_size);
    if (tail_size)
        memcpy(range->edges + old_size - discarded_size, bytes.end - tail_size, tail_size);
    return range;
}

static void free_range_table(stream_context *context, range_set *set) {
    if (set->ranges == set->inline_ranges)
        return;
    context->buffered_bytes -= set->capacity * sizeof(contiguous_range *);
    free(set->ranges);
}

static void grow_range_table(stream_context *context, range_set *set) {
    uint32_t capacity = 2 * set->capacity + 2;
    contiguous_range **grown = check_allocation(calloc(capacity, sizeof(contiguous_range *)));
    memcpy(grown, set->ranges, set->count * sizeof(contiguous_range *));
    free_range_table(context, set);
    set->ranges = grown;
    set->capacity = capacity;
    context->buffered_bytes += capacity * sizeof(contiguous_range *);
}

/* Replaces `replaced_count` ranges, starting at `index`, with `merged`. */
static void replace_ranges(stream_context *context, range_set *set, size_t index,
                           uint32_t replaced_count, contiguous_range *merged) {
    if (!replaced_count && set->count == set->capacity)
        grow_range_table(context, set);
    if (replaced_count != 1)
        memmove(set->ranges + index + 1, set->ranges + index + replaced_count,
                (set->count - index - replaced_count) * sizeof(contiguous_range *));
    set->count += 1 - replaced_count;
    set->ranges[index] = merged;
}

/* Returns the number of ranges that start at or before `offset`. */
static size_t count_ranges_up_to(const range_set *set, uint64_t offset) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle]->start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t measure_uniform_prefix(const range_set *set, uint64_t offset, size_t size, bool *is_new) {
    size_t index = count_ranges_up_to(set, offset);
    size_t overlap_size = index ? saturating_sub(set->ranges[index - 1]->end, offset) : 0;
    *is_new = overlap_size == 0;
    return min_size(size, overlap_size         ? overlap_size
                          : index < set->count ? set->ranges[index]->start - offset
                                               : size);
}

/* Returns the edges of a range of `size` newlines. */
static span get_newlines(stream_context *context, size_t size) {
    size = min_size(size, max_size(1, 2 * context->search->max_match_span));
    size_t missing_size = saturating_sub(size, context->newlines.size);
    memset(buffer_extend(&context->newlines, missing_size), '\n', missing_size);
    return span_from_bytes((riddle_bytes){buffer_data(&context->newlines), size});
}

static void record_origin(contiguous_range *merged, origin added, const contiguous_range *right,
                          size_t edge_size) {
    append_origin(&merged->origins, added);
    if (right)
        copy_origins(&merged->origins, right->origins, right->start, right->end, right->start);
    erase_origins(merged->origins, merged->start + edge_size,
                  saturating_sub(merged->end, edge_size));
}

void add_range(stream_context *context, range_set *set, const packet *source,
               const stream_range *range) {
    size_t edge_size = context->search->max_match_span;
    size_t size = range->type <= RANGE_ENCODED ? span_size(range->bytes) : 1;
    uint64_t start = range->offset, end = start + size;
    size_t index = count_ranges_up_to(set, start);
    assert(size > 0 && (index == 0 || set->ranges[index - 1]->end <= start));
    assert(index == set->count || end <= set->ranges[index]->start);
    contiguous_range *left =
        index && set->ranges[index - 1]->end == start ? set->ranges[index - 1] : nullptr;
    contiguous_range *right =
        index < set->count && set->ranges[index]->start == end ? set->ranges[index] : nullptr;
    if (left && !right &&
        (!edge_size || (range->type == RANGE_ENCODED && left->ends_in_newlines))) {
        left->end = end;
        return;
    }
    span bytes = range->type == RANGE_DATA ? range->bytes : get_newlines(context, size);
    bool has_context = needs_match_context(&context->search->rules);
    bool is_start_closed = left ? left->is_start_closed : range->type == RANGE_START_MARKER;
    /* Newlines hold no match, but may complete the context of one. */
    if (edge_size && (range->type == RANGE_DATA || (has_context && (left || right))))
        add_payload(
            context->search->current_batch, source,
            &(payload_chunk){.prefix = get_tail(left, edge_size),
                             .new_data = bytes,
                             .suffix = get_head(right, edge_size),
                             .location = range->location,
                             .prefix_end = start,
                             .suffix_start = end,
                             .prefix_origins =
                                 left && has_context ? left->origins : range->earlier_origins,
                             .suffix_origins = right ? right->origins : nullptr,
                             .is_start_closed = is_start_closed &&
                                                (!left || left->end - left->start <= edge_size)});
    if (left)
        context->buffered_bytes -= get_range_memory(left);
    contiguous_range *merged = left ? left : new_range(context->search, set, start, size);
    merged = extend_range(merged, bytes, end, edge_size);
    if (right)
        merged = extend_range(merged, get_edges(right, edge_size), right->end, edge_size);
    merged->is_start_closed = is_start_closed;
    merged->ends_in_newlines = range->type == RANGE_ENCODED && !right && size >= 2 * edge_size;
    if (has_context)
        record_origin(merged, (origin){start, end, source->frame}, right, edge_size);
    context->buffered_bytes += get_range_memory(merged);
    if (right)
        free_range(context, right);
    replace_ranges(context, set, index - (left != nullptr), (left ? 1U : 0) + (right ? 1U : 0),
                   merged);
}

static void flush_edges(const search_context *search, const contiguous_range *range,
                        const packet *source, const char *location) {
    size_t edge_size = search->max_match_span;
    bool is_whole = range->end - range->start <= 2 * edge_size;
    payload_chunk edge = {.prefix =
                              is_whole ? get_edges(range, edge_size) : get_head(range, edge_size),
                          .location = location,
                          .prefix_end = is_whole ? range->end : range->start + edge_size,
                          .prefix_origins = range->origins,
                          .is_start_closed = !range->is_start_closed,
                          .is_end_closed = is_whole,
                          .is_flush = true};
    if (edge.is_start_closed || edge.is_end_closed)
        add_payload(search->current_batch, source, &edge);
    if (is_whole)
        return;
    edge.prefix = get_tail(range, edge_size);
    edge.prefix_end = range->end;
    edge.is_start_closed = false;
    edge.is_end_closed = true;
    add_payload(search->current_batch, source, &edge);
}

void finish_ranges(stream_context *context, range_set *set, size_t count,
                   const flow_endpoints *endpoints, const char *location) {
    assert(count <= set->count);
    for (size_t i = 0; i < count; i++) {
        if (set->ranges[i]->origins)
            flush_edges(context->search, set->ranges[i], &(packet){.endpoints = *endpoints},
                        location);
        free_range(context, set->ranges[i]);
    }
    set->count -= (uint32_t)count;
    if (set->count)
        memmove(set->ranges, set->ranges + count, set->count * sizeof(contiguous_range *));
    else
        free_range_table(context, set);
}

void prefetch_range_set(const search_context *search, const range_set *set) {
    if (set->count && !get_inline_range_size(search))
        prefetch_bytes(set->ranges[set->count - 1], MAX_INLINE_EDGES_SIZE);
}
