/* Loads one input into a list: a compiled list, or text in any syntax that docs/feeds.md describes
 * (plain lines, hosts, adblock, RPZ, CSV and others), compressed or not. Link with libriddle-io.
 *
 *     riddle_feed_options options = {.struct_size = sizeof options, .kind = RIDDLE_KIND_DOMAIN};
 *     riddle_list *list;
 *     riddle_error error;
 *     if (riddle_feed_load(&list, "hosts.txt.gz", &options, NULL, &error) != RIDDLE_OK)
 *         fprintf(stderr, "%s: %s\n", error.path, error.message);
 *
 * To merge inputs, open each, choose a kind of list that holds them all, and read each into it. */
#ifndef RIDDLE_FEED_H
#define RIDDLE_FEED_H

#include "riddle/error.h"
#include "riddle/list.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_feed riddle_feed;

/* Zeroed or NULL options are the defaults. The strings and arrays must outlive the feed. */
typedef struct riddle_feed_options {
    size_t struct_size; /* sizeof(riddle_feed_options), so that later releases can add fields */
    riddle_kind kind;   /* of the entries in a text input that does not state their types */
    /* The user chose `kind`. Otherwise an input that resembles a typed feed is not read as text,
     * and an input that states its types gives entries of all of them. */
    bool is_kind_explicit;
    /* Text entries are the lines' exact bytes: not trimmed, not checked for UTF-8, and not indexed
     * in other Unicode forms. The input is still decompressed, and blank lines are skipped. */
    bool exact;
    /* As `exact`, and nothing is decoded or skipped: only LF ends a line. */
    bool verbatim;
    /* Entries will be compared with whole lines, so the rows of a table are valid text entries. */
    bool allows_rows;
    /* The feed lists what to allow, so its exception rules, such as "@@||a.test^", are entries. */
    bool is_allowlist;
    bool allows_nul;      /* a NUL byte in the text is no error */
    const char *encoding; /* of the text, as iconv names it; NULL for UTF-8, UTF-16 or UTF-32 */
    /* With `columns`, the text is CSV, TSV or JSON. Each is a column's name, its number from 1, or
     * a JSON path. The first of `label_columns` is the label, and all of them are attributes. */
    const char *const *columns;
    size_t column_count;
    const char *const *label_columns;
    size_t label_column_count;
    bool has_no_header; /* the first row is an entry; `columns` and `label_columns` are numbers */
    unsigned threads;   /* the most that parse the text; 0 means 1 */
    riddle_warning_fn *on_warning; /* or NULL; called by one thread at a time */
    void *warning_context;
    /* Or NULL. Any thread may call it, with a count of the input's bytes as they are stored. */
    void (*on_progress)(void *context, uint64_t byte_count);
    void *progress_context;
    /* A large text file that is opened by its path is mapped instead of copied, which saves about a
     * third of the time to load it. A thread holds a lease on the file (see fcntl(2)), and replaces
     * the mapping with a copy after one second, or before another process can write to the file.
     * Do not set this if a child process uses the list after fork(), since it has no such thread.
     */
    bool maps_files;
    /* Or NULL. Returning true ends an input that is a pipe or device, as in riddle_source_options.
     * It receives `progress_context`. */
    bool (*should_stop)(void *context);
} riddle_feed_options;

/* The `detail` of an error or warning. Messages state the cause and name no option, so that each
 * caller can add the remedy in its own terms. Errors of the input itself have other values. */
typedef enum riddle_feed_detail {
    /* Errors, with RIDDLE_ERROR_FORMAT unless noted. */
    RIDDLE_FEED_NEEDS_COLUMN = 0x100, /* a table or JSON, read without `columns` */
    RIDDLE_FEED_NEEDS_ENCODING,       /* text that is not valid UTF-8 */
    RIDDLE_FEED_WRONG_KIND,           /* most lines are not of `kind` */
    RIDDLE_FEED_WRONG_COLUMN,         /* most values in `columns` are not of `kind` */
    RIDDLE_FEED_HAS_NUL,              /* see `allows_nul` */
    RIDDLE_FEED_IS_SEQUENCES,         /* FASTA or FASTQ, read as text */
    RIDDLE_FEED_ONLY_EXCEPTIONS,      /* see `is_allowlist` */
    RIDDLE_FEED_NOT_FOR_FILTER,       /* RIDDLE_ERROR_FILTER: an address range or an exception */
    RIDDLE_FEED_LABEL_WITHOUT_COLUMN, /* RIDDLE_ERROR_ARGUMENT */
    /* Warnings. */
    RIDDLE_FEED_SKIPPED = 0x180, /* lines or indicators that give no entry */
    RIDDLE_FEED_TRIMMED,         /* padding was removed from entries; see `exact` */
    RIDDLE_FEED_GUESSED_HEADER,
    RIDDLE_FEED_ADDRESS_PAIRS, /* two addresses on a line were not read as a range */
    RIDDLE_FEED_EMPTY,
    RIDDLE_FEED_EMPTY_FILE_DIGEST,
    /* An error: a typed feed, read as text. The detail is this plus the riddle_kind to use. */
    RIDDLE_FEED_NEEDS_KIND = 0x1c0,
} riddle_feed_detail;

/* Loads the file at `path` as a list that is not yet prepared. `list_options` may be NULL; its
 * `kind` is ignored, and so is all of it for a compiled list. On failure, sets `*list` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_feed_load(riddle_list **list, const char *path,
                                                          const riddle_feed_options *options,
                                                          const riddle_list_options *list_options,
                                                          riddle_error *error);

/* Opens an input and detects its format from its first bytes. On failure, sets `*feed` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_feed_open(riddle_feed **feed, const char *path,
                                                          const riddle_feed_options *options,
                                                          riddle_error *error);

/* The same for a descriptor, which stays open. `name` stands for the input in messages. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_feed_open_fd(riddle_feed **feed, int fd,
                                                             const char *name,
                                                             const riddle_feed_options *options,
                                                             riddle_error *error);

/* The same for a file's contents, which must outlive the feed. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_feed_open_memory(riddle_feed **feed,
                                                                 riddle_bytes contents,
                                                                 const char *name,
                                                                 const riddle_feed_options *options,
                                                                 riddle_error *error);

/* Opens entries that a user typed, separated by LF, which must outlive the feed. Text entries are
 * exact and may be empty, `columns` is ignored, and a line that gives no entry is an error. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_feed_open_entries(riddle_feed **feed, riddle_bytes entries, const char *name,
                         const riddle_feed_options *options, riddle_error *error);

/* Accepts NULL. */
RIDDLE_API void riddle_feed_close(riddle_feed *feed);

/* The path or name that the feed was opened with. It is valid until the feed is closed. */
RIDDLE_API const char *riddle_feed_get_name(const riddle_feed *feed);

/* The kind of list that holds the feed's entries: that of a compiled list, that which the input
 * states, or else that of the options. */
RIDDLE_API riddle_kind riddle_feed_get_kind(const riddle_feed *feed);

/* The compiled list that the input is, or NULL for text. The feed owns it, and frees it when it is
 * read or closed. */
RIDDLE_API riddle_list *riddle_feed_get_compiled(const riddle_feed *feed);

/* The same, but the caller then owns the list, and the feed can only be closed. */
RIDDLE_API riddle_list *riddle_feed_release_compiled(riddle_feed *feed);

/* Closes a regular file until the feed is read, for callers that open more feeds than a process
 * has descriptors. It does nothing to other inputs. */
RIDDLE_API void riddle_feed_suspend(riddle_feed *feed);

/* Adds the feed's entries, labels and exceptions to `list`, which must hold its kind. Call it once.
 * After a failure, `list` may have some of the entries. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_feed_read(riddle_feed *feed, riddle_list *list,
                                                          riddle_error *error);

#ifdef __cplusplus
}
#endif

#endif
