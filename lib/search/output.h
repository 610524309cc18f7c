/* The ordered stream of calls to the sink: begin_file, write_output, end_file and warnings.
 *
 * Each pipeline job has a riddle_output. Once all earlier jobs are complete, the job is "first",
 * and its events go straight to the sink; until then they are buffered. */
#ifndef RIDDLE_SEARCH_OUTPUT_H
#define RIDDLE_SEARCH_OUTPUT_H

#include "search/searcher.h"

/* What is left to do, in order, for an object that an event owns. `is_delivered` is false if the
 * search has stopped, and the function should only free the object. */
typedef void output_event_fn(searcher *search, void *object, bool is_delivered);

struct riddle_output {
    searcher *search;
    void *job; /* of the pipeline; nullptr if there is none */
    bool is_first;
    /* The job is first once `*completed_count` equals `job_index`. May be nullptr. */
    const atomic_size_t *completed_count;
    size_t job_index;
    /* If `*is_cancelled` when the job becomes first, its events are dropped. May be nullptr. */
    const bool *is_cancelled;
    riddle_array events;
    size_t last_event_offset;
    size_t charged_size; /* its share of the searcher's buffered_output_size */
};

/* Whether an earlier job may still be incomplete. */
static inline bool has_predecessors(const riddle_output *output) {
    return !output->is_first &&
           (!output->completed_count || *output->completed_count != output->job_index);
}

/* Prepares `output`, which is zeroed or was used for an earlier job. */
void riddle_output_start(riddle_output *output, searcher *search, void *job);

/* Calls `handle` on `object` in order. */
void riddle_output_add_event(riddle_output *output, output_event_fn *handle, void *object);

/* Blocks until the job is first, and passes on the buffered events. */
void riddle_output_wait_until_first(riddle_output *output);

/* For the pipeline's `complete`, where the job is known to be first. Afterwards `output` keeps a
 * buffer of at most `max_capacity` bytes for the next job. */
void riddle_output_complete(riddle_output *output, size_t max_capacity);

/* Drops any buffered events. */
void riddle_output_free(riddle_output *output);

#endif
