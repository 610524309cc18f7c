/* The table that gives each entry type its index. */
#ifndef RIDDLE_LIST_INDEX_INDEX_CLASS_H
#define RIDDLE_LIST_INDEX_INDEX_CLASS_H

#include "list/index/index.h"

typedef struct {
    index_section main_section; /* is empty until the index is built */
    /* Builds the index for whole keys, and records the duplicates in `store`. */
    riddle_status (*build)(list_index *index, entry_store *store, riddle_entry_type type);
    /* For an index in a file. The first takes constant time; the second reads all of it. */
    bool (*has_valid_sizes)(const list_index *index, const entry_store *store,
                            riddle_entry_type type);
    bool (*is_valid)(const list_index *index, const entry_store *store, riddle_entry_type type);
    /* nullptr, or prepares what speeds up `use`. */
    riddle_status (*build_prefilter)(list_index *index, const entry_store *store,
                                     const riddle_list_use *use);
} index_class;

const index_class *riddle_get_index_class(riddle_entry_type type);

/* Builds the prefilters that are worth saving. The store must have no duplicates. */
riddle_status riddle_build_saved_prefilters(list_index *index, const entry_store *store);

/* A file's section with another version is ignored, and its index is rebuilt. */
uint16_t riddle_get_index_version(index_section section);

void riddle_index_destroy(list_index *index);

#endif
