/* A list of text, domains, addresses or digests, with labels: in memory, or compiled into one file.
 * docs/lists.md says what each kind matches. list_set.h searches several lists as one.
 *
 *     riddle_list_new, riddle_list_add ...  or  riddle_list_open
 *     riddle_list_prepare                   or  riddle_list_save
 *     riddle_list_find, riddle_list_find_many, riddle_scanner_scan
 *
 * Entry IDs count from 0 in the order of addition. A prepared or saved list is immutable, and
 * threads may share it. Zeroed or NULL options are the defaults. A call that is out of this order
 * fails with RIDDLE_ERROR_ARGUMENT, and any call may fail with RIDDLE_ERROR_MEMORY. */
#ifndef RIDDLE_LIST_H
#define RIDDLE_LIST_H

#include "riddle/bloom.h"
#include "riddle/matcher.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_list riddle_list;
typedef struct riddle_scanner riddle_scanner;

typedef enum riddle_kind {
    RIDDLE_KIND_TEXT,
    RIDDLE_KIND_DOMAIN,
    RIDDLE_KIND_IP,
    RIDDLE_KIND_DIGEST,
    RIDDLE_KIND_MIXED, /* each entry is the first of the typed kinds that it can be, or text */
    RIDDLE_KIND_URL,
    RIDDLE_KIND_EMAIL,
    RIDDLE_KIND_GLOB,
    RIDDLE_KIND_DNA,
    RIDDLE_KIND_PASSAGE,
    RIDDLE_KIND_COUNT,
} riddle_kind;

typedef enum riddle_entry_type {
    RIDDLE_TEXT,
    RIDDLE_DOMAIN,
    RIDDLE_IPV4,
    RIDDLE_IPV6,
    RIDDLE_MD5,
    RIDDLE_SHA1,
    RIDDLE_SHA256,
    RIDDLE_SHA512,
    RIDDLE_URL,
    RIDDLE_EMAIL,
    RIDDLE_GLOB,
    RIDDLE_DNA,
    RIDDLE_PASSAGE,
    RIDDLE_ENTRY_TYPES,
} riddle_entry_type;

/* "text", "domain", "ip" and so on; "text", "domain", "ipv4" and so on. */
RIDDLE_API const char *riddle_kind_get_name(riddle_kind kind);
RIDDLE_API const char *riddle_entry_type_get_name(riddle_entry_type type);

/* The size in bytes of an address or digest of this type; 0 for a type whose size varies. */
RIDDLE_API size_t riddle_entry_type_get_size(riddle_entry_type type);

/* Whether a list of this kind accepts entries of this type. */
RIDDLE_API bool riddle_kind_has_type(riddle_kind kind, riddle_entry_type type);

/* Building a list */

#define RIDDLE_MAX_WINDOW_SIZE 256
#define RIDDLE_DEFAULT_NGRAM_SIZE 13

typedef struct riddle_list_options {
    riddle_kind kind;
    bool ignore_case, utf8; /* for text and globs, as for a matcher; a saved list records them */
    /* If it is not 0, keep only a Bloom filter with this false-positive rate: no entries, labels,
     * exceptions or address ranges. Until the list is prepared, it keeps 8 bytes for each entry in
     * a file in TMPDIR. */
    double filter_rate;
    bool use_seed; /* hash with `seed`, so that the saved bytes are reproducible */
    uint64_t seed;
    /* For RIDDLE_KIND_DNA, any this many consecutive bases of an entry match; with 0, only all of
     * it. For RIDDLE_KIND_PASSAGE, any this many words; 0 is the default. */
    unsigned window_size;
    uint64_t reserved[4]; /* must be zero */
} riddle_list_options;

/* Fails with RIDDLE_ERROR_FILTER for a Bloom filter of globs, DNA or passages. On failure, sets
 * `*list` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_new(riddle_list **list,
                                                         const riddle_list_options *options);

/* Accepts NULL. */
RIDDLE_API void riddle_list_free(riddle_list *list);

/* Starts a source: the feed that the following entries and exceptions come from. `name` is usually
 * the feed's file name without its directory. Entries added before the first call have an unnamed
 * source. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_begin_source(riddle_list *list,
                                                                  riddle_bytes name);

/* Adds one entry, such as "bad.test", "*.zip", "10.0.0.0/8", "::1" or a digest in hex. `label` may
 * be empty. Fails as riddle_entries_add does; with RIDDLE_ERROR_KIND if the entry is not of the
 * list's kind; or with RIDDLE_ERROR_FILTER for a range in a Bloom filter. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add(riddle_list *list, riddle_bytes entry,
                                                         riddle_bytes label);

/* Adds each line as a text entry: the fast way to fill a text list. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add_lines(riddle_list *list, riddle_bytes text,
                                                               riddle_line_style style);

/* Adds another form of text entry `entry_id`, such as its other Unicode normal form. The variant
 * matches, but is reported, counted and dumped as that entry. Fails as riddle_list_add does. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add_variant(riddle_list *list, size_t entry_id,
                                                                 riddle_bytes variant);

typedef struct riddle_attribute {
    riddle_bytes name, value;
} riddle_attribute;

/* Gives the entry that was added last these attributes, such as the other columns of its row. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_attributes(
    riddle_list *list, const riddle_attribute *attributes, size_t attribute_count);

typedef enum riddle_exception_precedence {
    RIDDLE_EXCEPTION_WINS, /* over every entry of its source, as an adblock "@@" rule does */
    RIDDLE_NARROWEST_WINS, /* an entry that is narrower still matches, as in an RPZ zone */
} riddle_exception_precedence;

/* Adds an exception that belongs to the current source: that source's entries do not match the
 * domains, addresses or digests that it covers. Entries of other sources are not affected. All
 * exceptions of a source have the `precedence` that was given last. Fails with RIDDLE_ERROR_KIND
 * for text, or with RIDDLE_ERROR_FILTER in a Bloom filter. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add_exception(
    riddle_list *list, riddle_bytes exception, riddle_exception_precedence precedence);

/* Adds the entries of `other` with their labels, attributes, variants, sources and exceptions.
 * Those of an unnamed source get the name of the current source. Fails with RIDDLE_ERROR_KIND at
 * the first entry that is not of `list`'s kind; or with RIDDLE_ERROR_FILTER, RIDDLE_ERROR_DAMAGED
 * or RIDDLE_ERROR_FILE_CHANGED. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add_list(riddle_list *list,
                                                              riddle_list *other);

/* The same for those entries of `other` whose item in `is_selected`, by entry ID, is true. All its
 * exceptions are added. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_add_selection(riddle_list *list,
                                                                   riddle_list *other,
                                                                   const bool *is_selected);

/* The compiled file */

#define RIDDLE_MAX_NAME_SIZE 255

typedef struct riddle_list_edition {
    const char *name; /* or NULL */
    uint64_t serial;
    int64_t expires; /* in seconds since 1970; 0 for never */
} riddle_list_edition;

/* Merges duplicate entries, which changes the entry IDs, and replaces `path` atomically. The list
 * must be neither opened nor prepared. Fails with RIDDLE_ERROR_SYSTEM, and then leaves the old
 * file. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_save(riddle_list *list, const char *path,
                                                          const riddle_list_edition *edition,
                                                          unsigned threads);

/* Whether `start`, the first 16 bytes of a file or all of a shorter one, is that of a compiled
 * list. It is also true of a list that is truncated or corrupt within its magic number. */
RIDDLE_API bool riddle_list_is_compiled(riddle_bytes start);

/* Opens the file and checks its header, in constant time. If the file is overwritten while the list
 * is open, each call gives the results of the old contents or fails with RIDDLE_ERROR_FILE_CHANGED.
 * A list of 1 MiB or more may keep a descriptor and a thread for that, which do not protect a
 * child after fork(): there, open the list again.
 * Fails with RIDDLE_ERROR_SYSTEM, RIDDLE_ERROR_FORMAT, RIDDLE_ERROR_VERSION or
 * RIDDLE_ERROR_DAMAGED. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_open(riddle_list **list, const char *path);

/* The same from the bytes of a file, which the list copies. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_load(riddle_list **list, riddle_bytes file);

/* Checks every byte of an opened list, once. Fails with RIDDLE_ERROR_DAMAGED. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_verify(riddle_list *list);

/* The file of a list that was opened or loaded, and then verified; otherwise empty. */
RIDDLE_API riddle_bytes riddle_list_get_file(const riddle_list *list);

/* Using a list */

/* With neither `many_keys` nor `scans`, a compiled list is ready at once for a few keys, and each
 * call checks the parts of the file that it reads. */
typedef struct riddle_list_use {
    bool many_keys;
    bool scans; /* without `many_keys`, text entries can then only be scanned for */
    /* These add to the list's own settings. A Bloom filter that was built without them fails with
     * RIDDLE_ERROR_FILTER. */
    bool ignore_case, utf8;
    /* The caller does not show entries. Text may be left case-folded, which saves a copy, and
     * equal ones need not share their labels and sources, nor be merged if several lists have them.
     */
    bool forgets_case;
    unsigned threads;
} riddle_list_use;

/* Builds each index that `use` needs and the list lacks. Call it once. A list with domain
 * exceptions may fail with RIDDLE_ERROR_PUBLIC_SUFFIXES. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_prepare(riddle_list *list,
                                                             const riddle_list_use *use);

typedef struct riddle_list_info {
    riddle_kind kind;
    bool ignores_case, utf8, has_labels;
    uint64_t count, count_of_type[RIDDLE_ENTRY_TYPES];
    double filter_rate; /* 0 unless the list is a Bloom filter */
    riddle_list_edition edition;
    uint64_t file_size;
    unsigned format_version;
    unsigned window_size;
    /* Of a prepared list: the sequences and passages that have no window, and so never match. */
    uint64_t unmatchable_count;
    uint64_t reserved[3];
} riddle_list_info;

RIDDLE_API riddle_list_info riddle_list_describe(const riddle_list *list);

/* For a Bloom filter that is prepared or verified; otherwise all 0. */
RIDDLE_API riddle_bloom_statistics riddle_list_measure_filter(const riddle_list *list);

/* It may point into itself, so do not copy it. */
typedef struct riddle_list_entry {
    riddle_entry_type type;
    riddle_bytes text;  /* in a form that riddle_list_add accepts */
    riddle_bytes label; /* the first that any source gave it */
    bool is_repeat; /* a duplicate, for which the first equal entry is found; set by preparing */
    char private_storage[264]; /* may hold the bytes of `text` */
} riddle_list_entry;

/* Fails with RIDDLE_ERROR_FILTER or RIDDLE_ERROR_DAMAGED. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_get(const riddle_list *list, size_t entry_id,
                                                         riddle_list_entry *entry);

/* What one feed says of one entry. It is valid until the callback that receives it returns. */
typedef struct riddle_entry_source {
    riddle_bytes name;  /* of the feed; empty for an unnamed source */
    riddle_bytes entry; /* as riddle_list_entry's `text` */
    riddle_bytes label;
    const riddle_attribute *attributes;
    size_t attribute_count;
} riddle_entry_source;

/* Returns true to continue, false to stop. */
typedef bool riddle_entry_source_fn(void *context, const riddle_entry_source *source);

/* Calls `on_source` for each feed that lists the entry, and again for each other label or set of
 * attributes that a feed gave it. Fails as riddle_list_get does. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_visit_sources(
    const riddle_list *list, size_t entry_id, riddle_entry_source_fn *on_source, void *context);

/* Returns true to continue, false to stop. */
typedef bool riddle_source_count_fn(void *context, riddle_bytes name, uint64_t entry_count);

/* Calls `on_count` for each source that has entries, in a list that is saved, or opened and
 * verified. Sources with equal names count as one. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_count_by_source(
    const riddle_list *list, riddle_source_count_fn *on_count, void *context);

/* The exceptions of all sources as a list, for riddle_list_describe and riddle_list_get; or NULL
 * if there are none. `list` owns it. */
RIDDLE_API const riddle_list *riddle_list_get_exceptions(const riddle_list *list);

/* What a look-up may give instead of an entry ID. A Bloom filter gives 0 for a probable member. */
#define RIDDLE_NOT_LISTED UINT32_MAX
#define RIDDLE_NOT_OF_KIND (UINT32_MAX - 1) /* the key cannot be parsed, and so is not listed */

static inline bool riddle_is_listed(uint32_t entry_id) {
    return entry_id < RIDDLE_NOT_OF_KIND;
}

/* Finds, for each key, the entry that equals it or, for a domain, address or range, the narrowest
 * entry that covers all of it. Fails with RIDDLE_ERROR_DAMAGED or RIDDLE_ERROR_FILE_CHANGED. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_find(const riddle_list *list, riddle_bytes key,
                                                          uint32_t *entry_id);
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_find_many(const riddle_list *list,
                                                               const riddle_bytes *keys,
                                                               size_t key_count,
                                                               uint32_t *entry_ids);

/* The same for an address or digest as its bytes: 4, 16, 20, 32 or 64 of them, as `type` says. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_find_binary(const riddle_list *list,
                                                                 riddle_entry_type type,
                                                                 const void *key,
                                                                 uint32_t *entry_id);

/* Scanning lists that the caller owns. list_set.h has the same scan with more options. */

typedef struct riddle_scanner_options {
    riddle_boundary boundary;
    riddle_line_end line_end;
    /* A match is dropped if it lies within a match of one of these, which may not be filters. */
    const riddle_list *const *exceptions;
    size_t exception_count;
    unsigned skipped_types; /* bit 1 << type for each type of domain or address not to look for */
} riddle_scanner_options;

/* One thread's scanner for several lists, which must be prepared with `scans` and outlive it. Entry
 * IDs run on from one list to the next, and a Bloom filter has one ID. Fails with
 * RIDDLE_ERROR_FILTER for a Bloom filter of text, unless the boundary is RIDDLE_WHOLE_LINE. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_scanner_new(riddle_scanner **scanner,
                                                            const riddle_list *const *lists,
                                                            size_t list_count,
                                                            const riddle_scanner_options *options);
RIDDLE_API void riddle_scanner_free(riddle_scanner *scanner);

/* Reports matches as riddle_matcher_scan does, until `on_match` returns false. The match of a
 * domain, address or digest is its whole token in the text. Unless there is only one list, of text,
 * the scan first collects all matches, at 16 bytes each. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_scanner_scan(riddle_scanner *scanner,
                                                             riddle_report report,
                                                             riddle_bytes text,
                                                             riddle_match_fn *on_match,
                                                             void *context);

#ifdef __cplusplus
}
#endif

#endif
