/* The results of `riddle report`, and the writers of its output formats. */
#ifndef RIDDLE_REPORT_RESULTS_H
#define RIDDLE_REPORT_RESULTS_H

#include "lists/set.h"
#include "report/findings.h"

typedef struct {
    char *path, *reason;
} unread_file;

typedef struct {
    const list_set *set;
    buffer list_names, input_names; /* of const char *, as the command line has them */
    int32_t utc_offset;             /* assumed for a time without a zone */

    finding_table found, suppressed;
    buffer paths;  /* of char *: the files with matches */
    buffer unread; /* of unread_file */
    uint64_t file_count, byte_count;
    unsigned timestamp_flags; /* of all matching lines together */
} report_results;

static inline size_t count_unread_files(const report_results *results) {
    return BUFFER_COUNT(&results->unread, unread_file);
}

static inline const char *get_result_path(const report_results *results, const file_count *file) {
    return BUFFER_ITEMS(&results->paths, char *)[file->path_index];
}

typedef struct {
    const char *name;
    char text[160];
} report_assumption;

enum { MAX_ASSUMPTION_COUNT = 3 };

/* Describes what was assumed in reading timestamps, and returns the number of assumptions. */
size_t get_assumptions(const report_results *results,
                       report_assumption assumptions[MAX_ASSUMPTION_COUNT]);

/* Appends the distinct sources of an entry as "NAME: LABEL; NAME". */
void append_source_summary(buffer *text, const report_results *results, uint32_t entry_id);

void print_table_report(const report_results *results);
void print_csv_report(const report_results *results);

/* `with_details` adds what the HTML page needs: timelines and sample lines. */
void append_json_report(buffer *text, const report_results *results, bool with_details);
void append_html_report(buffer *page, const report_results *results);

#endif
