#include "column/reader.h"

#include <assert.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/memory.h"

/* Arrow's string view. A value of up to 12 bytes is stored in place of the last three fields. */
typedef struct {
    uint32_t size, prefix, buffer_index, offset;
} string_view;

enum { MAX_INLINE_VIEW_SIZE = 12, FIRST_VIEW_DATA_BUFFER = 2 };

static const struct {
    char format[3];
    value_type type;
} VALUE_TYPES[] = {
    {"n", {.layout = LAYOUT_NULL}},
    {"u", {.layout = LAYOUT_OFFSETS, .width = 4}},
    {"U", {.layout = LAYOUT_OFFSETS, .width = 8}},
    {"z", {.layout = LAYOUT_OFFSETS, .width = 4, .is_binary = true}},
    {"Z", {.layout = LAYOUT_OFFSETS, .width = 8, .is_binary = true}},
    {"vu", {.layout = LAYOUT_VIEWS}},
    {"vz", {.layout = LAYOUT_VIEWS, .is_binary = true}},
    {"c", {.layout = LAYOUT_INTEGERS, .width = 1, .is_signed = true}},
    {"s", {.layout = LAYOUT_INTEGERS, .width = 2, .is_signed = true}},
    {"i", {.layout = LAYOUT_INTEGERS, .width = 4, .is_signed = true}},
    {"l", {.layout = LAYOUT_INTEGERS, .width = 8, .is_signed = true}},
    {"C", {.layout = LAYOUT_INTEGERS, .width = 1}},
    {"S", {.layout = LAYOUT_INTEGERS, .width = 2}},
    {"I", {.layout = LAYOUT_INTEGERS, .width = 4}},
    {"L", {.layout = LAYOUT_INTEGERS, .width = 8}},
};

static riddle_status parse_type(const struct ArrowSchema *schema, value_type *type,
                                riddle_error *error) {
    for (size_t i = 0; i < sizeof VALUE_TYPES / sizeof *VALUE_TYPES; i++) {
        *type = VALUE_TYPES[i].type;
        if (strcmp(schema->format, VALUE_TYPES[i].format) == 0)
            return RIDDLE_OK;
    }
    long width =
        strncmp(schema->format, "w:", 2) == 0 ? strtol(schema->format + 2, nullptr, 10) : 0;
    *type = (value_type){.layout = LAYOUT_FIXED_SIZE, .width = (uint32_t)width, .is_binary = true};
    if (width > 0 && width <= INT32_MAX)
        return RIDDLE_OK;
    bool is_float = schema->format[0] >= 'e' && schema->format[0] <= 'g';
    return set_error_detail(error, RIDDLE_COLUMN_UNSUPPORTED_TYPE,
                            riddle_set_error(error, RIDDLE_ERROR_KIND,
                                             "the column has the Arrow format '%s'%s; cast it to "
                                             "strings, binary or integers",
                                             schema->format, is_float ? " (floating point)" : ""));
}

static riddle_status parse_schema(column_reader *reader, const struct ArrowSchema *schema,
                                  riddle_error *error) {
    reader->is_struct = strcmp(schema->format, "+s") == 0;
    if (reader->is_struct && schema->n_children != 1)
        return set_error_detail(error, RIDDLE_COLUMN_UNSUPPORTED_TYPE,
                                riddle_set_error(error, RIDDLE_ERROR_KIND,
                                                 "the table has %lld columns; select one",
                                                 (long long)schema->n_children));
    if (reader->is_struct)
        schema = schema->children[0];
    if (!schema->dictionary)
        return parse_type(schema, &reader->values, error);
    riddle_status status = parse_type(schema, &reader->indices, error);
    if (status == RIDDLE_OK &&
        (reader->indices.layout != LAYOUT_INTEGERS || schema->dictionary->dictionary))
        return set_error_detail(
            error, RIDDLE_COLUMN_UNSUPPORTED_TYPE,
            riddle_set_error(error, RIDDLE_ERROR_KIND,
                             "the column's dictionary is nested, or has no integer indices"));
    return status == RIDDLE_OK ? parse_type(schema->dictionary, &reader->values, error) : status;
}

static bool has_valid_range(const struct ArrowArray *array) {
    return array && array->length >= 0 && array->offset >= 0 &&
           array->offset <= INT64_MAX - array->length;
}

static bool has_valid_buffers(const struct ArrowArray *array, value_type type) {
    return has_valid_range(array) &&
           (type.layout == LAYOUT_NULL || array->length == 0 ||
            (array->n_buffers >=
                 (type.layout == LAYOUT_OFFSETS || type.layout == LAYOUT_VIEWS ? 3 : 2) &&
             array->buffers[1]));
}

static bool is_valid_chunk(const column_reader *reader, const struct ArrowArray *chunk) {
    if (reader->is_struct) {
        if (!has_valid_range(chunk) || chunk->n_children != 1 ||
            chunk->children[0]->length < chunk->offset + chunk->length)
            return false;
        chunk = chunk->children[0];
    }
    if (reader->indices.layout == LAYOUT_NULL)
        return has_valid_buffers(chunk, reader->values);
    return has_valid_buffers(chunk, reader->indices) &&
           has_valid_buffers(chunk->dictionary, reader->values);
}

riddle_status riddle_open_column(column_reader *reader, const riddle_column *column,
                                 riddle_error *error) {
    *reader = (column_reader){.column = column};
    riddle_status status = parse_schema(reader, column->schema, error);
    for (size_t i = 0; i < column->chunk_count && status == RIDDLE_OK; i++) {
        if (!is_valid_chunk(reader, &column->chunks[i]))
            return riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                                    "chunk %zu of the column does not match its schema", i);
        if (__builtin_add_overflow(reader->row_count, (size_t)column->chunks[i].length,
                                   &reader->row_count) ||
            reader->row_count > SIZE_MAX / 16)
            return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    }
    return status;
}

riddle_status riddle_check_key_type(const column_reader *reader, riddle_kind kind,
                                    riddle_error *error) {
    if (!has_integers(reader) || kind == RIDDLE_KIND_TEXT)
        return RIDDLE_OK;
    return set_error_detail(error, RIDDLE_COLUMN_UNSUPPORTED_TYPE,
                            riddle_set_error(error, RIDDLE_ERROR_KIND,
                                             "a column of integers needs a list of kind text, "
                                             "not %s",
                                             riddle_kind_get_name(kind)));
}

void riddle_seek_column(column_reader *reader, size_t row) {
    assert(reader->next_row <= row && row < reader->row_count);
    const struct ArrowArray *chunks = reader->column->chunks;
    while (row - reader->chunk_first_row >= (size_t)chunks[reader->chunk_index].length)
        reader->chunk_first_row += (size_t)chunks[reader->chunk_index++].length;
    reader->next_row = row;
}

/* In the functions below, `index` counts from the start of the buffers, so it includes the array's
 * offset. Arrow recommends aligned buffers but does not require them. */

ALWAYS_INLINE uint64_t load_integer(const void *buffer, value_type type, size_t index) {
    const uint8_t *bytes = (const uint8_t *)buffer + index * type.width;
    uint64_t value = 0;
    if (type.width == 8)
        memcpy(&value, bytes, 8);
    else if (type.width == 4)
        memcpy(&value, bytes, 4);
    else
        value = bytes[0] | (type.width == 2 ? (uint64_t)bytes[1] << 8 : 0);
    unsigned shift = 64 - 8U * type.width;
    return type.is_signed ? (uint64_t)((int64_t)(value << shift) >> shift) : value;
}

static const uint8_t *get_validity(const struct ArrowArray *array) {
    return array->null_count != 0 && array->n_buffers > 0 ? array->buffers[0] : nullptr;
}

static bool is_null(const uint8_t *validity, size_t index) {
    return validity && !get_bit(validity, index);
}

/* These return false if a value lies outside the array's buffers. */

ALWAYS_INLINE bool read_offsets(const struct ArrowArray *array, uint8_t width, size_t index,
                                size_t count, riddle_bytes *values) {
    value_type type = {.width = width, .is_signed = true};
    const void *offsets = array->buffers[1];
    const char *data = array->buffers[2] ? array->buffers[2] : "";
    uint64_t data_size = load_integer(offsets, type, (size_t)(array->offset + array->length));
    uint64_t start = load_integer(offsets, type, index);
    if (data_size > (array->buffers[2] ? INT64_MAX : 0))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t end = load_integer(offsets, type, index + i + 1);
        if (end < start || end > data_size)
            return false;
        values[i] = (riddle_bytes){data + start, end - start};
        start = end;
    }
    return true;
}

static bool read_views(const struct ArrowArray *array, size_t index, size_t count,
                       riddle_bytes *values) {
    /* The last buffer holds the sizes of the data buffers. */
    size_t data_buffer_count = (size_t)array->n_buffers - FIRST_VIEW_DATA_BUFFER - 1;
    const void **data_buffers = array->buffers + FIRST_VIEW_DATA_BUFFER;
    const uint8_t *validity = get_validity(array), *sizes = data_buffers[data_buffer_count];
    const uint8_t *bytes = (const uint8_t *)array->buffers[1] + index * sizeof(string_view);
    /* Inline and other values are mixed at random, so masks select between them. An inline one
     * counts as the first 0 bytes of buffer 0. */
    static const uint8_t zero_size[sizeof(uint64_t)] = {};
    if (data_buffer_count == 0)
        sizes = zero_size;
    for (size_t i = 0; i < count; i++, bytes += sizeof(string_view)) {
        __builtin_prefetch(bytes + PREFETCH_DISTANCE);
        string_view view;
        memcpy(&view, bytes, sizeof view);
        uint64_t is_external =
            -(uint64_t)((view.size > MAX_INLINE_VIEW_SIZE) & !is_null(validity, index + i));
        size_t buffer_index = view.buffer_index & is_external;
        if (buffer_index >= max_size(data_buffer_count, 1) ||
            (((uint64_t)view.offset + view.size) & is_external) >
                load_u64(sizes + buffer_index * sizeof(uint64_t)))
            return false;
        uintptr_t external = (uintptr_t)data_buffers[buffer_index] + view.offset;
        uintptr_t internal = (uintptr_t)(bytes + offsetof(string_view, prefix));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GCC compiles a conditional to a branch
        values[i] = (riddle_bytes){(const void *)(internal ^ ((internal ^ external) & is_external)),
                                   view.size};
    }
    return true;
}

static void clear_nulls(const struct ArrowArray *array, size_t index, size_t count,
                        riddle_bytes *values) {
    const uint8_t *validity = get_validity(array);
    for (size_t i = 0; validity && i < count; i++)
        if (is_null(validity, index + i))
            values[i] = (riddle_bytes){};
}

/* `row` counts from the array's offset. */
static bool read_values(const struct ArrowArray *array, value_type type, size_t row, size_t count,
                        riddle_bytes *values, uint64_t *integers) {
    size_t index = (size_t)array->offset + row;
    bool is_valid = true;
    switch (type.layout) {
    case LAYOUT_NULL:
        memset(values, 0, count * sizeof *values);
        return true;
    case LAYOUT_OFFSETS:
        is_valid = type.width == 4 ? read_offsets(array, 4, index, count, values)
                                   : read_offsets(array, 8, index, count, values);
        break;
    case LAYOUT_VIEWS:
        is_valid = read_views(array, index, count, values);
        break;
    case LAYOUT_FIXED_SIZE:
        for (size_t i = 0; i < count; i++)
            values[i] = (riddle_bytes){
                (const uint8_t *)array->buffers[1] + (index + i) * type.width, type.width};
        break;
    case LAYOUT_INTEGERS:
        for (size_t i = 0; i < count; i++) {
            integers[i] = load_integer(array->buffers[1], type, index + i);
            values[i] = (riddle_bytes){"", 0};
        }
        break;
    }
    clear_nulls(array, index, count, values);
    return is_valid;
}

static bool read_field(const column_reader *reader, const struct ArrowArray *array, size_t row,
                       size_t count, riddle_bytes *values, uint64_t *integers) {
    if (reader->indices.layout == LAYOUT_NULL)
        return read_values(array, reader->values, row, count, values, integers);
    read_values(array, reader->indices, row, count, values, integers);
    for (size_t i = 0; i < count; i++) {
        if (!values[i].data)
            continue;
        if (integers[i] >= (uint64_t)array->dictionary->length)
            return false;
        if (reader->dictionary_first_indices)
            integers[i] += reader->dictionary_first_indices[reader->chunk_index];
        else if (!read_values(array->dictionary, reader->values, integers[i], 1, &values[i],
                              &integers[i]))
            return false;
    }
    return true;
}

riddle_status riddle_read_rows(column_reader *reader, row_batch *batch, riddle_error *error) {
    batch->first_row = reader->next_row;
    batch->row_count = min_size(BATCH_ROW_COUNT, reader->row_count - reader->next_row);
    batch->may_have_nulls = reader->values.layout == LAYOUT_NULL;
    for (size_t filled = 0, count; filled < batch->row_count; filled += count) {
        riddle_seek_column(reader, reader->next_row);
        const struct ArrowArray *chunk = &reader->column->chunks[reader->chunk_index];
        size_t row = reader->next_row - reader->chunk_first_row;
        count = min_size(batch->row_count - filled, (size_t)chunk->length - row);
        row += reader->is_struct ? (size_t)chunk->offset : 0;
        const struct ArrowArray *field = get_field_array(reader, reader->chunk_index);
        batch->may_have_nulls |=
            get_validity(chunk) || get_validity(field) ||
            (reader->indices.layout != LAYOUT_NULL && get_validity(field->dictionary));
        if (!read_field(reader, field, row, count, batch->values + filled,
                        batch->integers + filled))
            return riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                                    "chunk %zu of the column has an offset or index out of range",
                                    reader->chunk_index);
        if (reader->is_struct)
            clear_nulls(chunk, row, count, batch->values + filled);
        reader->next_row += count;
    }
    return RIDDLE_OK;
}

/* Writes `number`, which is under 10^8, as eight digits. Returns the first that is not a leading
 * zero. Each step divides all the parts of the word at once: by 10,000, by 100 and by 10. */
ALWAYS_INLINE char *write_eight_digits(char *digits, uint64_t number) {
    uint64_t parts = number / 10000 | number % 10000 << 32;
    uint64_t quotients = parts * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    parts = quotients | (parts - 100 * quotients) << 16;
    quotients = parts * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    parts = quotients | (parts - 10 * quotients) << 8;
    memcpy(digits, &(uint64_t){parts | UINT64_C(0x3030303030303030)}, 8);
    return digits + count_trailing_zeros(parts | UINT64_C(1) << 56) / 8;
}

void riddle_format_integers(const column_reader *reader, row_batch *batch) {
    bool is_signed = reader->values.is_signed;
    for (size_t i = 0, count = has_integers(reader) ? batch->row_count : 0; i < count; i++) {
        if (!batch->values[i].data)
            continue;
        bool is_negative = is_signed & ((int64_t)batch->integers[i] < 0);
        uint64_t magnitude = is_negative ? -batch->integers[i] : batch->integers[i];
        char *end = batch->digits + (i + 1) * INTEGER_BUFFER_SIZE, *group = end - 8;
        for (; magnitude >= 100'000'000; magnitude /= 100'000'000, group -= 8)
            write_eight_digits(group, magnitude % 100'000'000);
        char *start = write_eight_digits(group, magnitude);
        start[-1] = '-';
        start -= is_negative;
        batch->values[i] = (riddle_bytes){start, (size_t)(end - start)};
    }
}
