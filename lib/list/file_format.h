/* The compiled file, as docs/formats.md specifies it.
 *
 *     | header | section directory | sections ... | a checksum for each chunk of all that |
 *
 * Version 1 has no directory: its header holds a table of sections with fixed meanings. */
#ifndef RIDDLE_LIST_FILE_FORMAT_H
#define RIDDLE_LIST_FILE_FORMAT_H

#include "bloom/bloom.h"
#include "riddle/list.h"

#define LIST_MAGIC "\x89RIDDLE\n"

enum {
    LIST_FORMAT_VERSION = 2,
    CHUNK_SIZE = 16384,
    DIRECTORY_OFFSET = 1472,
    VERSION1_PART_COUNT = 9,
    VERSION1_SECTION_COUNT = 64,
};

/* The entries and the sources' own exceptions are stored alike, as two tables. */
enum { TABLE_ENTRIES, TABLE_EXCEPTIONS, TABLE_COUNT };

/* A section's group says which module owns it; its index is one of that module's enumerators. */
typedef enum {
    GROUP_KEYS,    /* partition_section */
    GROUP_SOURCES, /* source_section */
    GROUP_FILTER,  /* 0 */
    GROUP_INDEX,   /* index_section */
    GROUP_COUNT,
} section_group;

/* The `entry_type` of a section that belongs to a whole table. */
enum { NO_ENTRY_TYPE = 0xff };

typedef struct {
    uint8_t table, entry_type, group, index;
    uint16_t is_required; /* a reader that does not know the section must reject the file */
    uint16_t version;     /* of the section's layout */
    uint64_t offset, size;
    uint64_t count; /* of the entries or strings in a section of keys; otherwise 0 */
} section_record;

static_assert(sizeof(section_record) == 32, "the record has no padding");

typedef struct {
    char magic[8];
    uint32_t version;
    union {
        uint32_t section_count;
        uint32_t version1_index_version;
    };
    uint64_t body_size; /* of everything before the chunk checksums */
    uint64_t seed, serial;
    int64_t expires;
    uint32_t kind, folding, table_flags[TABLE_COUNT];
    union {
        struct {
            uint64_t directory_checksum, window_size;
        };
        uint64_t version1_counts[VERSION1_PART_COUNT];
    };
    double filter_rate;
    stage_geometry filter_geometry;
    char name[RIDDLE_MAX_NAME_SIZE + 1];
    struct {
        uint64_t offset, size;
    } version1_sections[VERSION1_SECTION_COUNT];
    uint64_t checksum; /* of the fields above */
} list_header;

static_assert(sizeof(list_header) == 1464, "the header has no padding, and its size never changes");

static inline uint64_t compute_header_checksum(const riddle_hash_key *key,
                                               const list_header *header) {
    return riddle_hash_bytes(key, (riddle_bytes){header, offsetof(list_header, checksum)});
}

/* Depends on `chunk_index` and the header, so a chunk is invalid at another offset or in another
 * file. */
static inline uint64_t compute_chunk_checksum(const riddle_hash_key *key, uint64_t header_checksum,
                                              size_t chunk_index, riddle_bytes chunk) {
    return riddle_hash_bytes(key, chunk) + header_checksum + chunk_index;
}

static inline uint64_t compute_file_size(uint64_t body_size) {
    return body_size + sizeof(uint64_t) * div_round_up(body_size, CHUNK_SIZE);
}

#endif
