/* Searches files, directories, archives and pipes for the entries of a list set, on all cores.
 * Link with libriddle-io. examples/search.c is a whole program.
 *
 * The searcher reads each file in chunks of whole records, selects records, and passes them to a
 * sink in batches. A sink works in two steps, so that only the second is serial:
 *
 *     process_batch                          on any thread, in any order; appends to batch->output
 *     begin_file, write_output, end_file     one at a time, in the order of the input
 *
 * What the second step sees never depends on the number of threads, apart from where write_output's
 * data is divided. A sink that sets `is_serial` needs only process_batch. */
#ifndef RIDDLE_SEARCH_H
#define RIDDLE_SEARCH_H

#include "riddle/list_set.h"
#include "riddle/record.h"
#include "riddle/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What to search for, and where */

typedef enum riddle_selection {
    RIDDLE_SELECT_MATCHING,
    RIDDLE_SELECT_NOT_MATCHING,
    RIDDLE_SELECT_ALL,
} riddle_selection;

/* What a NUL does among lines that end in LF. */
typedef enum riddle_binary_mode {
    RIDDLE_BINARY_SPLIT,   /* it ends a record, though not a line for the purpose of numbering */
    RIDDLE_BINARY_AS_TEXT, /* it is a byte like any other */
    RIDDLE_BINARY_SKIP,    /* the file is skipped; one that cannot seek, from that line on */
} riddle_binary_mode;

typedef enum riddle_directory_action {
    RIDDLE_DIRECTORIES_RECURSE,
    RIDDLE_DIRECTORIES_SKIP,
    RIDDLE_DIRECTORIES_READ, /* which fails with EISDIR */
} riddle_directory_action;

/* For devices, FIFOs and sockets. */
typedef enum riddle_device_action {
    RIDDLE_DEVICES_READ_IF_NAMED, /* and skip those in directories */
    RIDDLE_DEVICES_READ,
    RIDDLE_DEVICES_SKIP,
} riddle_device_action;

typedef enum riddle_glob_action {
    RIDDLE_GLOB_INCLUDE,
    RIDDLE_GLOB_EXCLUDE,
    RIDDLE_GLOB_EXCLUDE_DIRECTORY,
} riddle_glob_action;

/* Chooses files and archive members by name, as the options of `riddle grep` do. */
typedef struct riddle_glob {
    riddle_glob_action action;
    riddle_bytes pattern;
} riddle_glob;

/* Zeroed or NULL options are the defaults. */
typedef struct riddle_search_options {
    size_t struct_size; /* sizeof(riddle_search_options), so that later releases can add fields */

    /* With fields, RIDDLE_WHOLE_LINE looks each value up as a key, for which the lists must be
     * prepared with `many_keys`. Every other search needs `scans`. */
    riddle_boundary boundary;
    riddle_selection selection;
    uint64_t max_count;                     /* of selected records in each file; 0 for no limit */
    uint64_t before_context, after_context; /* in records */

    const riddle_record_options *records; /* NULL for lines */
    riddle_binary_mode binary_mode;
    bool has_nul_terminators; /* lines end in NUL, not LF */
    /* A CR is an ordinary byte. By default a whole-line match may omit a final CR, and in a file
     * that has CR but no LF in its first 16 KiB, a CR alone ends a line and is delivered as LF. */
    bool keeps_cr;
    bool ignores_utf16_strings; /* which are otherwise searched in lines that have NULs */
    bool marks_groups;          /* set RIDDLE_RECORD_STARTS_GROUP even without context */

    /* If set, it is called before each chunk is searched, and returns the lists to use from then
     * on. Those that it replaces must stay valid until its next call. Implies one thread. */
    const riddle_list_set *(*get_lists)(void *context);
    void *get_lists_context;
    unsigned threads; /* 0 for one on each core */

    /* The rest is only for riddle_search_paths. */
    riddle_directory_action directories;
    riddle_device_action devices;
    bool follows_links; /* within directories; a path that is named is always followed */
    /* After `max_count` records of a seekable standard input, leave its position just past the
     * last of them. Otherwise it is left at the end. */
    bool rewinds_stdin;
    const char *stdin_name; /* the path to report for "-"; NULL for "(standard input)" */
    const riddle_glob *globs;
    size_t glob_count;
    const riddle_source_options *source; /* the searcher sets `threads` and `member_filter` */
} riddle_search_options;

/* What a sink receives. The searcher owns these structs, and later releases add fields. */

/* A file or an archive member. */
typedef struct riddle_search_file {
    const char *path;          /* for a member, such as logs.zip{dns.log} */
    uint64_t stored_size;      /* before decoding; RIDDLE_SIZE_UNKNOWN for a pipe */
    int64_t modification_time; /* in seconds since 1970; 0 if unknown */
    bool is_member;
    bool has_byte_order_mark;    /* of UTF-8, which is dropped */
    bool is_in_directory;        /* and so not one of the paths that were named */
    riddle_record_layout layout; /* RIDDLE_FORMAT_LINES if the file is empty or unreadable */
    /* `file_state_size` bytes for the sink, zeroed at first. Several threads may be in
     * process_batch for one file, also before its begin_file. */
    void *sink_state;

    /* These are valid only in end_file. */
    uint64_t selected_count;   /* of records; of ranges or matches for those levels of detail */
    uint64_t searched_size;    /* in decoded bytes */
    const riddle_error *error; /* why the file was not searched to its end; or NULL */
} riddle_search_file;

/* More about a match whose text is decoded, or which is suppressed. */
typedef struct riddle_match_detail {
    riddle_bytes value;        /* the field's value, UTF-16 string or line that has the match */
    riddle_bytes text;         /* the match, within `value` */
    const riddle_field *field; /* the (first) field that `value` is of; NULL for lines */
    bool is_suppressed;        /* by an exception list; see `needs_suppressed_matches` */
} riddle_match_detail;

typedef struct riddle_output riddle_output;

/* The selected records and context of one chunk. It is valid until process_batch returns. */
typedef struct riddle_batch {
    const riddle_search_file *file;
    const riddle_list_set *lists; /* which the matches' entry IDs refer to */
    const char *text;             /* whole records, selected or not */
    size_t text_size;
    bool has_added_terminator;  /* the last byte of `text` is not in the file */
    uint64_t offset;            /* of `text` in the decoded file */
    uint64_t first_line_number; /* of `text`, from 1, if the sink `needs_line_numbers` */

    const riddle_record *records; /* in order */
    size_t record_count;
    /* Each match's offset and size are those of its bytes in `text`, before any decoding. Within a
     * record they are ordered by offset, and then longest first. Context has no matches, except
     * for lines under RIDDLE_SELECT_NOT_MATCHING with RIDDLE_DETAIL_LONGEST_MATCHES. An empty entry
     * gives a match of size 0 in a line that has no other. */
    const riddle_match *matches;
    size_t match_count;
    const riddle_match_detail *details; /* one for each match; NULL if none is needed */
    const riddle_field *fields;         /* the searched fields of all records in `text` */
    size_t field_count;
    bool has_ragged_records; /* a row in `text` has more or fewer fields than its table */

    riddle_output *output;
    void *worker_state; /* `worker_state_size` bytes, zeroed at first, for this call alone to use */
} riddle_batch;

/* The decoded text of `batch->matches[match_index]`. */
static inline riddle_bytes riddle_batch_get_match_text(const riddle_batch *batch,
                                                       size_t match_index) {
    if (batch->details)
        return batch->details[match_index].text;
    riddle_bytes text = {batch->text + batch->matches[match_index].offset,
                         batch->matches[match_index].size};
    return text;
}

/* The text of one of the batch's records, without its last byte; for a UTF-16 string, in UTF-8. */
static inline riddle_bytes riddle_batch_get_record_text(const riddle_batch *batch,
                                                        const riddle_record *record) {
    if (record->flags & RIDDLE_RECORD_UTF16)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): UTF-16 records have details
        return batch->details[record->first_match].value;
    riddle_bytes text = {batch->text + record->start, record->end - 1 - record->start};
    return text;
}

/* Queues bytes for write_output, which may receive several appends at once but never part of one.
 * Only a bounded amount is queued: beyond that, the call waits until all earlier output has been
 * written. It is fastest with appends of some tens of KiB. */
RIDDLE_API void riddle_output_append(riddle_output *output, const void *data, size_t size);

/* The sink */

/* How much a sink needs to know. Each level costs more than the one before it. */
typedef enum riddle_detail {
    RIDDLE_DETAIL_COUNT,           /* no batches: only each file's `selected_count` */
    RIDDLE_DETAIL_RANGES,          /* records, of which adjacent ones may be joined into one */
    RIDDLE_DETAIL_RECORDS,         /* records */
    RIDDLE_DETAIL_LONGEST_MATCHES, /* records and their leftmost-longest matches */
    RIDDLE_DETAIL_ALL_MATCHES,     /* records and all their matches, overlapping ones too */
    /* Only the `entry` of every match, with no text or records: the fastest way to count entries.
     * It needs the default `selection` and `max_count`. */
    RIDDLE_DETAIL_ENTRIES,
} riddle_detail;

typedef enum riddle_sink_action {
    RIDDLE_SINK_CONTINUE,
    RIDDLE_SINK_SKIP_FILE, /* the output of the file's later batches is dropped */
    RIDDLE_SINK_STOP,      /* at once, dropping all output that is still queued */
} riddle_sink_action;

/* Each function may be NULL. One that returns a bool returns true to continue, and false to stop
 * the search. After a stop only finish_worker is called, and calls that are under way finish. */
typedef struct riddle_sink {
    size_t struct_size; /* sizeof(riddle_sink), so that later releases can add fields */
    void *context;      /* for each function */

    riddle_detail detail;
    bool needs_line_numbers;
    bool needs_covering_entries; /* see riddle_set_scan.reports_covering_entries */
    /* With records and matches: suppressed matches select records too, and `details` marks them. */
    bool needs_suppressed_matches;
    /* Deliver every chunk, even if none of its records is selected, and convert no CR. The header
     * and the batches' texts are then the whole decoded file. */
    bool needs_all_text;
    /* Call process_batch as the ordered functions are called. Threads still search in parallel, but
     * a file with a selected record waits for the files before it. */
    bool is_serial;
    size_t file_state_size, worker_state_size;

    /* On any thread. */
    riddle_sink_action (*process_batch)(void *context, const riddle_batch *batch);
    /* On any thread, once for each chunk and file, so that a caller can cancel the search. */
    bool (*should_continue)(void *context);

    /* One at a time, in order, though not always on the same thread. Every file gets begin_file
     * and end_file, even if it cannot be opened. */
    bool (*begin_file)(void *context, const riddle_search_file *file);
    bool (*write_output)(void *context, riddle_bytes data);
    bool (*end_file)(void *context, const riddle_search_file *file);
    bool (*flush_output)(void *context); /* before the search may block, as on a pipe */
    riddle_warning_fn *on_warning;

    /* At the end, on the calling thread, for each worker state: merge it, and free what it owns. */
    void (*finish_worker)(void *context, void *worker_state);
} riddle_sink;

/* Searching */

/* Searches `paths` in order. "-" is standard input. No path means the working directory or, without
 * RIDDLE_DIRECTORIES_RECURSE, standard input.
 *
 * A file that cannot be read does not stop the search: its error goes to end_file or, if the sink
 * has none, the first such error is the result. Other failures are RIDDLE_ERROR_ARGUMENT,
 * RIDDLE_ERROR_MEMORY, those of the lists, and RIDDLE_ERROR_FORMAT for a field that no record of
 * any file has. A search that the sink stops returns RIDDLE_OK. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_search_paths(
    const riddle_list_set *lists, const char *const *paths, size_t path_count,
    const riddle_search_options *options, const riddle_sink *sink, riddle_error *error);

/* The same for one source that has not been read yet, and which stays open. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_search_source(const riddle_list_set *lists,
                                                              riddle_source *source,
                                                              const riddle_search_options *options,
                                                              const riddle_sink *sink,
                                                              riddle_error *error);

#ifdef __cplusplus
}
#endif

#endif
