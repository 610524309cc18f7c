#include "record/field_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

riddle_status riddle_split_field_names(const riddle_record_options *options, bool splits,
                                       field_parts *parts, riddle_error *error) {
    size_t size = 1;
    for (size_t i = 0; i < options->field_count; i++)
        size += strlen(options->fields[i]) + 1;
    *parts = (field_parts){.storage = malloc(size)};
    if (!parts->storage)
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    char *end = parts->storage;
    for (size_t i = 0; i < options->field_count; i++) {
        char *part = end;
        end = stpcpy(part, options->fields[i]) + 1;
        for (char *next; part; part = next) {
            if (parts->count == RIDDLE_MAX_FIELD_COUNT)
                return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                        "the fields have more than %d parts",
                                        RIDDLE_MAX_FIELD_COUNT);
            /* A '+' at either end, as in "c++" or "+1", is part of the name. */
            next = splits && *part ? strchr(part + 1, '+') : nullptr;
            next = next && next[strspn(next, "+")] ? next : nullptr;
            if (next)
                *next++ = '\0';
            parts->names[parts->count] = part;
            parts->name_indices[parts->count++] = (uint16_t)i;
        }
    }
    return RIDDLE_OK;
}
