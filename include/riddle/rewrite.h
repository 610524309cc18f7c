/* Writes the output of `riddle join` and `riddle replace`, as the core of a sink (see search.h).
 * Link with libriddle-io. examples/redact.c is a whole program.
 *
 *     riddle_rewriter_new_join or riddle_rewriter_new_replace
 *     riddle_rewriter_configure_sink       before the search
 *     riddle_rewriter_write_header         from the sink's begin_file
 *     riddle_rewriter_process_batch        from the sink's process_batch
 *
 * Whatever is written into a field is escaped for the file's format, and what a spreadsheet would
 * run as a formula gets a leading apostrophe. Threads may share a rewriter. Its lists must outlive
 * it, and must be prepared without `forgets_case` if their labels are used. */
#ifndef RIDDLE_REWRITE_H
#define RIDDLE_REWRITE_H

#include "riddle/search.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_rewriter riddle_rewriter;

/* Writes each selected record with its entry's attributes, or else its label, as further columns or
 * JSON keys. Search with fields and RIDDLE_WHOLE_LINE. On failure, sets `*rewriter` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_rewriter_new_join(riddle_rewriter **rewriter,
                                                                  const riddle_list_set *lists,
                                                                  riddle_selection selection,
                                                                  riddle_error *error);

typedef enum riddle_replacement {
    RIDDLE_REPLACE_WITH_LABEL,
    RIDDLE_REPLACE_WITH_TEXT,
    RIDDLE_REPLACE_WITH_MASK, /* one '*' for each character */
} riddle_replacement;

/* The `detail` of an error with RIDDLE_ERROR_ARGUMENT or RIDDLE_ERROR_FILTER. */
#define RIDDLE_REWRITE_NEEDS_LABELS 0x300

/* Writes all of the data, with each leftmost-longest match replaced. `text` is copied, and is used
 * only with RIDDLE_REPLACE_WITH_TEXT. Search with RIDDLE_BINARY_AS_TEXT, and without concatenated
 * fields. Fails if an entry is empty, or lacks a label that is needed. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_rewriter_new_replace(riddle_rewriter **rewriter,
                                                                     const riddle_list_set *lists,
                                                                     riddle_replacement replacement,
                                                                     riddle_bytes text,
                                                                     riddle_error *error);

/* Accepts NULL. */
RIDDLE_API void riddle_rewriter_free(riddle_rewriter *rewriter);

/* Sets the sink's level of detail, and takes over its worker state. */
RIDDLE_API void riddle_rewriter_configure_sink(const riddle_rewriter *rewriter, riddle_sink *sink);

typedef void riddle_write_fn(void *context, riddle_bytes data);

/* Passes `write` what precedes the file's records: its byte order mark and header. This and
 * the next function fail with RIDDLE_ERROR_FORMAT if they would have to change FASTQ or FASTA. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_rewriter_write_header(const riddle_rewriter *rewriter, const riddle_search_file *file,
                             riddle_write_fn *write, void *context);

/* Appends the batch, rewritten, to `batch->output`. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_rewriter_process_batch(const riddle_rewriter *rewriter, const riddle_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
