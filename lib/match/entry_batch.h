/* Reads a list's entries in batches, for the kernels that build the index. */
#ifndef RIDDLE_MATCH_ENTRY_BATCH_H
#define RIDDLE_MATCH_ENTRY_BATCH_H

#include "match/window_hash.h"

/* The number of bytes before an entry's end that the reader of a batch may load. */
enum { MAX_LOOKBEHIND = MAX_WINDOW + 64 };

/* The entries at the start of the list, before which too few bytes are
 * readable, are read from a padded copy. */
typedef struct {
    const riddle_entries *entries;
    uint8_t padded_start[2 * MAX_LOOKBEHIND];
} entry_reader;

typedef struct {
    size_t count;
    size_t byte_count; /* from the first entry to the last */
    const uint8_t *ends[BATCH_SIZE];
    lane_array sizes;
} entry_batch;

static inline void init_entry_reader(entry_reader *reader, const riddle_entries *entries) {
    reader->entries = entries;
    memset(reader->padded_start, 0, sizeof reader->padded_start);
    memcpy(reader->padded_start + MAX_LOOKBEHIND, entries->bytes.data,
           min_size(entries->used, MAX_LOOKBEHIND));
}

/* Reads up to BATCH_SIZE of the entries [first, end), and pads the batch with empty entries to a
 * multiple of LANE_COUNT. */
static inline void read_batch(const entry_reader *reader, size_t first, size_t end,
                              entry_batch *restrict batch) {
    const uint8_t *bytes = reader->entries->bytes.data;
    const uint8_t *padded = reader->padded_start + MAX_LOOKBEHIND;
    const uint64_t *spans = entry_span(reader->entries, first);
    size_t count = min_size(end - first, BATCH_SIZE);
    for (size_t i = 0; i < count; i++) {
        size_t size = spans[i] & RIDDLE_MAX_ENTRY_SIZE;
        size_t end_offset = (spans[i] >> ENTRY_SIZE_BITS) + size;
        batch->ends[i] = (end_offset <= MAX_LOOKBEHIND ? padded : bytes) + end_offset;
        batch->sizes.values[i] = (uint32_t)size;
    }
    for (size_t i = count; i % LANE_COUNT; i++) {
        batch->ends[i] = padded;
        batch->sizes.values[i] = 0;
    }
    batch->count = count;
    batch->byte_count = (spans[count - 1] - spans[0]) >> ENTRY_SIZE_BITS;
}

static inline entry_view get_batch_entry(const entry_batch *batch, size_t index) {
    return (entry_view){batch->ends[index], batch->sizes.values[index]};
}

#endif
