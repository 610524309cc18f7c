#include "rewrite/join_writer.h"

#include <stdlib.h>

#include "list/set_entry.h"
#include "record/csv.h"

/* As in Polars, for a name that the data already has. */
#define DUPLICATE_SUFFIX "_right"

static riddle_bytes get_name(const label_join *join, size_t index) {
    return ARRAY_ITEMS(&join->names, riddle_bytes)[index];
}

typedef struct {
    label_join *join;
    bool has_memory;
} name_collector;

static void add_distinct_name(void *context, riddle_bytes name) {
    name_collector *collector = context;
    for (size_t i = 0; i < count_joined_columns(collector->join); i++)
        if (are_spans_equal(span_from_bytes(get_name(collector->join, i)), span_from_bytes(name)))
            return;
    collector->has_memory &= ARRAY_PUSH(&collector->join->names, riddle_bytes, name);
}

riddle_status riddle_init_label_join(label_join *join, const riddle_list_set *lists) {
    *join = (label_join){.lists = lists};
    name_collector collector = {join, true};
    riddle_status status =
        riddle_list_set_visit_attribute_names(lists, add_distinct_name, &collector);
    if (!count_joined_columns(join) && riddle_list_set_describe(lists).has_labels)
        add_distinct_name(&collector, (riddle_bytes){"label", strlen("label")});
    return collector.has_memory ? status : RIDDLE_ERROR_MEMORY;
}

/* The fields of a table's header, with a buffer for the value of any one. */
typedef struct {
    csv_record record;
    uint8_t *value_buffer;
} header_row;

/* Returns false without memory. Free `row->record.fields` in either case. */
static bool parse_header_row(header_row *row, const riddle_record_layout *layout) {
    csv_field *fields = malloc(layout->column_count * sizeof *fields + layout->column_names.size);
    *row = (header_row){.record = {.fields = fields, .field_capacity = layout->column_count}};
    if (!fields)
        return false;
    row->value_buffer = (uint8_t *)(fields + layout->column_count);
    csv_reader csv;
    riddle_init_csv_reader(&csv, (csv_dialect){(uint8_t)layout->delimiter, layout->column_count},
                           KERNEL_PORTABLE, span_from_bytes(layout->column_names), true);
    if (layout->is_zeek)
        riddle_ignore_csv_quotes(&csv);
    riddle_read_csv_record(&csv, &row->record);
    return true;
}

static bool has_column(const header_row *row, riddle_bytes name) {
    for (size_t i = 0; i < min_size(row->record.field_count, row->record.field_capacity); i++) {
        span value = riddle_unescape_csv_field(&row->record.fields[i], row->value_buffer);
        if (are_spans_equal(trim_blanks(value), span_from_bytes(name)))
            return true;
    }
    return false;
}

static void write_column_name(record_writer *writer, const header_row *row, riddle_bytes name) {
    record_writer unique = {};
    write_raw(&unique, name.data, name.size);
    while (unique.status == RIDDLE_OK && has_column(row, array_to_bytes(&unique.text)))
        write_string(&unique, DUPLICATE_SUFFIX);
    write_raw(writer, &writer->layout->delimiter, 1);
    riddle_write_field(writer, array_to_bytes(&unique.text));
    writer->status = unique.status == RIDDLE_OK ? writer->status : unique.status;
    array_free(&unique.text);
}

void riddle_write_joined_header(record_writer *writer, const label_join *join) {
    const riddle_record_layout *layout = writer->layout;
    span rest = span_from_bytes(layout->header);
    if (layout->column_names.size) {
        const uint8_t *names_end = span_from_bytes(layout->column_names).end;
        write_span(writer, (span){rest.start, names_end});
        rest.start = names_end;
        header_row row;
        if (!parse_header_row(&row, layout))
            writer->status = RIDDLE_ERROR_MEMORY;
        for (size_t i = 0; i < count_joined_columns(join); i++)
            write_column_name(writer, &row, get_name(join, i));
        free(row.record.fields);
    }
    const uint8_t *types =
        layout->is_zeek ? memmem(rest.start, span_size(rest), "\n#types", 7) : nullptr;
    if (types) {
        const uint8_t *types_end = consume_until(&(span){types + 1, rest.end}, "\r\n").end;
        write_span(writer, (span){rest.start, types_end});
        rest.start = types_end;
        for (size_t i = 0; i < count_joined_columns(join); i++)
            write_string(writer, "\tstring");
    }
    write_span(writer, rest);
}

/* Returns whether the valid JSON `object` has `quoted_key` at its top level. */
static bool has_top_level_key(span object, riddle_bytes quoted_key) {
    if (!memmem(object.start, span_size(object), quoted_key.data, quoted_key.size))
        return false;
    for (size_t depth = 0; consume_until(&object, "\"{}[]"), !is_empty(object);) {
        const uint8_t *start = object.start++;
        if (*start != '"') {
            depth = is_one_of(*start, "{[") ? depth + 1 : depth - 1;
            continue;
        }
        while (consume_until(&object, "\"\\"), span_size(object) > 1 && *object.start == '\\')
            object.start += 2;
        consume_prefix(&object, "\"");
        if (depth == 1 &&
            are_spans_equal((span){start, object.start}, span_from_bytes(quoted_key)) &&
            starts_with(skip_any(object, " \t"), ":"))
            return true;
    }
    return false;
}

static void write_json_key(record_writer *writer, span object, riddle_bytes name) {
    size_t start = writer->text.size;
    write_string(writer, "\"");
    riddle_write_escaped(writer, name);
    write_string(writer, "\"");
    while (writer->status == RIDDLE_OK &&
           has_top_level_key(object, (riddle_bytes){array_data(&writer->text) + start,
                                                    writer->text.size - start})) {
        writer->text.size--;
        write_string(writer, DUPLICATE_SUFFIX "\"");
    }
    write_string(writer, ":");
}

typedef struct {
    record_writer *writer;
    riddle_bytes name;
    bool is_written;
} attribute_search;

static bool write_attribute(void *context, const riddle_entry_source *source) {
    attribute_search *search = context;
    for (size_t i = 0; i < source->attribute_count && !search->is_written; i++) {
        riddle_attribute attribute = source->attributes[i];
        search->is_written =
            attribute.value.size &&
            are_spans_equal(span_from_bytes(attribute.name), span_from_bytes(search->name));
        if (search->is_written)
            riddle_write_field(search->writer, attribute.value);
    }
    return !search->is_written;
}

/* A value comes from the first source that has the attribute. An entry whose sources have no
 * attributes has its label in the first column. */
static void write_value(record_writer *writer, const label_join *join, size_t column,
                        uint32_t entry_id) {
    attribute_search search = {writer, get_name(join, column), false};
    riddle_set_entry entry;
    entry.entry.label = (riddle_bytes){};
    riddle_status status = RIDDLE_OK;
    if (riddle_is_listed(entry_id) && count_joined_columns(join) > 1)
        status = riddle_list_set_visit_sources(join->lists, entry_id, (riddle_bytes){},
                                               write_attribute, &search, nullptr);
    if (status == RIDDLE_OK && riddle_is_listed(entry_id) && column == 0 && !search.is_written)
        status = riddle_list_set_get_entry(join->lists, entry_id, &entry, nullptr);
    if (status != RIDDLE_OK)
        writer->status = status;
    else if (!search.is_written)
        riddle_write_field(writer, entry.entry.label);
}

/* Pads a short row, and drops the empty fields that end a long one, so that the appended cells are
 * under their names. */
static void write_rectangular_row(record_writer *writer, span row) {
    ptrdiff_t missing_count = riddle_count_missing_fields(writer->layout, span_to_bytes(row));
    for (; missing_count < 0; missing_count++)
        row.end = memrchr(row.start, writer->layout->delimiter, span_size(row));
    write_span(writer, row);
    for (; missing_count > 0; missing_count--)
        write_raw(writer, &writer->layout->delimiter, 1);
}

/* `record` includes its terminator. */
static void write_joined_record(record_writer *writer, const label_join *join, span record,
                                uint32_t entry_id, bool may_be_ragged) {
    bool is_json = writer->layout->format == RIDDLE_FORMAT_JSONL, needs_delimiter = true;
    span body = {record.start, record.end - 1};
    consume_suffix(&body, "\r");
    if (is_json) {
        body.end = trim_blanks(body).end;
        if (!consume_suffix(&body, "}")) { /* only an object can gain keys */
            write_span(writer, record);
            return;
        }
        needs_delimiter = trim_blanks(body).end[-1] != '{';
    }
    if (may_be_ragged)
        write_rectangular_row(writer, body);
    else
        write_span(writer, body);
    for (size_t i = 0; i < count_joined_columns(join); i++) {
        if (needs_delimiter || i)
            write_raw(writer, is_json ? "," : &writer->layout->delimiter, 1);
        if (is_json)
            write_json_key(writer, body, get_name(join, i));
        write_value(writer, join, i, entry_id);
    }
    write_span(writer, (span){body.end, record.end});
}

void riddle_write_joined_batch(record_writer *writer, const label_join *join,
                               const riddle_batch *batch) {
    for (size_t i = 0; i < batch->match_count; i++)
        riddle_list_set_prefetch_entry(join->lists, batch->matches[i].entry);
    for (const riddle_record *record = batch->records;
         record < batch->records + batch->record_count; record++) {
        span text = span_from_bytes(
            (riddle_bytes){batch->text + record->start, record->end - record->start});
        if (count_joined_columns(join))
            write_joined_record(writer, join, text,
                                record->match_count ? batch->matches[record->first_match].entry
                                                    : RIDDLE_NOT_LISTED,
                                batch->has_ragged_records);
        else
            write_span(writer, text);
        flush_writer_if_full(writer, batch);
    }
}
