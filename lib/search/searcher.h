/* The searcher, from the outside in:
 *
 *   search.c         searches files in parallel, and completes them in order
 *   members.c        does the same for the members of an archive
 *   file.c           reads one file in chunks, on several threads if it is large
 *   select.c         finds a chunk's selected records, through lines.c or fields.c
 *   sequence.c       takes a file's chunks in order: offsets, line numbers, max_count, context
 *   deliver.c        passes a chunk's records to the sink
 *   output.c         buffers what the sink produces until all that precedes it is written
 *
 * This header has what all of them share. */
#ifndef RIDDLE_SEARCH_SEARCHER_H
#define RIDDLE_SEARCH_SEARCHER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "riddle/search.h"
#include "text/charset.h"

/* One thread's working memory. */
typedef struct search_worker {
    struct search_worker *next_idle;
    riddle_set_scanner *scanner;    /* created on first use */
    bool expects_nuls;              /* its last chunk had to be scanned with NULs as terminators */
    riddle_array extra_matches;     /* of extra_match */
    riddle_array found, suppressed; /* of riddle_match, in a scanned copy of the data */
    riddle_array values, value_spans;       /* map that copy back to the data */
    riddle_array id_keys, entry_ids;        /* for look-ups of whole fields */
    riddle_array records, matches, details; /* swapped with a chunk's, to rebuild those */
    alignas(max_align_t) uint8_t sink_state[];
} search_worker;

typedef struct {
    riddle_search_options options;
    riddle_record_options record_options;
    riddle_sink sink;
    const riddle_list_set *lists;
    riddle_list_set_info list_info;
    riddle_charset charset; /* Unicode's only if an empty entry must match as a word */
    riddle_line_end line_end;
    bool falls_back_to_lines; /* see riddle_record_reader_open */

    atomic_bool is_stopped;
    atomic_size_t buffered_output_size;
    /* For structured formats: whether any record was parsed, and which fields any had. */
    atomic_bool has_parsed_records;
    _Atomic uint64_t found_field_parts;

    pthread_mutex_t lock; /* guards the rest */
    search_worker *idle_workers;
    unsigned id_forms;    /* see read_ids.h; 0 until they are needed */
    riddle_status status; /* of the first error that the sink did not receive */
    riddle_error *error;
} searcher;

/* Destroy the searcher even if this fails. */
riddle_status riddle_searcher_init(searcher *search, const riddle_list_set *lists,
                                   const riddle_search_options *options, const riddle_sink *sink,
                                   riddle_error *error);

/* Returns the search's status. All workers must be idle. */
riddle_status riddle_searcher_destroy(searcher *search);

/* Replaces the lists. No other thread may be searching. */
riddle_status riddle_searcher_set_lists(searcher *search, const riddle_list_set *lists);

/* Makes `error` the result of the search, unless there is an earlier one. */
void riddle_searcher_record_error(searcher *search, const riddle_error *error);

/* The same for an error with no location, which also stops the search. */
void riddle_searcher_abort(searcher *search, riddle_status status);

/* Returns an idle or new worker; or aborts the search, and returns nullptr. */
search_worker *riddle_acquire_worker(searcher *search);
void riddle_release_worker(searcher *search, search_worker *worker);

/* Scans `text` with the worker's scanner. */
riddle_status riddle_worker_scan(const searcher *search, search_worker *worker,
                                 const riddle_set_scan *scan, riddle_bytes text);

static inline bool is_stopped(const searcher *search) {
    return atomic_load_explicit(&search->is_stopped, memory_order_relaxed);
}

/* Stops the search unless `continues`, the result of one of the sink's functions. */
static inline void stop_unless(searcher *search, bool continues) {
    if (!continues)
        atomic_store_explicit(&search->is_stopped, true, memory_order_relaxed);
}

/* Also asks the sink. */
static inline bool should_continue(searcher *search) {
    if (search->sink.should_continue && !is_stopped(search))
        stop_unless(search, search->sink.should_continue(search->sink.context));
    return !is_stopped(search);
}

static inline uint8_t get_terminator(const searcher *search) {
    return search->line_end == RIDDLE_NUL ? '\0' : '\n';
}

static inline bool has_lines(const searcher *search) {
    return search->record_options.format == RIDDLE_FORMAT_LINES;
}

static inline bool nul_ends_records(const searcher *search) {
    return search->options.binary_mode != RIDDLE_BINARY_AS_TEXT;
}

static inline bool needs_nul_search(const searcher *search) {
    return nul_ends_records(search) || !search->options.ignores_utf16_strings;
}

static inline bool is_inverted(const searcher *search) {
    return search->options.selection == RIDDLE_SELECT_NOT_MATCHING;
}

static inline bool has_context(const searcher *search) {
    return search->options.marks_groups;
}

static inline bool has_empty_entry(const searcher *search) {
    return search->list_info.first_empty_entry_id != SIZE_MAX;
}

static inline bool sink_needs_matches(const searcher *search) {
    return search->sink.detail >= RIDDLE_DETAIL_LONGEST_MATCHES;
}

#endif
