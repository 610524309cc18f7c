/* What the list needs of the traffic, and the calls through which the parsers submit it. Each call
 * does nothing if the list has no entry of a type that it searches for. */
#ifndef RIDDLE_PCAP_SEARCH_H
#define RIDDLE_PCAP_SEARCH_H

#include "pcap/scan_batch.h"

#define LOCATION_PAYLOAD "payload"

typedef struct {
    match_rules rules;
    size_t max_match_span; /* the longest literal match with its context; 0 without LITERAL_TYPES */
    bool scans_whole_lines;    /* cleartext may be split only at line ends, not at any space */
    scan_batch *current_batch; /* set by the caller; receives the matches and the data to scan */
    buffer url;
} search_context;

static inline bool searches_for(const search_context *search, unsigned types) {
    return search->rules.listed_types & types;
}

/* False for a list of only addresses, which needs no more than the first messages of a stream. */
static inline bool needs_payloads(const search_context *search) {
    return searches_for(search, ALL_TYPES & ~ADDRESS_TYPES);
}

/* Prints an error and returns false if `set` cannot be searched in traffic. The caller then sets
 * the callback in `search->rules`. */
bool init_search(search_context *search, const list_set *set);
void destroy_search(search_context *search);

/* `address` has 4 or 16 bytes in network order. */
void search_address(search_context *search, const packet *source, const char *location,
                    riddle_bytes address);
void search_flow_addresses(search_context *search, const packet *first);
void search_digest(search_context *search, const packet *source, const char *location,
                   riddle_entry_type type, const uint8_t *digest);

/* `description` is a FIELD_NAME or FIELD_DNS_NAME. A name may be an IP address in text form. */
void search_name(search_context *search, const packet *source, field_description description,
                 span name);

/* Describes a name that the payload holds in one piece, so that text entries match it there. */
static inline field_description describe_verbatim_name(const char *location) {
    return (field_description){.location = location,
                               .type = FIELD_NAME,
                               .searched_types = (NAME_TYPES & ~TEXT_TYPES) | ADDRESS_TYPES};
}

/* `scheme` is empty unless the request target was an absolute URL. `host` includes any port. */
void search_url(search_context *search, const packet *source, span scheme, span host, span path);

/* Searches complete text for TOKEN_TYPES, except for tokens that start in `excluded`, which is
 * empty or lies within `text`. */
void search_cleartext(search_context *search, const packet *source, span text, span excluded);

#endif
