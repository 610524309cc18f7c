#include "column/result.h"

#include <stdlib.h>

#include "base/parallel.h"

bool riddle_allocate_result(column_result *result, size_t range_row_count) {
    size_t row_count = result->row_count, bitmap_size = div_round_up(row_count, 8);
    size_t range_count = max_size(div_round_up(row_count, range_row_count), 1);
    if (!(result->ranges = aligned_alloc(CACHE_LINE, range_count * sizeof *result->ranges)))
        return false;
    result->range_count = range_count;
    for (size_t i = 0; i < range_count; i++)
        result->ranges[i] =
            (result_range){.first_row = i * range_row_count,
                           .end_row = min_size((i + 1) * range_row_count, row_count)};
    if (!array_extend(&result->validity, bitmap_size))
        return false;
    memset(array_data(&result->validity), 0xff, bitmap_size);
    /* The first range's buffers become the array's: they must exist, and offsets start with 0. */
    return array_extend(&result->rows, result->type == RESULT_BOOLEANS
                                           ? bitmap_size
                                           : (row_count + 1) * sizeof(int64_t)) &&
           array_reserve(&result->ranges->text, 0) &&
           ARRAY_PUSH(&result->ranges->item_ends, int64_t, 0);
}

static void free_range(result_range *range) {
    array_free(&range->text);
    array_free(&range->item_ends);
}

void riddle_free_result(column_result *result) {
    for (size_t i = 0; i < result->range_count; i++)
        free_range(&result->ranges[i]);
    free(result->ranges);
    array_free(&result->validity);
    array_free(&result->rows);
}

/* Moves the range after `task` into the buffers of the first. */
static void merge_range(void *context, size_t task) {
    column_result *result = context;
    result_range *first = result->ranges, *range = &result->ranges[task + 1];
    if (range->text.size)
        memcpy(array_data(&first->text) + range->text_base, array_data(&range->text),
               range->text.size);
    for (size_t i = 0; i < ARRAY_COUNT(&range->item_ends, int64_t); i++)
        ARRAY_ITEMS(&first->item_ends, int64_t)
    [range->item_base + i + 1] =
        ARRAY_ITEMS(&range->item_ends, int64_t)[i] + (int64_t)range->text_base;
    int64_t base = (int64_t)(result->type == RESULT_TEXTS ? range->text_base : range->item_base);
    for (size_t row = range->first_row; row < range->end_row; row++)
        get_row_ends(result)[row] += base;
    free_range(range);
}

static bool merge_ranges(column_result *result, size_t thread_count) {
    result_range *first = result->ranges;
    size_t text_size = first->text.size, item_count = ARRAY_COUNT(&first->item_ends, int64_t) - 1;
    for (result_range *range = first + 1; range < first + result->range_count; range++) {
        range->text_base = text_size;
        range->item_base = item_count;
        text_size += range->text.size;
        item_count += ARRAY_COUNT(&range->item_ends, int64_t);
    }
    if (!array_extend(&first->text, text_size - first->text.size) ||
        !array_extend(&first->item_ends,
                      (item_count + 1) * sizeof(int64_t) - first->item_ends.size))
        return false;
    riddle_run_tasks(thread_count, result->range_count - 1, merge_range, result);
    return true;
}

/* A consumer may move a child out of its parent, so each array and schema has its own storage. */

enum { MAX_BUFFER_COUNT = 3 };

typedef struct {
    riddle_array buffers[MAX_BUFFER_COUNT];
    const void *pointers[MAX_BUFFER_COUNT];
    struct ArrowArray child, *children[1];
} array_storage;

typedef struct {
    struct ArrowSchema child, *children[1];
} schema_storage;

static void release_array(struct ArrowArray *array) {
    array_storage *storage = array->private_data;
    if (storage->child.release)
        storage->child.release(&storage->child);
    for (size_t i = 0; i < MAX_BUFFER_COUNT; i++)
        array_free(&storage->buffers[i]);
    free(storage);
    array->release = nullptr;
}

static void release_schema(struct ArrowSchema *schema) {
    free(schema->private_data);
    schema->release = nullptr;
}

/* Takes the `buffers`, of which the first may be nullptr if there are no nulls. */
static bool export_array(struct ArrowArray *array, size_t length, size_t null_count,
                         riddle_array *const buffers[static MAX_BUFFER_COUNT]) {
    array_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return false;
    for (size_t i = null_count == 0; i < MAX_BUFFER_COUNT && buffers[i]; i++) {
        storage->buffers[i] = *buffers[i];
        storage->pointers[i] = array_data(buffers[i]);
        *buffers[i] = (riddle_array){};
    }
    storage->children[0] = &storage->child;
    *array = (struct ArrowArray){.length = (int64_t)length,
                                 .null_count = (int64_t)null_count,
                                 .n_buffers = buffers[2] ? 3 : 2,
                                 .buffers = storage->pointers,
                                 .children = storage->children,
                                 .release = release_array,
                                 .private_data = storage};
    return true;
}

static bool export_arrays(column_result *result, struct ArrowArray *array) {
    size_t null_count = 0;
    for (size_t i = 0; i < result->range_count; i++)
        null_count += result->ranges[i].null_count;
    result_range *merged = result->ranges;
    if (!export_array(array, result->row_count, null_count,
                      (riddle_array *[]){&result->validity, &result->rows,
                                         result->type == RESULT_TEXTS ? &merged->text : nullptr}))
        return false;
    array->n_children = result->type == RESULT_TEXT_LISTS;
    if (!array->n_children ||
        export_array(array->children[0], ARRAY_COUNT(&merged->item_ends, int64_t) - 1, 0,
                     (riddle_array *[]){nullptr, &merged->item_ends, &merged->text}))
        return true;
    array->release(array);
    return false;
}

static bool export_schema(const column_result *result, struct ArrowSchema *schema) {
    struct ArrowSchema text = {.format = result->is_binary ? "Z" : "U",
                               .name = "",
                               .flags = ARROW_FLAG_NULLABLE,
                               .release = release_schema};
    if (result->type != RESULT_TEXT_LISTS) {
        *schema = text;
        schema->format = result->type == RESULT_BOOLEANS ? "b" : text.format;
        return true;
    }
    schema_storage *storage = malloc(sizeof *storage);
    if (!storage)
        return false;
    *storage = (schema_storage){text, {&storage->child}};
    storage->child.name = "item";
    *schema = text;
    schema->format = "+L";
    schema->n_children = 1;
    schema->children = storage->children;
    schema->private_data = storage;
    return true;
}

bool riddle_export_result(column_result *result, size_t thread_count, struct ArrowSchema *schema,
                          struct ArrowArray *array) {
    if ((result->type != RESULT_BOOLEANS && !merge_ranges(result, thread_count)) ||
        !export_schema(result, schema))
        return false;
    if (export_arrays(result, array))
        return true;
    schema->release(schema);
    return false;
}
