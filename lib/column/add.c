/* Adds a column's values to a list or a Bloom filter. */
#include <stdlib.h>

#include "base/copy.h"
#include "base/error.h"
#include "column/job.h"
#include "list/builder.h"
#include "text/bulk.h"
#include "text/utf8.h"

enum { MAX_QUOTED_VALUE_SIZE = 80, MAX_JOINED_SIZE = 128 << 10 };

static riddle_status read_texts(column_reader *reader, row_batch *batch, riddle_error *error) {
    riddle_status status = riddle_read_rows(reader, batch, error);
    if (status == RIDDLE_OK)
        riddle_format_integers(reader, batch);
    return status;
}

static riddle_status add_entries(riddle_list *list, const row_batch *entries,
                                 const row_batch *labels, riddle_error *error) {
    for (size_t i = 0; i < entries->row_count; i++) {
        riddle_status status = entries->values[i].data
                                   ? riddle_list_add(list, entries->values[i], labels->values[i])
                                   : RIDDLE_OK;
        if (status == RIDDLE_OK)
            continue;
        if (status != RIDDLE_ERROR_KIND)
            return riddle_set_error(error, status, "entry at index %zu: %s", entries->first_row + i,
                                    riddle_status_text(status));
        span text = utf8_keep_prefix(span_from_bytes(entries->values[i]), MAX_QUOTED_VALUE_SIZE);
        return riddle_set_error(error, status, "entry '%.*s' at index %zu is not of kind %s",
                                (int)span_size(text), text.start, entries->first_row + i,
                                riddle_kind_get_name(riddle_list_describe(list).kind));
    }
    return RIDDLE_OK;
}

typedef struct {
    row_batch entries, labels;
    riddle_kernel kernel;
    entry_lines lines; /* the entries that are not null, in `text` */
    uint8_t text[MAX_JOINED_SIZE];
} add_buffers;

/* Sets `buffers->lines`. Returns false if the entries are too long for that, or out of memory. */
static bool join_entries(add_buffers *buffers) {
    const row_batch *entries = &buffers->entries;
    entry_lines *lines = &buffers->lines;
    lines->spans.size = 0;
    uint64_t *spans = (uint64_t *)array_reserve(&lines->spans, BATCH_ROW_COUNT * sizeof *spans);
    if (!spans)
        return false;
    size_t size = 0, count = 0, min_entry_size = SIZE_MAX;
    for (size_t i = 0, row_count = entries->row_count; i < row_count; i++) {
        riddle_bytes value = entries->values[i];
        if (value.size > MAX_JOINED_SIZE - size)
            return false;
        if (!value.data)
            continue;
        __builtin_prefetch((const uint8_t *)value.data + PREFETCH_DISTANCE);
        copy_short_bytes(buffers->text + size, value.data, value.size);
        spans[count++] = make_span(size, value.size);
        size += value.size;
        min_entry_size = min_size(min_entry_size, value.size);
    }
    lines->text = (riddle_bytes){buffers->text, size};
    lines->spans.size = count * sizeof *spans;
    lines->has_empty_line = min_entry_size == 0;
    DISPATCH_KERNEL(buffers->kernel, riddle_collect_bytes)(buffers->text, size, &lines->alphabet);
    return true;
}

/* A batch of text is added several times as fast as single entries. */
static riddle_status add_batch(riddle_list *list, add_buffers *buffers, bool is_unlabeled_text,
                               riddle_error *error) {
    if (!is_unlabeled_text || !join_entries(buffers))
        return add_entries(list, &buffers->entries, &buffers->labels, error);
    riddle_status status = riddle_list_add_split_lines(list, &buffers->lines);
    return status == RIDDLE_OK ? status : riddle_set_status_error(error, status);
}

static riddle_status open_labels(column_reader *reader, const riddle_column *labels,
                                 size_t entry_count, riddle_error *error) {
    riddle_status status = riddle_open_column(reader, labels, error);
    if (status == RIDDLE_OK && reader->row_count != entry_count)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                "there are %zu entries but %zu labels", entry_count,
                                reader->row_count);
    return status;
}

riddle_status riddle_list_add_column(riddle_list *list, const riddle_column *entries,
                                     const riddle_column *labels,
                                     const riddle_column_options *options, riddle_error *error) {
    riddle_column_options chosen = riddle_copy_column_options(options);
    riddle_kind kind = riddle_list_describe(list).kind;
    column_reader entry_reader, label_reader;
    riddle_status status = riddle_open_column(&entry_reader, entries, error);
    if (status == RIDDLE_OK)
        status = riddle_check_key_type(&entry_reader, kind, error);
    if (status == RIDDLE_OK && labels)
        status = open_labels(&label_reader, labels, entry_reader.row_count, error);
    if (status != RIDDLE_OK)
        return status;
    add_buffers *buffers = calloc(1, sizeof *buffers);
    if (!buffers)
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    buffers->kernel = riddle_kernel_select();
    while (status == RIDDLE_OK && entry_reader.next_row < entry_reader.row_count) {
        status = riddle_check_cancellation(&chosen, error);
        if (status == RIDDLE_OK)
            status = read_texts(&entry_reader, &buffers->entries, error);
        if (status == RIDDLE_OK && labels)
            status = read_texts(&label_reader, &buffers->labels, error);
        if (status == RIDDLE_OK)
            status = add_batch(list, buffers, !labels && kind == RIDDLE_KIND_TEXT, error);
    }
    array_free(&buffers->lines.spans);
    free(buffers);
    return status;
}

static riddle_status add_batch_to_bloom(riddle_bloom *bloom, row_batch *batch, bool is_integers) {
    size_t key_count = 0;
    for (size_t i = 0; i < batch->row_count; i++) {
        bool is_valid = batch->values[i].data;
        batch->values[key_count] = batch->values[i];
        batch->integers[key_count] = batch->integers[i];
        key_count += is_valid;
    }
    return is_integers ? riddle_bloom_add_many_u64(bloom, batch->integers, key_count, nullptr)
                       : riddle_bloom_add_many_bytes(bloom, batch->values, key_count, nullptr);
}

riddle_status riddle_bloom_add_column(riddle_bloom *bloom, const riddle_column *column,
                                      const riddle_column_options *options, riddle_error *error) {
    riddle_column_options chosen = riddle_copy_column_options(options);
    column_reader reader;
    riddle_status status = riddle_open_column(&reader, column, error);
    if (status != RIDDLE_OK)
        return status;
    row_batch *batch = calloc(1, sizeof *batch);
    riddle_status add_status = batch ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
    while (add_status != RIDDLE_ERROR_MEMORY && reader.next_row < reader.row_count &&
           (status = riddle_check_cancellation(&chosen, error)) == RIDDLE_OK &&
           (status = riddle_read_rows(&reader, batch, error)) == RIDDLE_OK) {
        riddle_status batch_status = add_batch_to_bloom(bloom, batch, has_integers(&reader));
        add_status = batch_status != RIDDLE_OK ? batch_status : add_status;
    }
    free(batch);
    return status != RIDDLE_OK || add_status == RIDDLE_OK
               ? status
               : riddle_set_status_error(error, add_status);
}
