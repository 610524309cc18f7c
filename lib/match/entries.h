#ifndef RIDDLE_MATCH_ENTRIES_H
#define RIDDLE_MATCH_ENTRIES_H

#include "base/byte_set.h"
#include "base/file_lease.h"
#include "base/memory.h"
#include "riddle/entries.h"
#include "text/charset.h"

enum {
    /* Padding before the first entry, so that the 16 bytes before any entry's end can be loaded. */
    ENTRIES_FRONT_PADDING = 16,
    ENTRY_SIZE_BITS = 24,
};

constexpr uint64_t MAX_ENTRY_BYTES = UINT64_C(1) << (64 - ENTRY_SIZE_BITS); /* of all entries */

typedef enum { CASE_FOLDING_NONE, CASE_FOLDING_ASCII, CASE_FOLDING_UNICODE } case_folding;

struct riddle_entries {
    riddle_region bytes; /* the entries, possibly with separators between them */
    riddle_region spans; /* a uint64_t for each entry: offset << ENTRY_SIZE_BITS | size */
    size_t used, count;
    byte_set alphabet;   /* a superset of the bytes of all entries */
    bool skips_alphabet; /* set by an owner that will build no matcher */
    case_folding folding;
    riddle_kernel kernel;
    file_lease *lease; /* unless nullptr, `bytes` starts with a read-only file; see entry_file.h */
};

static inline bool has_lost_file(const riddle_entries *entries) {
    return entries->lease && entries->lease->is_lost;
}

static inline uint64_t make_span(size_t offset, size_t size) {
    return offset << ENTRY_SIZE_BITS | size;
}

typedef struct {
    const uint8_t *end; /* one past the last byte: the matcher compares backwards */
    size_t size;
} entry_view;

static inline const uint64_t *entry_span(const riddle_entries *entries, size_t index) {
    return (const uint64_t *)entries->spans.data + index;
}

static inline entry_view get_entry_view(const riddle_entries *entries, size_t index) {
    uint64_t word = *entry_span(entries, index);
    size_t size = word & RIDDLE_MAX_ENTRY_SIZE;
    return (entry_view){(const uint8_t *)entries->bytes.data + (word >> ENTRY_SIZE_BITS) + size,
                        size};
}

typedef struct entry_lines entry_lines; /* see entry_lines.h */

/* Adds each of `lines`, and copies their text unless it lies in the file that `entries` maps. */
riddle_status riddle_entries_add_split_lines(riddle_entries *entries, const entry_lines *lines);

/* Adds a copy of each entry of `source`, which need not have its alphabet. */
riddle_status riddle_entries_add_all(riddle_entries *entries, const riddle_entries *source);

/* Sets `*folded` to a case-folded copy of `entries`, or to nullptr if folding would change
 * nothing. */
riddle_status riddle_entries_folded_copy(const riddle_entries *entries,
                                         const riddle_charset *charset, riddle_entries **folded);

#endif
