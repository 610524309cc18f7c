#include "record/table_layout.h"

#include <stdlib.h>

#include "base/error.h"
#include "record/csv_layout.h"
#include "record/excerpt.h"
#include "record/field_names.h"

static const char zeek_fields[] = "#fields\t", zeek_types[] = "#types\t";

typedef struct {
    const riddle_record_options *options;
    span head;
    riddle_kernel kernel;
    field_parts parts;
    size_t indices[RIDDLE_MAX_FIELD_COUNT]; /* the column of each part */
    csv_layout layout;
    span zeek_types;
    riddle_error error;
} table_detector;

/* Returns the "#fields" line of a Zeek log with its terminator, or an empty span. Sets `*data` to
 * the first line that is no directive. */
static span find_zeek_header(table_detector *detector, const uint8_t **data) {
    span rest = detector->head, fields = {rest.start, rest.start};
    while (starts_with(rest, "#") && !starts_with(rest, "#close\t")) {
        span line = consume_line(&rest);
        if (starts_with(line, zeek_fields))
            fields = (span){line.start, rest.start};
        else if (consume_prefix(&line, zeek_types))
            detector->zeek_types = line;
    }
    *data = rest.start;
    return fields;
}

static bool has_only_numbers(const field_parts *parts) {
    for (size_t i = 0; i < parts->count; i++)
        if (parts->names[i][strspn(parts->names[i], "0123456789")])
            return false;
    return true;
}

/* A column's name may contain '+', so the whole names are tried first. */
static riddle_status find_columns(table_detector *detector, span sample, uint8_t delimiter,
                                  bool is_zeek) {
    riddle_status status = RIDDLE_ERROR_FORMAT;
    for (int splits = 0; splits < 2 && status != RIDDLE_OK && status != RIDDLE_ERROR_MEMORY;
         splits++) {
        free(detector->parts.storage);
        status =
            riddle_split_field_names(detector->options, splits, &detector->parts, &detector->error);
        if (status != RIDDLE_OK)
            break;
        bool has_names = !has_only_numbers(&detector->parts);
        if (has_names && detector->options->no_header) {
            status = riddle_set_error(&detector->error, RIDDLE_ERROR_FORMAT,
                                      "without a header, columns have only numbers, from 1");
            continue;
        }
        csv_layout_options options = {.columns = detector->parts.names,
                                      .column_count = detector->parts.count,
                                      .delimiter = delimiter,
                                      .has_no_header = !has_names && !is_zeek};
        status = riddle_detect_csv_layout(sample, &options, &detector->layout, detector->indices,
                                          &detector->error);
    }
    return status;
}

/* Without a name to look for, the header is the first full row that is no title or comment. */
static riddle_status find_unnamed_header(table_detector *detector) {
    csv_layout *layout = &detector->layout;
    size_t column_count = layout->dialect.column_count;
    csv_reader reader;
    riddle_init_csv_reader(&reader, layout->dialect, detector->kernel,
                           (span){detector->head.start + layout->data_offset, detector->head.end},
                           true);
    for (csv_record record = {}; riddle_read_csv_record(&reader, &record) == CSV_RECORD;) {
        if (record.field_count < column_count || record.filled_count < min_size(column_count, 2) ||
            starts_with(record.text, "# "))
            continue;
        layout->header = record.text;
        layout->dialect.column_count = record.field_count;
        layout->data_offset = (size_t)(reader.remaining.start - detector->head.start);
        return RIDDLE_OK;
    }
    return riddle_set_error(&detector->error, RIDDLE_ERROR_FORMAT, "the table has no header row");
}

/* A header is not searched, so a first record that passed for one could hide a match. */
static riddle_status check_unnamed_header(table_detector *detector) {
    span names[RIDDLE_MAX_FIELD_COUNT];
    if (!riddle_get_csv_column_names(&detector->layout, detector->indices, detector->parts.count,
                                     names))
        return riddle_set_status_error(&detector->error, RIDDLE_ERROR_MEMORY);
    for (size_t i = 0; i < detector->parts.count; i++) {
        span name = names[i];
        if (is_empty(name) || (!is_digit(*name.start) && !contains_text(name, "://") &&
                               !contains_text((span){name.start + 1, name.end}, "@")))
            continue;
        return riddle_set_record_error(&detector->error, RIDDLE_RECORD_MISSING_HEADER,
                                       "the first row seems to be no header: column %zu is \"%s\"",
                                       detector->indices[i] + 1, riddle_make_excerpt(name).text);
    }
    return RIDDLE_OK;
}

static bool is_zeek_list(span types, size_t index) {
    for (; index > 0 && !is_empty(types); index--) {
        consume_until(&types, "\t");
        consume_prefix(&types, "\t");
    }
    return starts_with(types, "set[") || starts_with(types, "vector[");
}

static bool has_column(const table_layout *table, size_t index) {
    const table_column *columns = ARRAY_ITEMS(&table->columns, table_column);
    for (size_t i = 0; i < ARRAY_COUNT(&table->columns, table_column); i++)
        if (columns[i].index == index)
            return true;
    return false;
}

/* Lists the plain columns once each, in the order of the row, and then the concatenations. */
static riddle_status list_columns(table_detector *detector, table_layout *table) {
    const field_parts *parts = &detector->parts;
    for (size_t i = 0; i < parts->count; i++)
        table->min_field_count = max_size(table->min_field_count, detector->indices[i] + 1);
    if (table->min_field_count > table->dialect.column_count)
        return riddle_set_error(&detector->error, RIDDLE_ERROR_FORMAT,
                                "no column %zu; the table has %zu", table->min_field_count,
                                table->dialect.column_count);
    bool is_allocated = true;
    for (size_t index = 0; index < table->min_field_count; index++)
        for (size_t i = 0; i < parts->count; i++)
            if (detector->indices[i] == index && is_whole_field(parts, i) &&
                !has_column(table, index))
                is_allocated &= ARRAY_PUSH(&table->columns, table_column,
                                           {.index = index,
                                            .name_index = parts->name_indices[i],
                                            .is_list = is_zeek_list(detector->zeek_types, index)});
    for (size_t i = 0; i < parts->count; i++)
        if (!is_whole_field(parts, i))
            is_allocated &=
                ARRAY_PUSH(&table->columns, table_column,
                           {.index = detector->indices[i],
                            .name_index = parts->name_indices[i],
                            .flags = continues_field(parts, i) ? RIDDLE_FIELD_CONTINUES : 0});
    return is_allocated ? RIDDLE_OK
                        : riddle_set_status_error(&detector->error, RIDDLE_ERROR_MEMORY);
}

static riddle_status detect_table(table_detector *detector, table_layout *table) {
    const riddle_record_options *options = detector->options;
    uint8_t delimiter = (uint8_t)options->delimiter;
    if (delimiter >= 0x80 || is_one_of(delimiter, "\"\r\n"))
        return riddle_set_error(&detector->error, RIDDLE_ERROR_ARGUMENT,
                                "the delimiter must be ASCII, and no quote or line terminator");
    if (!delimiter && options->format == RIDDLE_FORMAT_TSV)
        delimiter = '\t';
    const uint8_t *zeek_data;
    span zeek_header = find_zeek_header(detector, &zeek_data);
    table->is_zeek = !is_empty(zeek_header) && (!delimiter || delimiter == '\t');
    riddle_status status = table->is_zeek
                               ? find_columns(detector, zeek_header, '\t', true)
                               : find_columns(detector, detector->head, delimiter, false);
    if (status != RIDDLE_OK)
        return status;
    if (table->is_zeek) {
        detector->layout.data_offset = (size_t)(zeek_data - detector->head.start);
    } else if (!options->no_header && has_only_numbers(&detector->parts) &&
               ((status = find_unnamed_header(detector)) != RIDDLE_OK ||
                (status = check_unnamed_header(detector)) != RIDDLE_OK)) {
        return status;
    }
    table->dialect = detector->layout.dialect;
    table->has_header = !is_empty(detector->layout.header);
    return list_columns(detector, table);
}

riddle_status riddle_detect_table_layout(record_reader *reader, table_layout *table,
                                         const riddle_record_options *options, span head,
                                         riddle_error *error) {
    table_detector detector = {.options = options,
                               .head = head,
                               .kernel = reader->kernel,
                               .zeek_types = span_from_string("")};
    riddle_status status = detect_table(&detector, table);
    free(detector.parts.storage);
    if (status != RIDDLE_OK) {
        if (status == RIDDLE_ERROR_FORMAT && !detector.error.detail)
            detector.error.detail = RIDDLE_RECORD_UNKNOWN_FIELD;
        if (error)
            *error = detector.error;
        return status;
    }
    uint8_t delimiter = table->dialect.delimiter;
    reader->layout =
        (riddle_record_layout){.format = delimiter == '\t' ? RIDDLE_FORMAT_TSV : RIDDLE_FORMAT_CSV,
                               .delimiter = (char)(delimiter == CSV_NO_DELIMITER ? ',' : delimiter),
                               .is_zeek = table->is_zeek,
                               .header = {head.start, detector.layout.data_offset},
                               .column_names = span_to_bytes(detector.layout.header),
                               .column_count = table->dialect.column_count};
    return RIDDLE_OK;
}
