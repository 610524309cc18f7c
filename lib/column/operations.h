/* The operations of riddle_list_set_apply, each on one batch of rows. */
#ifndef RIDDLE_COLUMN_OPERATIONS_H
#define RIDDLE_COLUMN_OPERATIONS_H

#include "column/job.h"

batch_fn riddle_batch_is_listed, riddle_batch_get_labels;
batch_fn riddle_batch_contains_any, riddle_batch_extract_all, riddle_batch_replace_all;

/* Gets an entry. Fails if its label would make a string result invalid. */
riddle_status riddle_get_labeled_entry(column_worker *worker, uint32_t entry_id,
                                       riddle_set_entry *entry);

#endif
