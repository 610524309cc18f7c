#include "list/entry_type.h"

const char *riddle_kind_get_name(riddle_kind kind) {
    static const char *const names[RIDDLE_KIND_COUNT] = {
        "text", "domain", "ip", "digest", "mixed", "url", "email", "glob", "dna", "passage"};
    return (unsigned)kind < RIDDLE_KIND_COUNT ? names[kind] : "unknown";
}

const char *riddle_entry_type_get_name(riddle_entry_type type) {
    return type < RIDDLE_ENTRY_TYPES ? entry_types[type].name : "unknown";
}

size_t riddle_entry_type_get_size(riddle_entry_type type) {
    return type < RIDDLE_ENTRY_TYPES ? get_type_size(type) : 0;
}

bool riddle_kind_has_type(riddle_kind kind, riddle_entry_type type) {
    return type < RIDDLE_ENTRY_TYPES && kind_has_type(kind, type);
}
