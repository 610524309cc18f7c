/* The exact set of the lines seen so far. It is partitioned into several maps, and each batch
 * updates the maps one after another, as stages of the pipeline. So threads work in parallel, and
 * yet each map receives its lines in input order. */
#ifndef RIDDLE_UNIQ_DISTINCT_H
#define RIDDLE_UNIQ_DISTINCT_H

#include "common/line_batches.h"

/* With more threads, a batch has too few lines for each map. */
enum { MAX_DISTINCT_THREADS = 8 };

typedef struct distinct_lines distinct_lines;

distinct_lines *create_distinct_lines(size_t threads, bool is_counting);
void free_distinct_lines(distinct_lines *seen);

/* For batch_steps.work. Prints the lines that are new, unless `is_counting`. */
void insert_lines(distinct_lines *seen, line_batch batch, size_t thread_index);

void print_counts(const distinct_lines *seen);

#endif
