/* The report as one JSON object. docs/report.md lists the keys. */
#include <time.h>

#include "common/json.h"
#include "common/times.h"
#include "report/results.h"

static void write_time(buffer *text, const char *key, int64_t seconds) {
    if (seconds == NO_TIMESTAMP)
        json_write_literal(text, key, "null");
    else
        json_write_string(text, key, format_timestamp(seconds).text);
}

static void write_files(buffer *text, const report_results *results, const finding_table *table,
                        const finding *found) {
    json_write_literal(text, "files", "[");
    const file_count *file = get_file_count(table, found->first_file);
    for (size_t i = 0; i < found->file_count; i++, file = get_file_count(table, file->next)) {
        json_write_literal(text, nullptr, "{");
        json_write_string(text, "path", get_result_path(results, file));
        json_write_number(text, "count", file->count);
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

static void write_timeline(buffer *text, const timeline *activity) {
    json_write_literal(text, "timeline", "{");
    json_write_number(text, "start", (uint64_t)(activity->first_bin * activity->width));
    json_write_number(text, "width", (uint64_t)activity->width);
    json_write_literal(text, "counts", "[");
    for (int64_t bin = activity->first_bin; bin <= activity->last_bin; bin++)
        json_write_number(text, nullptr, timeline_get_count(activity, bin));
    buffer_append_text(text, "]}");
}

static void write_samples(buffer *text, const finding_details *details) {
    json_write_literal(text, "samples", "[");
    for (size_t i = 0; i < details->sample_count; i++) {
        const sample_line *sample = &details->samples[i];
        const char *match = sample->text + sample->layout.before_size;
        json_write_literal(text, nullptr, "{");
        json_write_number(text, "file", sample->file_index);
        json_write_number(text, "line_number", sample->line_number);
        json_write_bytes(text, "before", (riddle_bytes){sample->text, sample->layout.before_size});
        json_write_bytes(text, "text", (riddle_bytes){match, sample->layout.match_size});
        json_write_bytes(
            text, "after",
            (riddle_bytes){match + sample->layout.match_size, sample->layout.after_size});
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

static void write_findings(buffer *text, const char *key, const report_results *results,
                           const finding_table *table, bool with_details) {
    json_write_literal(text, key, "[");
    for (size_t i = 0; i < count_findings(table); i++) {
        const finding *found = get_finding(table, i);
        json_write_literal(text, nullptr, "{");
        append_match_json(text, results->set, found->entry_id, (riddle_bytes){});
        json_write_number(text, "count", found->count);
        write_time(text, "first_seen", found->first_seen);
        write_time(text, "last_seen", found->last_seen);
        json_write_number(text, "undated", found->undated_count);
        write_files(text, results, table, found);
        if (with_details && found->details->activity.width)
            write_timeline(text, &found->details->activity);
        if (with_details)
            write_samples(text, found->details);
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

static void write_unread_files(buffer *text, const report_results *results) {
    json_write_literal(text, "unread", "[");
    for (size_t i = 0; i < count_unread_files(results); i++) {
        const unread_file *file = &BUFFER_ITEMS(&results->unread, unread_file)[i];
        json_write_literal(text, nullptr, "{");
        json_write_string(text, "path", file->path);
        json_write_string(text, "reason", file->reason);
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

static void write_totals(buffer *text, const report_results *results) {
    json_write_literal(text, "totals", "{");
    json_write_number(text, "entries", count_findings(&results->found));
    json_write_number(text, "matches", results->found.match_count);
    json_write_number(text, "suppressed", results->suppressed.match_count);
    json_write_number(text, "files", results->file_count);
    json_write_number(text, "bytes", results->byte_count);
    json_write_number(text, "unread", count_unread_files(results));
    buffer_append_byte(text, '}');
}

static void write_assumptions(buffer *text, const report_results *results) {
    report_assumption assumptions[MAX_ASSUMPTION_COUNT];
    json_write_literal(text, "assumptions", "[");
    for (size_t i = 0, count = get_assumptions(results, assumptions); i < count; i++) {
        json_write_literal(text, nullptr, "{");
        json_write_string(text, "name", assumptions[i].name);
        json_write_string(text, "text", assumptions[i].text);
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

static void write_paths(buffer *text, const char *key, const buffer *paths) {
    json_write_literal(text, key, "[");
    for (size_t i = 0; i < BUFFER_COUNT(paths, const char *); i++) {
        json_write_literal(text, nullptr, "{");
        json_write_string(text, "path", BUFFER_ITEMS(paths, const char *)[i]);
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
}

void append_json_report(buffer *text, const report_results *results, bool with_details) {
    json_begin_object(text);
    write_findings(text, "entries", results, &results->found, with_details);
    write_findings(text, "suppressed", results, &results->suppressed, with_details);
    write_unread_files(text, results);
    write_totals(text, results);
    write_assumptions(text, results);
    write_paths(text, "lists", &results->list_names);
    write_paths(text, "inputs", &results->input_names);
    json_write_string(text, "version", riddle_version());
    if (with_details)
        write_time(text, "created", time(nullptr));
    json_end_object(text);
}
