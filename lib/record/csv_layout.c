#include "record/csv_layout.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "record/excerpt.h"
#include "record/padding.h"

enum { MAX_SAMPLED_RECORDS = 200, MAX_HEADER_LINES = 32 };

static const char candidate_delimiters[] = "\t,;|";

typedef struct {
    const csv_layout_options *options;
    span sample;
    riddle_kernel kernel;
    csv_record record; /* the last that was read */
} layout_detector;

/* Reads the record at the start of `*text`. If there is none or its quotes are malformed,
 * sets its `field_count` to 0 and consumes one line. */
static void consume_record(span *text, csv_dialect dialect, riddle_kernel kernel,
                           csv_record *record) {
    /* The reader indexes a whole block, which is wasted on a line that cannot continue. */
    span after_line = *text, line = consume_line(&after_line);
    span window = {text->start, contains_text(line, "\"") ? text->end : after_line.start};
    csv_reader reader;
    riddle_init_csv_reader(&reader, dialect, kernel, window, true);
    if (riddle_read_csv_record(&reader, record) == CSV_RECORD) {
        text->start = reader.remaining.start;
        return;
    }
    record->field_count = record->filled_count = 0;
    record->line_count = 1;
    record->text = line;
    *text = after_line;
}

static span get_field(const csv_record *record, size_t index) {
    return index < min_size(record->field_count, record->field_capacity)
               ? riddle_trim_padding(record->fields[index].text)
               : span_from_string("");
}

/* Whether `text` starts with a blank line or a comment. "#1" is an identifier. */
static bool starts_with_comment(span text) {
    text = skip_any(text, " ");
    return is_empty(text) || is_one_of(*text.start, "\r\n!") || starts_with(text, "; ") ||
           starts_with(text, "// ") || starts_with(text, "%%%%") ||
           (consume_prefix(&text, "#") && (is_empty(text) || !is_digit(*text.start)));
}

/* Sets the number of fields of each of the first records, and returns the number of records. */
static size_t measure_records(layout_detector *detector, uint8_t delimiter,
                              size_t widths[MAX_SAMPLED_RECORDS]) {
    size_t count = 0;
    for (span text = detector->sample; !is_empty(text) && count < MAX_SAMPLED_RECORDS;) {
        if (starts_with_comment(text)) {
            consume_line(&text);
            continue;
        }
        consume_record(&text, (csv_dialect){delimiter, 0}, detector->kernel, &detector->record);
        widths[count++] = detector->record.field_count;
    }
    return count;
}

static size_t count_equal(const size_t *widths, size_t count, size_t width) {
    size_t equal_count = 0;
    for (size_t i = 0; i < count; i++)
        equal_count += widths[i] == width;
    return equal_count;
}

/* Chooses the delimiter that gives the most records the same number of fields. */
static void detect_dialect(layout_detector *detector, const char *delimiters, csv_layout *layout) {
    layout->dialect = (csv_dialect){delimiters[1] ? CSV_NO_DELIMITER : (uint8_t)*delimiters, 1};
    for (; *delimiters; delimiters++) {
        uint8_t delimiter = (uint8_t)*delimiters;
        size_t widths[MAX_SAMPLED_RECORDS], count = measure_records(detector, delimiter, widths);
        /* A delimiter that most records lack is part of some values. */
        if (2 * count_equal(widths, count, 1) > count)
            continue;
        for (size_t i = 0; i < count; i++) {
            size_t regular_count = widths[i] > 1 ? count_equal(widths, count, widths[i]) : 0;
            if (regular_count > layout->regular_count ||
                (regular_count == layout->regular_count && layout->dialect.delimiter == delimiter &&
                 widths[i] > layout->dialect.column_count)) {
                layout->dialect = (csv_dialect){delimiter, widths[i]};
                layout->regular_count = regular_count;
                layout->sampled_count = count;
            }
        }
    }
}

/* Returns -1 for a name. */
static long parse_column_number(const char *column) {
    span text = span_from_string(column);
    long number = consume_number(&text, 9);
    return is_empty(text) ? number : -1;
}

/* Compares without ASCII case. A line break in `field` equals a space, and a doubled quote one. */
static bool equals_name(span field, const char *name) {
    for (; *name; name++) {
        bool is_next = *name == '"' ? consume_prefix(&field, "\"\"")
                       : *name == ' '
                           ? consume_prefix(&field, "\r\n") || consume_prefix(&field, "\n") ||
                                 consume_prefix(&field, "\r")
                           : false;
        if (!is_next && (is_empty(field) || to_lower(*field.start++) != to_lower((uint8_t)*name)))
            return false;
    }
    return is_empty(field);
}

/* Returns the index of the first field from `first_index` that is `name`, or SIZE_MAX. */
static size_t find_name(const csv_record *record, const char *name, size_t first_index) {
    for (size_t i = first_index; i < min_size(record->field_count, record->field_capacity); i++)
        if (equals_name(get_field(record, i), name))
            return i;
    return SIZE_MAX;
}

/* Returns the first of the requested names that the current record lacks, or nullptr. */
static const char *find_missing_name(const layout_detector *detector) {
    for (size_t i = 0; i < detector->options->column_count; i++) {
        const char *column = detector->options->columns[i];
        if (parse_column_number(column) < 0 && find_name(&detector->record, column, 0) == SIZE_MAX)
            return column;
    }
    return nullptr;
}

/* Reads the record at the start of `text` as the header, and returns the resulting layout. */
static csv_layout read_header(layout_detector *detector, csv_layout layout, span text,
                              uint64_t lines_above) {
    /* A column may itself be named "#", as row numbers often are. */
    layout.is_header_commented =
        starts_with(text, "#") && span_size(text) > 1 && text.start[1] != layout.dialect.delimiter;
    if (layout.is_header_commented && !consume_prefix(&text, "#fields\t"))
        text = skip_any(text, "# ");
    csv_record *record = &detector->record;
    consume_record(&text, (csv_dialect){layout.dialect.delimiter, 0}, detector->kernel, record);
    if (record->line_count > MAX_HEADER_LINES)
        record->field_count = 0;
    layout.dialect.column_count = record->field_count;
    layout.header = record->text;
    layout.data_offset = (size_t)(text.start - detector->sample.start);
    layout.preamble_line_count = lines_above + record->line_count;
    return layout;
}

/* Whether the record has a number, date, URL or e-mail address, as data does and names rarely do.
 */
static bool has_data_values(const csv_record *record) {
    for (size_t i = 0; i < record->filled_count; i++) {
        span value = get_field(record, i);
        if (!is_empty(value) &&
            (is_digit(*value.start) || contains_text(value, "://") || contains_text(value, "@")))
            return true;
    }
    return false;
}

/* Finds the header that has all the requested names, and leaves it in the detector's record. */
static bool find_named_header(layout_detector *detector, const char *delimiters,
                              csv_layout *layout) {
    const csv_record *record = &detector->record;
    size_t width = layout->dialect.column_count;
    csv_layout best = {};
    bool is_below_full_record = false, is_certain = false;
    uint64_t lines_above = 0;
    for (span text = detector->sample; !is_empty(text) && !is_certain;
         consume_line(&text), lines_above++) {
        /* If no records showed the delimiter, the header must. */
        for (const char *delimiter = width > 1 ? (char[]){(char)layout->dialect.delimiter, 0}
                                               : delimiters;
             *delimiter && !is_certain; delimiter++) {
            csv_layout candidate = *layout;
            candidate.dialect.delimiter = (uint8_t)*delimiter;
            candidate = read_header(detector, candidate, text, lines_above);
            /* Without the last test, the value "url" in a column "type" would pass for a name. */
            bool has_names = record->field_count >= min_size(width, 2) &&
                             !find_missing_name(detector) &&
                             !(is_below_full_record && has_data_values(record));
            is_below_full_record |=
                width > 1 && record->filled_count >= width && !candidate.is_header_commented;
            /* A comment or title may mention the names, so a later line may be a better header. */
            is_certain = has_names && (record->filled_count > 1 || record->field_count == 1) &&
                         (!candidate.is_header_commented || record->field_count == width);
            if (is_certain || (has_names && !best.preamble_line_count))
                best = candidate;
        }
    }
    if (!best.preamble_line_count)
        return false;
    *layout = best;
    consume_record(&best.header, (csv_dialect){best.dialect.delimiter, 0}, detector->kernel,
                   &detector->record);
    if (best.dialect.column_count == 1 && delimiters[1])
        layout->dialect.delimiter = CSV_NO_DELIMITER;
    return true;
}

static riddle_status report_missing_name(layout_detector *detector, const csv_layout *layout,
                                         riddle_error *error) {
    const csv_record *record = &detector->record;
    csv_layout header = {};
    /* The likeliest header is the first full record, or a commented one above it. */
    for (span text = detector->sample; !is_empty(text); consume_line(&text)) {
        csv_layout candidate = read_header(detector, *layout, text, 0);
        if (record->field_count != layout->dialect.column_count ||
            record->filled_count < min_size(record->field_count, 2))
            continue;
        if (!header.preamble_line_count || !has_data_values(record))
            header = candidate;
        if (!candidate.is_header_commented)
            break;
    }
    span text = header.preamble_line_count ? header.header : span_from_string("");
    char names[800];
    riddle_format_csv_columns(text, layout->dialect.delimiter, names, sizeof names);
    consume_record(&text, layout->dialect, detector->kernel, &detector->record);
    const char *name = find_missing_name(detector);
    return riddle_set_error(error, RIDDLE_ERROR_FORMAT, "no column \"%s\"; the columns are %s",
                            name ? name : detector->options->columns[0], names);
}

bool riddle_is_plain_csv_name(span value) {
    for (const uint8_t *byte = value.start; byte < value.end; byte++)
        if (!is_letter(*byte) && *byte != '_' && *byte != ' ' &&
            !(is_digit(*byte) && is_letter(*value.start)))
            return false;
    return !is_empty(value) && span_size(value) < 32;
}

/* A spreadsheet pads its title with empty fields. */
static bool is_title(const csv_record *record) {
    span first = get_field(record, 0);
    return record->field_count > 1 && record->filled_count == 1 &&
           (riddle_is_plain_csv_name(first) || contains_text(first, " "));
}

/* The first record that fills the column at `index` is the header if it has a plain name there and
 * the next record has none, or if only the next has data values. Zeek's "#fields" line always is.
 */
static bool guess_header(layout_detector *detector, size_t index, bool skips_titles,
                         csv_layout *layout) {
    const csv_record *record = &detector->record;
    csv_layout header = {};
    uint64_t lines_above = layout->preamble_line_count;
    bool has_only_names = false;
    for (span text = detector->sample; !is_empty(text);) {
        if (starts_with(text, "#fields\t") && layout->dialect.delimiter == '\t') {
            *layout = read_header(detector, *layout, text, lines_above);
            return true;
        }
        span after_line = text, line = consume_line(&after_line);
        bool may_be_commented_header =
            !header.is_header_guessed && starts_with(line, "#") &&
            riddle_classify_csv_line(layout, detector->kernel, line) == CSV_LINE_RECORD;
        if (starts_with_comment(line) && !may_be_commented_header) {
            text = after_line;
            lines_above++;
            continue;
        }
        span start = text;
        consume_record(&text, layout->dialect, detector->kernel, &detector->record);
        lines_above += record->line_count;
        span value = get_field(record, index);
        if (record->field_count < layout->dialect.column_count || is_empty(value) ||
            (skips_titles && !header.is_header_guessed && is_title(record)))
            continue;
        if (index == 0)
            consume_prefix(&value, "#");
        if (header.is_header_guessed) {
            if (riddle_is_plain_csv_name(value) && !(has_only_names && has_data_values(record)))
                return false;
            break;
        }
        if (!riddle_is_plain_csv_name(value) || has_data_values(record))
            return false;
        has_only_names = true;
        for (size_t i = 0; i < record->filled_count; i++)
            has_only_names &= riddle_is_plain_csv_name(get_field(record, i));
        header = read_header(detector, *layout, start, lines_above - record->line_count);
        header.is_header_guessed = true;
    }
    if (header.is_header_guessed)
        *layout = header;
    return header.is_header_guessed;
}

static riddle_status resolve_names(const layout_detector *detector, size_t *column_indices,
                                   riddle_error *error) {
    for (size_t i = 0; i < detector->options->column_count; i++) {
        const char *name = detector->options->columns[i];
        if (column_indices[i] != SIZE_MAX)
            continue;
        column_indices[i] = find_name(&detector->record, name, 0);
        size_t duplicate = find_name(&detector->record, name, column_indices[i] + 1);
        if (duplicate != SIZE_MAX)
            return riddle_set_error(
                error, RIDDLE_ERROR_FORMAT,
                "columns %zu and %zu are both named \"%s\"; give the number of one",
                column_indices[i] + 1, duplicate + 1, name);
    }
    return RIDDLE_OK;
}

static riddle_status detect_layout(layout_detector *detector, bool has_names, csv_layout *layout,
                                   size_t *column_indices, riddle_error *error) {
    const csv_layout_options *options = detector->options;
    char known_delimiter[] = {(char)options->delimiter, 0};
    /* Excel's first line may state the delimiter. */
    span after_line = detector->sample, line = consume_line(&after_line);
    size_t skipped_size = 0;
    if (consume_prefix(&line, "sep=") && span_size(line) == 1 &&
        strchr(candidate_delimiters, *line.start)) {
        *known_delimiter = (char)(options->delimiter ? options->delimiter : *line.start);
        skipped_size = (size_t)(after_line.start - detector->sample.start);
        detector->sample = after_line;
    }
    const char *delimiters = *known_delimiter ? known_delimiter : candidate_delimiters;
    detect_dialect(detector, delimiters, layout);
    size_t first_index = options->column_count ? column_indices[0] : 0;
    if (has_names && !find_named_header(detector, delimiters, layout))
        return report_missing_name(detector, layout, error);
    if (!has_names && !options->has_no_header &&
        !guess_header(detector, first_index, false, layout))
        guess_header(detector, first_index, true, layout);
    layout->data_offset += skipped_size;
    layout->preamble_line_count += skipped_size > 0;
    return resolve_names(detector, column_indices, error);
}

riddle_status riddle_detect_csv_layout(span sample, const csv_layout_options *options,
                                       csv_layout *layout, size_t *column_indices,
                                       riddle_error *error) {
    *layout = (csv_layout){.header = {sample.start, sample.start}};
    bool has_names = false;
    for (size_t i = 0; i < options->column_count; i++) {
        long number = parse_column_number(options->columns[i]);
        if (number == 0 || number > CSV_MAX_COLUMNS || (number < 0 && options->has_no_header))
            return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                    "invalid column '%s': columns are numbered from 1 to %d",
                                    options->columns[i], CSV_MAX_COLUMNS);
        column_indices[i] = number < 0 ? SIZE_MAX : (size_t)number - 1;
        has_names |= number < 0;
    }
    size_t capacity = min_size(span_size(sample) + 1, CSV_MAX_COLUMNS);
    layout_detector detector = {
        options,
        sample,
        riddle_kernel_select(),
        {.fields = malloc(capacity * sizeof(csv_field)), .field_capacity = capacity}};
    riddle_status status = detector.record.fields
                               ? detect_layout(&detector, has_names, layout, column_indices, error)
                               : riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    free(detector.record.fields);
    return status;
}

void riddle_format_csv_columns(span header, uint8_t delimiter, char *text, size_t capacity) {
    csv_field fields[100];
    csv_record record = {.fields = fields, .field_capacity = COUNT_OF(fields)};
    consume_record(&header, (csv_dialect){delimiter, 0}, riddle_kernel_select(), &record);
    *text = '\0';
    size_t count = min_size(record.field_count, COUNT_OF(fields));
    for (size_t i = 0, size = 0; i < count && size < capacity; i++)
        size += (size_t)snprintf(text + size, capacity - size, "%s%s", i ? ", " : "",
                                 riddle_make_excerpt(get_field(&record, i)).text);
}

bool riddle_get_csv_column_names(const csv_layout *layout, const size_t *indices, size_t count,
                                 span *names) {
    size_t capacity = layout->dialect.column_count + 1;
    csv_record record = {.fields = calloc(capacity, sizeof(csv_field)), .field_capacity = capacity};
    if (!record.fields)
        return false;
    consume_record(&(span){layout->header.start, layout->header.end}, layout->dialect,
                   riddle_kernel_select(), &record);
    for (size_t i = 0; i < count; i++)
        names[i] = get_field(&record, indices[i]);
    free(record.fields);
    return true;
}

csv_line_class riddle_classify_csv_line(const csv_layout *layout, riddle_kernel kernel, span line) {
    if (layout->is_header_commented)
        return CSV_LINE_COMMENT;
    bool has_header = !is_empty(layout->header);
    bool has_marker = span_size(line) == 1 || starts_with(line, "# ") || starts_with(line, "##");
    csv_record record = {};
    consume_record(&line, layout->dialect, kernel, &record);
    bool is_regular = record.field_count == layout->dialect.column_count;
    if (has_marker)
        return has_header && is_regular && record.field_count > 1 ? CSV_LINE_AMBIGUOUS
                                                                  : CSV_LINE_COMMENT;
    /* A `field_count` of 0 is a quoted field that continues on the next line. */
    return (has_header ? is_regular || record.field_count != 1
                       : is_regular && record.field_count > 1)
               ? CSV_LINE_RECORD
               : CSV_LINE_COMMENT;
}
