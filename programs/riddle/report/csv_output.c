/* The report as CSV: a row for each entry found or suppressed, and for each unread file. */
#include <inttypes.h>

#include "common/output.h"
#include "common/times.h"
#include "report/results.h"
#include "text/escape.h"

/* Spreadsheets hold 32,767 characters in a cell. */
enum { MAX_PATHS_SIZE = 28000 };

/* Every cell but a row's first follows a comma. */
static void append_cell(buffer *row, riddle_bytes value) {
    if (row->size)
        buffer_append_byte(row, ',');
    uint8_t *end = riddle_write_csv_cell(buffer_reserve(row, get_escaped_capacity(value.size)),
                                         span_from_bytes(value), ',');
    row->size = (size_t)(end - buffer_data(row));
}

static void append_time_cell(buffer *row, int64_t seconds) {
    buffer_append_byte(row, ',');
    if (seconds != NO_TIMESTAMP)
        buffer_append_text(row, format_timestamp(seconds).text);
}

static void append_paths(buffer *cell, const report_results *results, const finding_table *table,
                         const finding *found) {
    const file_count *file = get_file_count(table, found->first_file);
    size_t count = 0;
    for (; count < found->file_count && cell->size < MAX_PATHS_SIZE;
         count++, file = get_file_count(table, file->next))
        buffer_append_format(cell, "%s%s", count ? "; " : "", get_result_path(results, file));
    if (count < found->file_count)
        buffer_append_format(cell, "; and %zu more", found->file_count - count);
}

static void print_findings(const report_results *results, const finding_table *table,
                           const char *status) {
    buffer row = {}, cell = {};
    for (size_t i = 0; i < count_findings(table); i++) {
        const finding *found = get_finding(table, i);
        riddle_set_entry entry;
        get_set_entry(results->set, found->entry_id, &entry);
        append_cell(&row, entry.entry.text);
        buffer_append_format(&row, ",%s", status);
        append_cell(&row, entry.entry.label);
        cell.size = 0;
        append_source_summary(&cell, results, found->entry_id);
        append_cell(&row, array_to_bytes(&cell));
        buffer_append_format(&row, ",%" PRIu64, found->count);
        append_time_cell(&row, found->first_seen);
        append_time_cell(&row, found->last_seen);
        buffer_append_format(&row, ",%zu", found->file_count);
        cell.size = 0;
        append_paths(&cell, results, table, found);
        append_cell(&row, array_to_bytes(&cell));
        buffer_append_text(&row, ",\n");
        output_buffer(&row);
    }
    buffer_free(&row);
    buffer_free(&cell);
}

void print_csv_report(const report_results *results) {
    output_text("entry,status,label,sources,count,first_seen,last_seen,file_count,files,reason\n");
    print_findings(results, &results->found, "found");
    print_findings(results, &results->suppressed, "suppressed");
    buffer row = {};
    for (size_t i = 0; i < count_unread_files(results); i++) {
        const unread_file *file = &BUFFER_ITEMS(&results->unread, unread_file)[i];
        buffer_append_text(&row, ",unread,,,,,,1");
        append_cell(&row, span_to_bytes(span_from_string(file->path)));
        append_cell(&row, span_to_bytes(span_from_string(file->reason)));
        buffer_append_byte(&row, '\n');
        output_buffer(&row);
    }
    buffer_free(&row);
}
