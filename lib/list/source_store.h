/* The source store: which feeds list each entry, and with what label and attributes.
 *
 * A listing is what one source says of one entry. An entry's first listing is kept in columns that
 * cost nothing while unused: runs of entries with one source, and arrays of string IDs that end at
 * the last entry that has one. Its other listings, which come from duplicates, are whole records.
 *
 * Equal texts have one ID, and so have equal sets. A string ID is 0 for the empty string, or 1 +
 * its row. A set of attributes is a string of uint32_t string IDs: a name and a value for each
 * attribute. */
#ifndef RIDDLE_LIST_SOURCE_STORE_H
#define RIDDLE_LIST_SOURCE_STORE_H

#include "list/entry_store.h"

/* These values and the three records are stored in compiled files. */
typedef enum {
    SOURCE_RECORDS,        /* source_record by source ID; source 0 is unnamed */
    SOURCE_RUNS,           /* source_run, ascending; entries before the first have source 0 */
    SOURCE_LABEL_IDS,      /* a string ID by entry ID */
    SOURCE_ATTRIBUTES_IDS, /* a string ID by entry ID */
    SOURCE_EXTRA_LISTINGS, /* listing, by ascending entry ID */
    SOURCE_SECTION_COUNT,
} source_section;

enum { SOURCE_HAS_EXCEPTIONS = 1, SOURCE_NARROWEST_WINS = 2 };

typedef struct {
    uint32_t name_id, flags;
} source_record;

typedef struct {
    uint32_t first_entry_id, source_id;
} source_run;

typedef struct {
    uint32_t entry_id, source_id, label_id, attributes_id;
} listing;

/* A zero-initialized store is empty. */
typedef struct {
    partition strings;
    list_section sections[SOURCE_SECTION_COUNT];

    /* While entries are added; see source_strings.c */
    const riddle_hash_key *hash_key;
    riddle_array string_slots;
    size_t used_slot_count;
    riddle_array attribute_ids; /* the last set of attributes, whose names the next one repeats */
    uint32_t last_string_id;    /* usually a label, which is also the first attribute's value */
    uint32_t single_name_id;    /* of the last set of one attribute */
    riddle_array single_attribute_sets; /* by a value's string ID: the first set of it alone */
} source_store;

/* Reading. These check every ID, so a file's source sections need no validation in advance. */

riddle_bytes riddle_sources_read_string(section_reader *reader, const source_store *sources,
                                        uint32_t string_id);

/* An ID without a record gives an unnamed source. */
source_record riddle_sources_read_record(section_reader *reader, const source_store *sources,
                                         uint32_t source_id);

/* Sets `attributes` to an array of riddle_attribute. Returns false without memory. */
bool riddle_sources_read_attributes(section_reader *reader, const source_store *sources,
                                    uint32_t attributes_id, riddle_array *attributes);

/* Iterates over one entry's listings. Initialize the first three fields, and zero the rest. */
typedef struct {
    section_reader *reader;
    const source_store *sources;
    uint32_t entry_id;
    size_t returned_count, next_extra_index;
} listing_cursor;

bool riddle_sources_next_listing(listing_cursor *cursor, listing *next);

/* Building */

riddle_status riddle_sources_intern(source_store *sources, riddle_bytes string,
                                    uint32_t *string_id);
riddle_status riddle_sources_intern_attributes(source_store *sources,
                                               const riddle_attribute *attributes,
                                               size_t attribute_count, uint32_t *attributes_id);
riddle_status riddle_sources_intern_single_attribute(source_store *sources, riddle_bytes name,
                                                     uint32_t value_id, uint32_t *attributes_id);

/* Frees what only those calls need. */
void riddle_sources_end_interning(source_store *sources);

/* Returns the record of `source_id`, creating empty records up to it; or nullptr without memory. */
source_record *riddle_sources_get_record(source_store *sources, uint32_t source_id);

/* Creates a source, and returns its ID; or 0 without memory. */
uint32_t riddle_sources_add_record(source_store *sources, source_record record);

/* Makes `source_id` the source of the entries from `first_entry_id` on. */
bool riddle_sources_start_run(source_store *sources, size_t first_entry_id, uint32_t source_id);

/* `column` is SOURCE_LABEL_IDS or SOURCE_ATTRIBUTES_IDS. */
bool riddle_sources_set_string_id(source_store *sources, source_section column, size_t entry_id,
                                  uint32_t string_id);

/* Whether two equal entries could differ in their listings. */
bool riddle_sources_can_differ(const source_store *sources);

/* Gives each original entry the distinct listings of its duplicates. */
bool riddle_sources_merge_duplicates(source_store *sources, const entry_store *store);

/* Applies `new_ids`, which has `store->entry_count` + 1 items: for each entry ID, how many entries
 * before it are not duplicates. */
void riddle_sources_renumber(source_store *sources, const entry_store *store,
                             const uint32_t *new_ids);

void riddle_sources_destroy(source_store *sources);

#endif
