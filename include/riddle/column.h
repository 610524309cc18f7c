/* Matches whole columns in the Apache Arrow C data interface, on all cores: the batch calls for
 * language bindings and query engines. No Arrow library is needed.
 *
 *     riddle_column column = {.schema = &schema, .chunks = &array, .chunk_count = 1};
 *     struct ArrowSchema result_schema;
 *     struct ArrowArray result;
 *     if (riddle_list_set_apply(set, RIDDLE_COLUMN_CONTAINS_ANY, &column, NULL, &result_schema,
 *                               &result, &error) != RIDDLE_OK) ...
 *     result.release(&result);
 *     result_schema.release(&result_schema);
 *
 * A column holds strings or binary values (plain, large, fixed-size or views) or integers. It may
 * be dictionary-encoded, or be the only field of a struct. Any other type fails with
 * RIDDLE_ERROR_KIND, and an array that contradicts itself with RIDDLE_ERROR_FORMAT. The calls only
 * borrow it. A result is one array with a row for each row of the column, null where that is. */
#ifndef RIDDLE_COLUMN_H
#define RIDDLE_COLUMN_H

#include "riddle/list_set.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these declarations and their guard. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

typedef struct riddle_column {
    const struct ArrowSchema *schema;
    const struct ArrowArray *chunks; /* each of type `schema` */
    size_t chunk_count;
} riddle_column;

typedef enum riddle_column_operation {
    /* These look each value up as a key, for which the lists must be prepared with `many_keys`. An
     * integer is looked up as its decimal digits, and only in lists of text. */
    RIDDLE_COLUMN_IS_LISTED,  /* gives booleans */
    RIDDLE_COLUMN_GET_LABELS, /* gives large strings; null if there is no entry or no label */
    /* These scan each value, for which the lists must be prepared with `scans`. No match spans two
     * rows. Text results are large strings, or large binary for a binary column. */
    RIDDLE_COLUMN_CONTAINS_ANY, /* gives booleans */
    RIDDLE_COLUMN_EXTRACT_ALL,  /* gives a large list of each row's matched texts */
    RIDDLE_COLUMN_REPLACE_ALL,  /* gives each value with its leftmost-longest matches replaced */
} riddle_column_operation;

/* Zeroed or NULL options are the defaults. */
typedef struct riddle_column_options {
    size_t struct_size; /* sizeof(riddle_column_options), so that later releases can add fields */
    unsigned threads;   /* the most to use; 0 for one on each core */
    riddle_boundary boundary;
    bool extracts_overlapping; /* as RIDDLE_EVERY_MATCH, instead of RIDDLE_LEFTMOST_LONGEST */
    /* What replaces each match. NULL means its entry's label, and then an entry that matches and
     * has no label fails with RIDDLE_ERROR_ARGUMENT. */
    const riddle_bytes *replacement;
    bool has_empty_labels; /* an entry without a label has the empty string as its label */
    bool masks; /* replace each character of a match with '*'; `replacement` must be NULL */
    /* Is called on the calling thread, between batches of rows. If it returns false, the call stops
     * with RIDDLE_ERROR_ARGUMENT and the detail RIDDLE_COLUMN_CANCELLED. */
    bool (*should_continue)(void *context);
    void *context;
} riddle_column_options;

/* The `detail` of an error. */
typedef enum riddle_column_error {
    RIDDLE_COLUMN_CANCELLED = 0x400,
    RIDDLE_COLUMN_UNSUPPORTED_TYPE, /* RIDDLE_ERROR_KIND */
    RIDDLE_COLUMN_NEEDS_LABEL,      /* RIDDLE_ERROR_ARGUMENT */
    RIDDLE_COLUMN_INVALID_UTF8,     /* RIDDLE_ERROR_FORMAT: a string result would not be UTF-8 */
} riddle_column_error;

/* The caller releases `result_schema` and `result`, which do not refer to `set` or `column`. On
 * failure their `release` is NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_list_set_apply(
    const riddle_list_set *set, riddle_column_operation operation, const riddle_column *column,
    const riddle_column_options *options, struct ArrowSchema *result_schema,
    struct ArrowArray *result, riddle_error *error);

/* Adds each value of `entries` that is not null, as riddle_list_add does. `labels` is NULL, or has
 * as many rows. After a failure, `list` may have some of the entries. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_list_add_column(riddle_list *list, const riddle_column *entries, const riddle_column *labels,
                       const riddle_column_options *options, riddle_error *error);

/* Adds each value that is not null. An integer is added as a uint64_t. Fails as
 * riddle_bloom_add_many_bytes does. */
RIDDLE_API RIDDLE_MUST_USE riddle_status
riddle_bloom_add_column(riddle_bloom *bloom, const riddle_column *column,
                        const riddle_column_options *options, riddle_error *error);

/* Gives booleans, as riddle_list_set_apply does. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_bloom_has_column(
    const riddle_bloom *bloom, const riddle_column *column, const riddle_column_options *options,
    struct ArrowSchema *result_schema, struct ArrowArray *result, riddle_error *error);

#ifdef __cplusplus
}
#endif

#endif
