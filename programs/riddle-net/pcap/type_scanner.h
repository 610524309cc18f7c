/* Scans buffers for some of a list's entry types, and collects the matches. */
#ifndef RIDDLE_PCAP_TYPE_SCANNER_H
#define RIDDLE_PCAP_TYPE_SCANNER_H

#include "pcap/match.h"

typedef struct {
    uint32_t start, end, entry;
    bool is_suppressed;
} buffer_match;

/* Receives the matches in the order of their ends, with the suppressed ones among them. */
typedef void buffer_match_fn(void *context, buffer_match match);

/* A zero-initialized scanner is ready. */
typedef struct {
    riddle_set_scanner *scanner;
    buffer suppressed; /* of buffer_match */
} type_scanner;

/* `rules` and `types` must be the same in every call. */
void scan_for_types(type_scanner *scanner, const match_rules *rules, unsigned types,
                    const buffer *bytes, buffer_match_fn *on_match, void *context);

void destroy_type_scanner(type_scanner *scanner);

/* Returns the bit of the entry's type, or `default_type` if the list is a Bloom filter. */
unsigned get_type_bit(const match_rules *rules, uint32_t entry, unsigned default_type);

#endif
