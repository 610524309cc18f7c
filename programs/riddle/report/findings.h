/* What a search found, aggregated by entry. Memory grows with the entries and files that have
 * matches, not with the matches. */
#ifndef RIDDLE_REPORT_FINDINGS_H
#define RIDDLE_REPORT_FINDINGS_H

#include "common/buffer.h"
#include "report/timeline.h"
#include "report/timestamp.h"
#include "riddle/map.h"

enum { MAX_SAMPLE_COUNT = 3, SAMPLE_PART_CAPACITY = 160 };

/* A sample's text is the end of what precedes the match, the match, and the start of the rest. */
typedef struct {
    uint8_t before_size, match_size, after_size;
} sample_layout;

static inline size_t get_sample_size(sample_layout layout) {
    return (size_t)layout.before_size + layout.match_size + layout.after_size;
}

/* One match. */
typedef struct {
    int64_t seconds; /* or NO_TIMESTAMP */
    uint32_t entry_id;
    sample_layout sample; /* all 0 if the entry needs no more samples */
    uint8_t is_suppressed : 1, timestamp_flags : 7;
} occurrence;

/* The matches of one entry in one file; a node of a linked list. */
typedef struct {
    size_t path_index;
    uint64_t count;
    size_t next; /* an index into finding_table.file_counts */
} file_count;

typedef struct {
    size_t file_index; /* among the finding's files */
    uint64_t line_number;
    char *text;
    sample_layout layout;
} sample_line;

typedef struct {
    timeline activity;
    size_t sample_count;
    sample_line samples[MAX_SAMPLE_COUNT];
} finding_details;

typedef struct {
    uint32_t entry_id;
    uint64_t count, undated_count;
    int64_t first_seen, last_seen; /* NO_TIMESTAMP if no match has a time */
    size_t file_count, first_file, last_file;
    finding_details *details; /* only if the table keeps details */
} finding;

typedef struct {
    bool keeps_details;
    uint64_t match_count;
    riddle_map *index;  /* from an entry ID to its index in `findings` */
    buffer findings;    /* of finding */
    buffer file_counts; /* of file_count */
} finding_table;

void init_finding_table(finding_table *table, bool keeps_details);
void destroy_finding_table(finding_table *table);

/* Occurrences must come grouped by `path_index`, an index into report_results.paths. */
finding *record_occurrence(finding_table *table, const occurrence *match, size_t path_index);

/* Keeps a sample for the occurrence that was recorded last. Returns whether more are needed. */
bool record_sample(finding *found, sample_layout layout, const void *text, uint64_t line_number);

/* Sorts by descending count, then by entry ID. No occurrence may be recorded afterwards. */
void sort_findings(finding_table *table);

static inline size_t count_findings(const finding_table *table) {
    return BUFFER_COUNT(&table->findings, finding);
}

static inline const finding *get_finding(const finding_table *table, size_t index) {
    return &BUFFER_ITEMS(&table->findings, finding)[index];
}

static inline const file_count *get_file_count(const finding_table *table, size_t index) {
    return &BUFFER_ITEMS(&table->file_counts, file_count)[index];
}

#endif
