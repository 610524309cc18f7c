/* The parts of a riddle_list. Each file uses only those in the rows below its own.
 *
 *   set_*, scanner                                  several lists and exception lists (list_set.h)
 *   lookup, entry                                   whole keys and entries of one list
 *   covering, token_scan, pattern_lookup            all entries that cover a key; tokens in text
 *   builder, file_reader, file_writer, prepare      the stages of a list
 *   probe_batch                                     batched look-ups in the indexes
 *   index/                                          one module for each index
 *   entry_store, source_store, partition            the data: flat sections
 *   file_image                                      the bytes of a compiled file
 *   key, entry_type                                 parsing and formatting of one entry */
#ifndef RIDDLE_LIST_LIST_H
#define RIDDLE_LIST_LIST_H

#include "list/index/bloom_filter.h"
#include "list/source_store.h"
#include "text/public_suffix.h"

typedef enum { STAGE_ADDING, STAGE_OPENED, STAGE_PREPARED, STAGE_FAILED } list_stage;

struct riddle_list {
    list_stage stage;
    riddle_kind kind;
    case_folding stored_folding; /* that a file records; a use may fold more */
    entry_store store;
    source_store sources;
    list_index index;
    list_filter filter;

    /* The sources' own exceptions, or nullptr. Their source IDs refer to `sources` above. */
    riddle_list *exceptions;
    public_suffix_list *public_suffixes; /* if any of those is a domain */

    uint32_t current_source_id; /* while entries are added */
    bool finds_text, scans;     /* what the list is prepared for */

    list_header header; /* of the file that was opened or saved; otherwise zero */
    file_image *image;  /* of an opened list; its `exceptions` borrow it */
    bool is_unverified;
};

static inline bool is_filter(const riddle_list *list) {
    return list->filter.rate != 0;
}

static inline bool has_type(const riddle_list *list, riddle_entry_type type) {
    return get_type_count(&list->store, type) != 0;
}

static inline section_reader make_reader(const riddle_list *list) {
    return (section_reader){.unverified_image = list->is_unverified ? list->image : nullptr};
}

/* Whether results that were read from the list are still trustworthy; see file_lease.is_lost. */
static inline riddle_status get_image_status(const riddle_list *list) {
    const riddle_entries *text = list->store.partitions[RIDDLE_TEXT].strings;
    return (list->image && list->image->lease.is_lost) || (text && has_lost_file(text))
               ? RIDDLE_ERROR_FILE_CHANGED
               : RIDDLE_OK;
}

static inline riddle_status get_reader_status(const riddle_list *list,
                                              const section_reader *reader) {
    return reader->failed ? get_image_failure(list->image) : get_image_status(list);
}

/* Returns an empty list in STAGE_ADDING, or nullptr. */
riddle_list *riddle_list_allocate(riddle_kind kind, uint64_t seed);

/* Returns `list->exceptions`, which it creates if need be; or nullptr. */
riddle_list *riddle_list_get_or_add_exceptions(riddle_list *list);

/* Sets up `list->index` to fold case as the list records, or further as the arguments ask. */
riddle_status riddle_list_init_folding(riddle_list *list, bool ignore_case, bool utf8);

/* The section of `table` that `record` names, or nullptr if this release has none such. */
list_section *riddle_list_find_section(riddle_list *table, const section_record *record);

/* The partition whose keys `record` names, or nullptr. */
partition *riddle_list_find_partition(riddle_list *table, const section_record *record);

#endif
