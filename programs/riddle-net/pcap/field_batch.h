/* The part of a scan batch that the protocol parsers fill: host names, URLs, cleartext, and matches
 * that were looked up at once. Each is a field, and fields are reported in the order of addition.
 *
 * Many of a field's bytes are also scanned as raw payload. The filters here accept only the matches
 * that no other scan reports. */
#ifndef RIDDLE_PCAP_FIELD_BATCH_H
#define RIDDLE_PCAP_FIELD_BATCH_H

#include "pcap/type_scanner.h"

typedef enum : uint8_t {
    FIELD_MATCH,     /* an address or digest whose `entry` is known */
    FIELD_NAME,      /* text must cross the range */
    FIELD_DNS_NAME,  /* text must contain a dot, where the payload has a label's length */
    FIELD_CASE_PAIR, /* a name, a newline, and the name in lower case; text must match only that */
    FIELD_URL,       /* made of a Host field and a path; the range is the host */
    FIELD_ABSOLUTE_URL, /* the same, from a request target that had a default port */
    FIELD_CLEARTEXT,    /* no token may start in the range, which is searched as a name or URL */
} field_type;

typedef struct {
    const char *location;
    field_type type;
    unsigned searched_types;
    uint32_t range_start, range_end; /* offsets in the field's text; `type` gives their meaning */
    uint32_t entry;
} field_description;

typedef struct {
    buffer bytes;
    buffer matches; /* of buffer_match */
    size_t next_match;
    unsigned searched_types; /* of any of its fields */
    type_scanner scanner;
} field_texts;

/* A zero-initialized batch is empty. */
typedef struct {
    buffer fields;
    size_t next_field;
    field_texts names, cleartext;
} field_batch;

/* `position` orders the field among the raw payloads, and must not decrease. With `is_continued`,
 * the text of the next cleartext field follows this one without a separator. */
void append_field(field_batch *batch, const packet *source, const field_description *description,
                  span text, size_t position, bool is_continued);

static inline size_t get_field_batch_size(const field_batch *batch) {
    return batch->fields.size + batch->names.bytes.size + batch->cleartext.bytes.size;
}

void search_fields(field_batch *batch, const match_rules *rules);

/* Reports the remaining fields whose position is below `end_position`. */
void report_fields(field_batch *batch, const match_rules *rules, size_t end_position);

/* All fields must have been reported. */
void clear_field_batch(field_batch *batch);
void free_field_batch(field_batch *batch);

#endif
