/* Copies a batch with its matches replaced. */
#ifndef RIDDLE_REWRITE_REPLACE_WRITER_H
#define RIDDLE_REWRITE_REPLACE_WRITER_H

#include "rewrite/record_writer.h"
#include "riddle/rewrite.h"

typedef struct {
    riddle_replacement mode;
    /* The labels by entry ID, or the one text. They are packed, since reading a label from the list
     * costs several cache misses. Replacement i is the bytes from offsets[i] to offsets[i + 1]. */
    riddle_array texts;
    riddle_array offsets; /* of size_t */
} replacement_table;

riddle_status riddle_init_replacements(replacement_table *table, const riddle_list_set *lists,
                                       riddle_replacement mode, riddle_bytes text,
                                       riddle_error *error);

/* `scratch` is working memory. */
void riddle_write_replaced_batch(record_writer *writer, record_writer *scratch,
                                 const replacement_table *table, const riddle_batch *batch);

#endif
