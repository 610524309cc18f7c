/* Builds the Arrow array that a call returns. Each range of rows writes its own part of the bitmaps
 * and row offsets in place, and appends what varies in size to its own buffers, which are then
 * concatenated. */
#ifndef RIDDLE_COLUMN_RESULT_H
#define RIDDLE_COLUMN_RESULT_H

#include "base/array.h"
#include "riddle/column.h"

typedef enum { RESULT_BOOLEANS, RESULT_TEXTS, RESULT_TEXT_LISTS } result_type;

typedef struct {
    alignas(CACHE_LINE) size_t first_row, end_row;
    riddle_array text;
    riddle_array item_ends; /* for RESULT_TEXT_LISTS: of int64_t, offsets in `text` */
    size_t null_count;
    size_t text_base, item_base; /* the totals of the earlier ranges */
} result_range;

typedef struct {
    result_type type;
    bool is_binary;
    size_t row_count;
    riddle_array validity;
    /* A bit for each row of RESULT_BOOLEANS. Otherwise an int64_t for each: its end in its range's
     * `text` or `item_ends`, after a leading 0. */
    riddle_array rows;
    result_range *ranges;
    size_t range_count;
} column_result;

/* Divides `result->row_count` rows into ranges of `range_row_count`, which is a multiple of 64. */
bool riddle_allocate_result(column_result *result, size_t range_row_count);

/* Moves the buffers into `array`. Returns false if out of memory. */
bool riddle_export_result(column_result *result, size_t thread_count, struct ArrowSchema *schema,
                          struct ArrowArray *array);

void riddle_free_result(column_result *result);

static inline void set_boolean(column_result *result, size_t row, bool value) {
    array_data(&result->rows)[row / 8] |= (uint8_t)(value << row % 8);
}

/* `first_row` is a multiple of 8. */
static inline void set_booleans(column_result *result, size_t first_row, const bool *values,
                                size_t count) {
    uint8_t *bytes = array_data(&result->rows) + first_row / 8;
    /* The multiplication gathers each byte's low bit in the product's top byte. */
    for (size_t i = 0; i < count / 8; i++)
        bytes[i] = (uint8_t)(load_u64(values + 8 * i) * UINT64_C(0x0102040810204080) >> 56);
    for (size_t i = count / 8 * 8; i < count; i++)
        set_boolean(result, first_row + i, values[i]);
}

/* The first range's `item_ends` start with a 0. */
static inline int64_t get_item_count(const result_range *range) {
    return (int64_t)ARRAY_COUNT(&range->item_ends, int64_t) - (range->first_row == 0);
}

static inline void set_null(column_result *result, result_range *range, size_t row) {
    array_data(&result->validity)[row / 8] &= (uint8_t)~(1U << row % 8);
    range->null_count++;
}

static inline int64_t *get_row_ends(const column_result *result) {
    return ARRAY_ITEMS(&result->rows, int64_t) + 1;
}

#endif
