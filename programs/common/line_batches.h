/* A file's lines in batches, read and split on other threads while earlier ones are used. */
#ifndef RIDDLE_COMMON_LINE_BATCHES_H
#define RIDDLE_COMMON_LINE_BATCHES_H

#include "common/buffer.h"
#include "common/input.h"

typedef struct {
    const riddle_bytes *lines; /* each is followed by its LF */
    const riddle_bytes *keys;  /* the lines without a final CR, unless they are verbatim */
    size_t count;
    buffer *text; /* printed after the batch, in order */
    void *job;    /* for the stages of base/pipeline.h */
} line_batch;

typedef struct {
    size_t threads;
    bool verbatim;
    bool is_unsplit;      /* a batch has one item, which is all its lines */
    bool cr_ends_lines;   /* also without an LF */
    const char *encoding; /* or nullptr */
    bool counts_progress; /* with progress_advance */
    void *context;
    /* Either may be nullptr. `work` runs in parallel; then `finish` runs in order. */
    void (*work)(void *context, line_batch batch, size_t thread_index);
    void (*finish)(void *context, line_batch batch);
} batch_steps;

/* Appends to the batch's text each line i for which is_chosen[i] is true. */
void print_chosen_lines(line_batch batch, const bool *is_chosen);

/* Reads a file, each member of an archive, or standard input for "-". Returns false, after a
 * message, if any part could not be read. */
bool for_line_batches(const char *path, const batch_steps *steps);

#endif
