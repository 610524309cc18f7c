/* Loads several inputs, each in any format that feed.h reads, into a list set or into one list.
 * Link with libriddle-io.
 *
 *     riddle_list_input input = {.name = "hosts.txt.gz"};
 *     riddle_feed_options feed = {.struct_size = sizeof feed, .kind = RIDDLE_KIND_DOMAIN};
 *     riddle_load_options options = {.struct_size = sizeof options, .inputs = &input,
 *                                    .input_count = 1, .feed = &feed, .use = {.scans = true}};
 *     riddle_list_set *set;
 *     riddle_error error;
 *     if (riddle_list_set_load(&set, &options, &error) != RIDDLE_OK) ...
 */
#ifndef RIDDLE_SET_LOADER_H
#define RIDDLE_SET_LOADER_H

#include "riddle/feed.h"
#include "riddle/list_set.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum riddle_input_type {
    RIDDLE_INPUT_PATH,    /* `name` is the path of a file */
    RIDDLE_INPUT_FD,      /* `fd`, which stays open */
    RIDDLE_INPUT_MEMORY,  /* `bytes` are the contents of a file */
    RIDDLE_INPUT_ENTRIES, /* `bytes` are entries that a user typed; see riddle_feed_open_entries */
} riddle_input_type;

typedef struct riddle_list_input {
    const char *name; /* for results and messages */
    riddle_input_type type;
    int fd;
    riddle_bytes bytes;
} riddle_list_input;

typedef struct riddle_load_options {
    size_t struct_size; /* sizeof(riddle_load_options), so that later releases can add fields */
    const riddle_list_input *inputs;
    size_t input_count;
    /* Exception lists. Their text is read without columns, and may hold entries of any kind. */
    const riddle_list_input *exceptions;
    size_t exception_count;
    const riddle_feed_options *feed; /* how to read text, and where warnings go; or NULL */
    riddle_list_use use;             /* its `ignore_case` and `utf8` apply to every input */
    unsigned window_size; /* see riddle_list_options; a compiled list must have the same, or 0 */
    /* For riddle_list_merge_inputs only; see riddle_list_options. */
    double filter_rate;
    bool use_seed;
    uint64_t seed;
} riddle_load_options;

/* The `detail` of an error or warning, besides those of riddle_feed_detail. */
typedef enum riddle_load_detail {
    /* Errors */
    RIDDLE_LOAD_KIND_DIFFERS = 0x140, /* a compiled list is not of the explicit kind */
    RIDDLE_LOAD_FOLDING_DIFFERS,      /* lists to merge fold case differently */
    RIDDLE_LOAD_UNUSED_COLUMNS,       /* there are columns, but no input is a text file */
    RIDDLE_LOAD_FILTER_HAS_CASE,      /* a case-sensitive Bloom filter cannot ignore case */
    RIDDLE_LOAD_WINDOW_DIFFERS,       /* a compiled list has another window size */
    /* Warnings */
    RIDDLE_LOAD_EXPIRED = 0x1a0,
    RIDDLE_LOAD_UNMATCHABLE, /* see `unmatchable_count` in riddle_list_info */
} riddle_load_detail;

/* Loads and prepares the lists. An entry that several inputs have counts once, unless they are
 * Bloom filters or fold case differently. On failure, sets `*set` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_load(riddle_list_set **set,
                                                              const riddle_load_options *options,
                                                              riddle_error *error);

/* Merges the inputs into one list that can be saved or prepared, without the entries that the
 * exception lists cover. On failure, sets `*list` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_merge_inputs(
    riddle_list **list, const riddle_load_options *options, riddle_error *error);

/* Gives `on_warning` the warning RIDDLE_LOAD_UNMATCHABLE if a prepared or saved list needs it. */
RIDDLE_API void riddle_list_warn_of_unmatchable(const riddle_list *list, const char *name,
                                                riddle_warning_fn *on_warning, void *context);

/* As riddle_list_set_find_many, for keys as people paste them. A key that is not listed as it
 * stands is looked up again without padding and, unless all lists are of text, in the form that
 * riddle_normalize_key gives. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_find_pasted(const riddle_list_set *set,
                                                                     const riddle_bytes *keys,
                                                                     size_t key_count,
                                                                     uint32_t *entry_ids,
                                                                     riddle_error *error);

/* Returns `key` refanged, and without padding, quotes or a domain's port. The result lies in `key`
 * or in `buffer`, which must have `key.size` bytes. */
RIDDLE_API riddle_bytes riddle_normalize_key(void *buffer, riddle_bytes key);

/* Whether `label`, written after an entry of `kind` and a tab, needs "# " before it to be read
 * back as that label. */
RIDDLE_API bool riddle_label_needs_comment(riddle_kind kind, riddle_bytes label);

#ifdef __cplusplus
}
#endif

#endif
