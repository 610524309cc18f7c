/* Appends a list's labels to records, as columns or JSON keys. */
#ifndef RIDDLE_REWRITE_JOIN_WRITER_H
#define RIDDLE_REWRITE_JOIN_WRITER_H

#include "rewrite/record_writer.h"

/* Zero-initialized, it appends nothing. */
typedef struct {
    const riddle_list_set *lists;
    riddle_array names; /* of riddle_bytes: the lists' attribute names, or else "label" */
} label_join;

riddle_status riddle_init_label_join(label_join *join, const riddle_list_set *lists);

static inline size_t count_joined_columns(const label_join *join) {
    return ARRAY_COUNT(&join->names, riddle_bytes);
}

void riddle_write_joined_header(record_writer *writer, const label_join *join);
void riddle_write_joined_batch(record_writer *writer, const label_join *join,
                               const riddle_batch *batch);

#endif
