/* A match in traffic, and the rules that every batch of a search shares. */
#ifndef RIDDLE_PCAP_MATCH_H
#define RIDDLE_PCAP_MATCH_H

#include "lists/set.h"
#include "pcap/repeat_filter.h"

/* Sets of entry types, with the bit 1 << type for each. */
enum : unsigned {
    TEXT_TYPES = 1U << RIDDLE_TEXT,
    DOMAIN_TYPES = 1U << RIDDLE_DOMAIN,
    URL_TYPES = 1U << RIDDLE_URL,
    EMAIL_TYPES = 1U << RIDDLE_EMAIL,
    GLOB_TYPES = 1U << RIDDLE_GLOB,
    ADDRESS_TYPES = 1U << RIDDLE_IPV4 | 1U << RIDDLE_IPV6,
    DIGEST_TYPES = 1U << RIDDLE_MD5 | 1U << RIDDLE_SHA1 | 1U << RIDDLE_SHA256 | 1U << RIDDLE_SHA512,
    ALL_TYPES = (1U << RIDDLE_ENTRY_TYPES) - 1,
    /* A match has a bounded size, so segments can be scanned in any order, with an overlap. */
    LITERAL_TYPES = TEXT_TYPES | DIGEST_TYPES,
    /* A match depends on a whole token or line, so cleartext is scanned in order. */
    TOKEN_TYPES = ALL_TYPES & ~LITERAL_TYPES & ~ADDRESS_TYPES,
    /* The types that a host name can match. */
    NAME_TYPES = TEXT_TYPES | DOMAIN_TYPES | URL_TYPES | GLOB_TYPES,
    /* The TOKEN_TYPES whose matches may contain spaces. */
    LINE_TYPES = TOKEN_TYPES & ~(DOMAIN_TYPES | URL_TYPES | EMAIL_TYPES),
};

typedef struct {
    flow_endpoints endpoints;
    frame_reference frame;
    const char *location; /* the "where" column */
    riddle_bytes text;
    uint32_t entry;
    bool is_suppressed; /* by --except */
} traffic_match;

typedef struct {
    const list_set *set;
    void (*on_match)(void *context, const traffic_match *match);
    void *context;
    repeat_filter *repeats;        /* used only while reporting, which is serial */
    bool reports_covering_entries; /* not only the narrowest entry, for --tally */
    unsigned listed_types;
    /* The number of bytes on each side of a text or digest match that can invalidate it. */
    size_t text_context, digest_context;
} match_rules;

/* Whether a literal match may have to wait for later packets. */
static inline bool needs_match_context(const match_rules *rules) {
    return rules->text_context || rules->listed_types & DIGEST_TYPES;
}

#endif
