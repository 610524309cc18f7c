#include "search/field_values.h"

/* A short value is copied with one move of this size, where the chunk has that many bytes left. */
enum { SHORT_COPY_SIZE = 32 };

static span get_raw_text(const search_chunk *chunk, const riddle_field *field) {
    return (span){chunk->text + field->start, chunk->text + field->end};
}

static size_t decode_raw_text(const search_chunk *chunk, span *raw, uint8_t *value, size_t size) {
    return chunk->reader->format->decode_field(chunk->reader, raw, value, size);
}

static size_t copy_field(const search_chunk *chunk, const riddle_field *field, uint8_t *value) {
    span raw = get_raw_text(chunk, field);
    if (field->flags & RIDDLE_FIELD_ESCAPED)
        return decode_raw_text(chunk, &raw, value, SIZE_MAX);
    if (span_size(raw) <= SHORT_COPY_SIZE && field->start + SHORT_COPY_SIZE <= chunk->size)
        memcpy(value, raw.start, SHORT_COPY_SIZE);
    else
        memcpy(value, raw.start, span_size(raw));
    return span_size(raw);
}

bool riddle_decode_values(field_values *result, search_worker *worker, search_chunk *chunk,
                          bool copies_all) {
    const riddle_field *fields = ARRAY_ITEMS(&chunk->table.fields, riddle_field);
    size_t field_count = ARRAY_COUNT(&chunk->table.fields, riddle_field);
    size_t capacity = field_count + SHORT_COPY_SIZE;
    for (size_t i = 0; i < field_count; i++)
        capacity += fields[i].end - fields[i].start;
    chunk->values.size = worker->values.size = worker->value_spans.size = 0;
    uint8_t *end = array_reserve(&chunk->values, capacity);
    riddle_bytes *values = array_extend(&worker->values, field_count * sizeof *values);
    size_t *first_fields = array_extend(&worker->value_spans, (field_count + 1) * sizeof(size_t));
    if (!end || !values || !first_fields)
        return check_memory(chunk, false);
    size_t count = 0;
    for (size_t first = 0, next; first < field_count; first = next, count++) {
        next = first + 1;
        while (next < field_count && fields[next].flags & RIDDLE_FIELD_CONTINUES)
            next++;
        first_fields[count] = first;
        if (!copies_all && next == first + 1 && !(fields[first].flags & RIDDLE_FIELD_ESCAPED)) {
            values[count] = span_to_bytes(get_raw_text(chunk, &fields[first]));
            continue;
        }
        const uint8_t *start = end;
        for (size_t i = first; i < next; i++)
            end += copy_field(chunk, &fields[i], end);
        values[count] = (riddle_bytes){start, (size_t)(end - start)};
        *end++ = '\0';
    }
    first_fields[count] = field_count;
    chunk->values.size = (size_t)(end - array_data(&chunk->values));
    *result = (field_values){chunk, fields, count, values, first_fields, {}};
    return true;
}

static size_t measure_field(const search_chunk *chunk, const riddle_field *field) {
    span raw = get_raw_text(chunk, field);
    return field->flags & RIDDLE_FIELD_ESCAPED ? decode_raw_text(chunk, &raw, nullptr, SIZE_MAX)
                                               : span_size(raw);
}

/* Converts an offset in a value to one in the chunk's text. Between two parts of a concatenation,
 * and at a line break, the start of a match is after the gap and its end before it. */
static size_t find_raw_offset(const field_values *values, size_t value_index, field_cursor *cursor,
                              size_t offset, bool is_end) {
    const search_chunk *chunk = values->chunk;
    const riddle_field *field = get_first_field(values, value_index);
    for (; field + 1 < get_first_field(values, value_index + 1); field++) {
        size_t size = measure_field(chunk, field);
        if (offset < size + is_end)
            break;
        offset -= size;
    }
    if (!(field->flags & RIDDLE_FIELD_ESCAPED))
        return min_size(field->start + offset, field->end);
    if (cursor->field != field || cursor->decoded_size > offset)
        *cursor = (field_cursor){field, get_raw_text(chunk, field), 0};
    cursor->decoded_size +=
        decode_raw_text(chunk, &cursor->raw, nullptr, offset - cursor->decoded_size);
    bool skips_breaks = field->flags & RIDDLE_FIELD_WRAPPED && !is_end;
    return (size_t)((skips_breaks ? skip_any(cursor->raw, "\r\n") : cursor->raw).start -
                    chunk->text);
}

extra_match riddle_map_value_match(field_values *values, size_t value_index, riddle_match match) {
    const riddle_field *field = get_first_field(values, value_index);
    riddle_bytes value = values->values[value_index];
    size_t start = find_raw_offset(values, value_index, &values->cursor, match.offset, false);
    field_cursor end_cursor = values->cursor;
    size_t end = find_raw_offset(values, value_index, &end_cursor, match.offset + match.size, true);
    /* The parts of "b+a" are in the opposite order in the record: the match is then cut to one. */
    if (end < start)
        end = max_size(field->end, start);
    return (extra_match){
        .match = {start, (uint32_t)min_size(end - start, UINT32_MAX), match.entry},
        .detail = {.value = value,
                   .text = {(const uint8_t *)value.data + match.offset, match.size},
                   .field = field},
        .record = get_value_record(values, value_index)};
}
