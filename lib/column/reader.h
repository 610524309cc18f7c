/* Reads the rows of an Arrow column in batches, whatever its layout and its division into chunks.
 */
#ifndef RIDDLE_COLUMN_READER_H
#define RIDDLE_COLUMN_READER_H

#include "riddle/column.h"

/* A multiple of 64, so that no two batches share a word of a result's bitmap. */
enum {
    BATCH_ROW_COUNT = 1024,
};

/* Three groups of eight digits, of which 20 may be used, or 19 and a sign. */
enum { INTEGER_BUFFER_SIZE = 24 };

typedef enum {
    LAYOUT_NULL,
    LAYOUT_OFFSETS,
    LAYOUT_VIEWS,
    LAYOUT_FIXED_SIZE,
    LAYOUT_INTEGERS
} value_layout;

typedef struct {
    value_layout layout;
    uint32_t width; /* of an offset, integer or fixed-size value, in bytes */
    bool is_signed, is_binary;
} value_type;

/* A copy of a reader continues independently. */
typedef struct {
    const riddle_column *column;
    value_type values, indices; /* `indices` has LAYOUT_NULL unless there is a dictionary */
    bool is_struct;
    /* If it is set, a row's integer is its dictionary index plus the element for its chunk, and the
     * dictionary's values are not read. */
    const size_t *dictionary_first_indices;
    size_t row_count;
    size_t next_row, chunk_index, chunk_first_row;
} column_reader;

typedef struct {
    size_t first_row, row_count;
    bool may_have_nulls;
    /* A null has a `data` of nullptr. For integers nothing else is meaningful, until
     * riddle_format_integers is called. */
    riddle_bytes values[BATCH_ROW_COUNT];
    uint64_t integers[BATCH_ROW_COUNT];
    char digits[BATCH_ROW_COUNT * INTEGER_BUFFER_SIZE];
} row_batch;

/* Checks the type of `column` and the structure of its chunks. */
riddle_status riddle_open_column(column_reader *reader, const riddle_column *column,
                                 riddle_error *error);

/* Moves forwards to `row`. */
void riddle_seek_column(column_reader *reader, size_t row);

/* Reads BATCH_ROW_COUNT rows, or all that remain. */
riddle_status riddle_read_rows(column_reader *reader, row_batch *batch, riddle_error *error);

/* If the column holds integers, makes the batch's values their decimal digits. */
void riddle_format_integers(const column_reader *reader, row_batch *batch);

/* Fails for integers, unless they are to be compared with entries of RIDDLE_KIND_TEXT. */
riddle_status riddle_check_key_type(const column_reader *reader, riddle_kind kind,
                                    riddle_error *error);

static inline bool has_integers(const column_reader *reader) {
    return reader->values.layout == LAYOUT_INTEGERS;
}

/* The array of a chunk that holds the values or dictionary indices. */
static inline const struct ArrowArray *get_field_array(const column_reader *reader,
                                                       size_t chunk_index) {
    const struct ArrowArray *chunk = &reader->column->chunks[chunk_index];
    return reader->is_struct ? chunk->children[0] : chunk;
}

static inline bool get_bit(const uint8_t *bitmap, size_t index) {
    return bitmap[index / 8] >> index % 8 & 1;
}

/* Sets the detail of an error that is already set, and returns `status`. */
static inline riddle_status set_error_detail(riddle_error *error, riddle_column_error detail,
                                             riddle_status status) {
    if (error)
        error->detail = (int)detail;
    return status;
}

#endif
