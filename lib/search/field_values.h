/* The decoded values of a chunk's fields, and the way from a match in a value back to the bytes
 * that it was decoded from. */
#ifndef RIDDLE_SEARCH_FIELD_VALUES_H
#define RIDDLE_SEARCH_FIELD_VALUES_H

#include "search/matches.h"

/* A position in an escaped field, so that successive matches need not decode it from its start. */
typedef struct {
    const riddle_field *field;
    span raw;            /* the rest of the field */
    size_t decoded_size; /* of what precedes `raw` */
} field_cursor;

/* A value is one field, or several of which the later ones have RIDDLE_FIELD_CONTINUES. */
typedef struct {
    search_chunk *chunk;
    const riddle_field *fields;
    size_t count;
    const riddle_bytes *values;
    const size_t *first_fields; /* of each value, and then the number of fields */
    field_cursor cursor;
} field_values;

/* With `copies_all`, `chunk->values` then has every value, each followed by NUL. Otherwise a value
 * that needs no decoding stays in the chunk's text. Returns false if it cannot allocate. */
bool riddle_decode_values(field_values *result, search_worker *worker, search_chunk *chunk,
                          bool copies_all);

static inline const riddle_field *get_first_field(const field_values *values, size_t value_index) {
    return &values->fields[values->first_fields[value_index]];
}

static inline record_span get_value_record(const field_values *values, size_t value_index) {
    size_t record_index = get_first_field(values, value_index)->record_index;
    return ARRAY_ITEMS(&values->chunk->table.records, record_span)[record_index];
}

/* Converts `match`, whose offset is in the value, to one in the chunk's text. */
extra_match riddle_map_value_match(field_values *values, size_t value_index, riddle_match match);

#endif
