/* Several lists and their exception lists, searched as one, for every kind of entry.
 *
 *     riddle_list_set_new, riddle_list_set_add, riddle_list_set_add_exceptions
 *     riddle_list_set_find_many, riddle_list_set_find_binary     whole keys
 *     riddle_set_scanner_new, riddle_set_scanner_scan            a buffer
 *     riddle_set_stream_new, riddle_set_stream_scan              a stream
 *     riddle_list_set_get_entry, riddle_list_set_visit_sources   what matched
 *
 * Entry IDs run on from one list to the next; a Bloom filter has one ID. After the last list is
 * added, threads may share the set, and each thread needs its own scanner or stream.
 *
 * A match is suppressed if it lies within a match of an exception list. A domain exception does not
 * apply across a public suffix: "pages.dev" does not suppress "evil.pages.dev".
 *
 * Each struct ends in `reserved`, which later releases divide into new fields. In options it must
 * be zero; zeroed or NULL options are the defaults. Any call may fail with RIDDLE_ERROR_MEMORY, and
 * any that reads a compiled list with RIDDLE_ERROR_DAMAGED or RIDDLE_ERROR_FILE_CHANGED. */
#ifndef RIDDLE_LIST_SET_H
#define RIDDLE_LIST_SET_H

#include "riddle/error.h"
#include "riddle/list.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_list_set riddle_list_set;
typedef struct riddle_set_scanner riddle_set_scanner;
typedef struct riddle_set_stream riddle_set_stream;

/* Building a set */

/* On failure, sets `*set` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_new(riddle_list_set **set);

/* Frees the set and its lists. Accepts NULL, as do the other calls that free. */
RIDDLE_API void riddle_list_set_free(riddle_list_set *set);

/* Adds a prepared list. The set owns `list` from then on, even if the call fails. `name` is copied,
 * and may be NULL. Fails with RIDDLE_ERROR_ARGUMENT if the list is not prepared, or with
 * RIDDLE_ERROR_LIST_TOO_LARGE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_add(riddle_list_set *set,
                                                             riddle_list *list, const char *name);

/* The same for an exception list, which may be of any kind. Also fails with RIDDLE_ERROR_FILTER for
 * a Bloom filter, or with RIDDLE_ERROR_PUBLIC_SUFFIXES. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_add_exceptions(riddle_list_set *set,
                                                                        riddle_list *list,
                                                                        const char *name);

/* For a list that was merged from several inputs: the entries of the list that was added last, from
 * its own entry `first_entry_id` on, get this name. Call it in ascending order. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_name_entries(riddle_list_set *set,
                                                                      size_t first_entry_id,
                                                                      const char *name);

/* Describing a set */

typedef struct riddle_list_set_info {
    riddle_kind kind; /* RIDDLE_KIND_MIXED if the lists differ */
    bool has_exceptions, has_labels;
    bool is_utf8;       /* the case and word boundaries of some list's text entries are Unicode's */
    size_t entry_count; /* one more than the last entry ID; duplicates have IDs too */
    /* The first empty text entry, which no scan reports; or SIZE_MAX. */
    size_t first_empty_entry_id;
    /* The most bytes of data that one text entry, or one text exception, can match in a scan. */
    size_t max_text_match_size, max_text_exception_size;
    /* The name of a list that is a Bloom filter, and of one that holds text; or NULL. */
    const char *filter_name, *text_filter_name;
    double filter_rate; /* of the list that `filter_name` names */
    uint64_t reserved[8];
} riddle_list_set_info;

RIDDLE_API riddle_list_set_info riddle_list_set_describe(const riddle_list_set *set);

/* The searched list at `index`, in order of addition, or NULL past the last. The set owns it.
 */
RIDDLE_API riddle_list *riddle_list_set_get_list(const riddle_list_set *set, size_t index);

RIDDLE_API uint64_t riddle_list_set_count_entries(const riddle_list_set *set,
                                                  riddle_entry_type type);
RIDDLE_API uint64_t riddle_list_set_count_exceptions(const riddle_list_set *set,
                                                     riddle_entry_type type);

/* Whether entry `entry_id` is text, a glob, DNA or a passage, rather than a token such as a
 * domain. That of a Bloom filter is if the filter holds any text. */
RIDDLE_API bool riddle_list_set_is_text_entry(const riddle_list_set *set, size_t entry_id);

/* How many keys and matches the exception lists have suppressed so far, on all threads. A scan for
 * RIDDLE_FIRST_IN_LINE without `on_suppressed` counts none after the match that it reports. */
RIDDLE_API uint64_t riddle_list_set_count_suppressed(const riddle_list_set *set);

/* It may point into itself, so do not copy it. */
typedef struct riddle_set_entry {
    riddle_list_entry entry;    /* empty for a Bloom filter; the text of labeled DNA is its label */
    const char *list_name;      /* "" if the list has none */
    bool is_approximate;        /* the list is a Bloom filter */
    const riddle_list_set *set; /* and its ID there, for riddle_list_set_visit_sources */
    size_t entry_id;
    uint64_t reserved[4];
} riddle_set_entry;

/* Each call below that takes `error` names the list that failed in `error->path`. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_get_entry(const riddle_list_set *set,
                                                                   size_t entry_id,
                                                                   riddle_set_entry *entry,
                                                                   riddle_error *error);

/* Calls `on_source` for each feed that lists entry `entry_id`. Unless it is empty, `key` is the key
 * or matched text that gave this ID, and the feeds of all other entries that cover it follow, from
 * the narrowest entry to the widest. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_visit_sources(
    const riddle_list_set *set, size_t entry_id, riddle_bytes key,
    riddle_entry_source_fn *on_source, void *context, riddle_error *error);

typedef void riddle_attribute_name_fn(void *context, riddle_bytes name);

/* Calls `on_name` for each name that an attribute has, once for each list that has it, in order of
 * first use. The names last as long as the set. Reads a number for every entry. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_visit_attribute_names(
    const riddle_list_set *set, riddle_attribute_name_fn *on_name, void *context);

/* Looking up whole keys */

/* Sets `entry_ids[i]` to the narrowest entry of any list that covers `keys[i]`, or to
 * RIDDLE_NOT_LISTED, or to RIDDLE_NOT_OF_KIND if no list can parse the key. A suppressed key is
 * RIDDLE_NOT_LISTED. Unless `suppressed_ids` is NULL, it gets the entry of each suppressed key, and
 * RIDDLE_NOT_LISTED for every other key. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_list_set_find_many(const riddle_list_set *set, const riddle_bytes *keys, size_t key_count,
                          uint32_t *entry_ids, uint32_t *suppressed_ids, riddle_error *error);

/* The same for one address or digest as bytes; see riddle_list_find_binary. Unless it is NULL,
 * `*is_excepted` says whether an exception covers the key, listed or not. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_list_set_find_binary(const riddle_list_set *set, riddle_entry_type type, const void *key,
                            uint32_t *entry_id, bool *is_excepted, riddle_error *error);

/* Receives one entry ID. Returns true to continue, false to stop. */
typedef bool riddle_entry_id_fn(void *context, uint32_t entry_id);

/* Calls `on_entry` for every entry that covers `key`, narrowest first, whatever the exception
 * lists hold. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_list_set_visit_covering(const riddle_list_set *set, riddle_bytes key,
                               riddle_entry_id_fn *on_entry, void *context, riddle_error *error);

/* Scanning */

typedef struct riddle_set_scanner_options {
    riddle_boundary boundary;
    riddle_line_end line_end;
    unsigned skipped_types; /* bit 1 << type for each type of entry, but not exception, to ignore */
    uint64_t reserved[8];
} riddle_set_scanner_options;

/* Which matches one scan reports, and to which functions. */
typedef struct riddle_set_scan {
    riddle_report report;
    /* Report a domain or address once for each entry that covers it, narrowest first, instead of
     * only for the narrowest entry of each list. */
    bool reports_covering_entries;
    /* The text was scanned before, so do not count its suppressed matches again. */
    bool is_rescan;
    riddle_match_fn *on_match;
    /* NULL, or a function that receives every suppressed match, in order of offset, before
     * `on_match` is first called for the buffer. */
    riddle_match_fn *on_suppressed;
    void *context; /* for both functions */
    uint64_t reserved[8];
} riddle_set_scan;

/* One thread's working memory for scans. The set must outlive it. Fails with RIDDLE_ERROR_ARGUMENT
 * unless every list was prepared with `scans`, or with RIDDLE_ERROR_FILTER for a Bloom filter of
 * text unless `options->boundary` is RIDDLE_WHOLE_LINE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_set_scanner_new(riddle_set_scanner **scanner, const riddle_list_set *set,
                       const riddle_set_scanner_options *options);
RIDDLE_API void riddle_set_scanner_free(riddle_set_scanner *scanner);

/* Reports the matches in `text` as riddle_matcher_scan does, until a callback returns false. The
 * match of a domain, address or digest is its whole token in the text. Unless the set is one list
 * of text, the scan first collects all matches, at 16 bytes each. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_set_scanner_scan(riddle_set_scanner *scanner,
                                                                 const riddle_set_scan *scan,
                                                                 riddle_bytes text);

/* A text that arrives in chunks of any size. Each line is scanned when its terminator arrives, so
 * the stream buffers at most one line, and cannot find an entry that contains a line terminator.
 * Offsets count from the start of the text. Fails as riddle_set_scanner_new does. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_set_stream_new(riddle_set_stream **stream, const riddle_list_set *set,
                      const riddle_set_scanner_options *options);
RIDDLE_API void riddle_set_stream_free(riddle_set_stream *stream);

/* After a callback has returned false, the rest of the text is ignored. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_set_stream_scan(riddle_set_stream *stream,
                                                                const riddle_set_scan *scan,
                                                                riddle_bytes chunk);

/* Scans an unterminated last line, and resets the stream for a new text. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_set_stream_finish(riddle_set_stream *stream,
                                                                  const riddle_set_scan *scan);

#ifdef __cplusplus
}
#endif

#endif
