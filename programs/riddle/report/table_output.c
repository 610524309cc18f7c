/* The report as a table for a terminal. */
#include "common/output.h"
#include "common/times.h"
#include "report/results.h"
#include "text/utf8.h"

/* A longer entry is printed whole, and shifts only its own row. */
enum { MAX_ENTRY_WIDTH = 64 };

static size_t count_characters(const buffer *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += !utf8_is_continuation(buffer_data(text)[i]);
    return count;
}

static void format_entry(buffer *cell, const report_results *results, const finding *found) {
    riddle_set_entry entry;
    get_set_entry(results->set, found->entry_id, &entry);
    cell->size = 0;
    buffer_append_printable(cell, entry.entry.text);
}

static short_text format_seen(int64_t seconds) {
    return seconds == NO_TIMESTAMP ? (short_text){"-"} : format_timestamp(seconds);
}

static void print_findings(const report_results *results, const finding_table *table) {
    buffer cell = {}, row = {};
    size_t entry_width = strlen("ENTRY");
    for (size_t i = 0; i < count_findings(table); i++) {
        format_entry(&cell, results, get_finding(table, i));
        entry_width = min_size(max_size(entry_width, count_characters(&cell)), MAX_ENTRY_WIDTH);
    }
    int count_width =
        (int)max_size(strlen("COUNT"), strlen(format_count(get_finding(table, 0)->count).text));
    output_format("%-*s  %*s  %5s  %-20s  %-20s  SOURCES\n", (int)entry_width, "ENTRY", count_width,
                  "COUNT", "FILES", "FIRST SEEN", "LAST SEEN");
    for (size_t i = 0; i < count_findings(table); i++) {
        const finding *found = get_finding(table, i);
        format_entry(&row, results, found);
        buffer_append_format(&row, "%*s  %*s  %5zu  %-20s  %-20s  ",
                             (int)saturating_sub(entry_width, count_characters(&row)), "",
                             count_width, format_count(found->count).text, found->file_count,
                             format_seen(found->first_seen).text,
                             format_seen(found->last_seen).text);
        cell.size = 0;
        append_source_summary(&cell, results, found->entry_id);
        buffer_append_printable(&row, array_to_bytes(&cell));
        buffer_append_byte(&row, '\n');
        output_buffer(&row);
    }
    output_text("\n");
    buffer_free(&cell);
    buffer_free(&row);
}

static void print_unread_files(const report_results *results) {
    buffer row = {};
    output_text("Not searched:\n");
    for (size_t i = 0; i < count_unread_files(results); i++) {
        const unread_file *file = &BUFFER_ITEMS(&results->unread, unread_file)[i];
        buffer_append_text(&row, "  ");
        buffer_append_printable(&row, span_to_bytes(span_from_string(file->path)));
        buffer_append_text(&row, ": ");
        buffer_append_printable(&row, span_to_bytes(span_from_string(file->reason)));
        buffer_append_byte(&row, '\n');
        output_buffer(&row);
    }
    output_text("\n");
    buffer_free(&row);
}

static void print_quantity(uint64_t count, const char *singular, const char *plural) {
    output_format("%s %s", format_count(count).text, count == 1 ? singular : plural);
}

void print_table_report(const report_results *results) {
    if (count_findings(&results->found))
        print_findings(results, &results->found);
    if (count_findings(&results->suppressed)) {
        output_text("Suppressed by exceptions:\n");
        print_findings(results, &results->suppressed);
    }
    if (count_unread_files(results))
        print_unread_files(results);
    print_quantity(count_findings(&results->found), "entry found, with ", "entries found, with ");
    print_quantity(results->found.match_count, "match. Searched ", "matches. Searched ");
    print_quantity(results->file_count, "file", "files");
    output_format(" (%s)", format_size((double)results->byte_count).text);
    if (count_unread_files(results))
        output_format("; %s could not be read", format_count(count_unread_files(results)).text);
    output_text(".\n");
    report_assumption assumptions[MAX_ASSUMPTION_COUNT];
    for (size_t i = 0, count = get_assumptions(results, assumptions); i < count; i++)
        output_format("%s\n", assumptions[i].text);
}
