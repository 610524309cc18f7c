/* Splits the names in riddle_record_options.fields into their parts: "host+uri" has two. */
#ifndef RIDDLE_RECORD_FIELD_NAMES_H
#define RIDDLE_RECORD_FIELD_NAMES_H

#include "riddle/error.h"
#include "riddle/record.h"

typedef struct {
    size_t count;
    const char *names[RIDDLE_MAX_FIELD_COUNT];
    uint16_t name_indices[RIDDLE_MAX_FIELD_COUNT]; /* of the field that each is a part of */
    char *storage;                                 /* for the caller to free, also on failure */
} field_parts;

/* Without `splits`, each name is one part. */
riddle_status riddle_split_field_names(const riddle_record_options *options, bool splits,
                                       field_parts *parts, riddle_error *error);

static inline bool continues_field(const field_parts *parts, size_t index) {
    return index > 0 && index < parts->count &&
           parts->name_indices[index - 1] == parts->name_indices[index];
}

static inline bool is_whole_field(const field_parts *parts, size_t index) {
    return !continues_field(parts, index) && !continues_field(parts, index + 1);
}

#endif
