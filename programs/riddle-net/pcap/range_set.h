/* Records which bytes of a stream have arrived, and scans them for LITERAL_TYPES in any order.
 *
 * The set stores its contiguous ranges, and of each range only the edges that a match could cross:
 *
 *     |head ........ tail|      |whole range|      |head .... tail|
 */
#ifndef RIDDLE_PCAP_RANGE_SET_H
#define RIDDLE_PCAP_RANGE_SET_H

#include "pcap/stream_context.h"

typedef struct {
    uint64_t start, end;
    origin_list *origins; /* of `edges`, if needs_match_context */
    uint32_t capacity;
    bool is_start_closed;  /* the range starts with the stream's start marker */
    bool is_inline;        /* stored in the allocation of the set's owner */
    bool ends_in_newlines; /* the whole tail stands in for RANGE_ENCODED bytes */
    uint8_t edges[];       /* all bytes, or max_match_span bytes from each end of a longer range */
} contiguous_range;

/* Most streams have only one range. If its edges are small, that range is stored inline, which
 * saves a cache miss and an allocation. So a set must be the last member of its owner, and be
 * followed by get_inline_range_size bytes. It must not be moved. */
typedef struct {
    uint32_t count, capacity;
    contiguous_range **ranges; /* sorted, and never adjacent */
    contiguous_range *inline_ranges[2];
} range_set;

typedef enum : uint8_t {
    RANGE_DATA,
    RANGE_ENCODED,      /* bytes that are scanned in their decoded form instead, or ciphertext */
    RANGE_START_MARKER, /* a marker occupies one offset, and is scanned as a newline */
    RANGE_END_MARKER,
} range_type;

typedef struct {
    range_type type;
    uint64_t offset;
    span bytes; /* ignored for a marker */
    const char *location;
    /* Optional: the frames of the bytes before `offset`, if they may be later than this one's. */
    const origin_list *earlier_origins;
} stream_range;

size_t get_inline_range_size(const search_context *search);
void init_range_set(range_set *set);

/* Whether the set is one range that ends at `offset`, as in a stream without loss or reordering. */
static inline bool ends_at(const range_set *set, uint64_t offset) {
    return set->count == 1 && set->ranges[0]->end == offset;
}

/* Returns the size of the longest prefix of the `size` bytes at `offset` that is either all new or
 * all in the set, and says in `*is_new` which. */
size_t measure_uniform_prefix(const range_set *set, uint64_t offset, size_t size, bool *is_new);

/* `range` must be all new, and not empty. */
void add_range(stream_context *context, range_set *set, const packet *source,
               const stream_range *range);

/* Reports the matches that waited for bytes beyond the edges of the first `count` ranges, and
 * removes those ranges. Removing all of them frees the set. */
void finish_ranges(stream_context *context, range_set *set, size_t count,
                   const flow_endpoints *endpoints, const char *location);

/* Prefetches the last range, if it is not inline. */
void prefetch_range_set(const search_context *search, const range_set *set);

#endif
