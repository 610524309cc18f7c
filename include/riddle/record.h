/* Records, the units that a search selects, and their fields. By default a record is a line.
 * docs/records.md describes each format. Link with libriddle-io. */
#ifndef RIDDLE_RECORD_H
#define RIDDLE_RECORD_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum riddle_record_format {
    RIDDLE_FORMAT_AUTO, /* lines; or, if fields are named, detected from each file's first bytes */
    RIDDLE_FORMAT_LINES,
    RIDDLE_FORMAT_CSV,
    RIDDLE_FORMAT_TSV,
    RIDDLE_FORMAT_JSONL,
    RIDDLE_FORMAT_FASTQ,
    RIDDLE_FORMAT_FASTA,
} riddle_record_format;

#define RIDDLE_MAX_FIELD_COUNT 64

/* Zeroed or NULL options are the defaults. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the field order is part of the ABI
typedef struct riddle_record_options {
    size_t struct_size; /* sizeof(riddle_record_options), so that later releases can add fields */
    riddle_record_format format;
    /* Only these fields are searched; with none, all of them. Each is a column's name, its number
     * from 1, a JSON path such as "user.email", or several of those joined by '+'. Reads
     * have "id", "header" and "sequence". An ID is looked up whole, in lists that are prepared
     * with `many_keys`. With lists of DNA the default is the sequence of a read, or else the line.
     */
    const char *const *fields;
    size_t field_count;
    char delimiter; /* between columns; 0 to detect it */
    bool no_header; /* the first row of a table is a record */
    /* For riddle_search_paths: the two paths are FASTQ or FASTA with the mates of paired reads. A
     * record is then a pair, and offsets and line numbers are of neither file. */
    bool is_paired;
} riddle_record_options;

/* The `detail` of an error with RIDDLE_ERROR_FORMAT. */
typedef enum riddle_record_error {
    RIDDLE_RECORD_UNKNOWN_FORMAT = 0x200,
    RIDDLE_RECORD_UNKNOWN_FIELD,
    RIDDLE_RECORD_MALFORMED,
    RIDDLE_RECORD_MISSING_HEADER, /* the first row looks like a record; see `no_header` */
} riddle_record_error;

/* How one file's records are written. */
typedef struct riddle_record_layout {
    riddle_record_format format; /* never RIDDLE_FORMAT_AUTO */
    char delimiter;              /* of CSV and TSV */
    bool is_zeek;                /* TSV with "#fields", \xNN escapes and no quoting */
    riddle_bytes header;         /* all that precedes the first record, as it is in the file */
    riddle_bytes column_names;   /* the row of `header` that has them, without its terminator */
    size_t column_count;         /* of CSV and TSV */
} riddle_record_layout;

/* How many fields a CSV or TSV record has fewer than the table has columns; negative if it has
 * more. See riddle_batch.has_ragged_records. */
RIDDLE_API ptrdiff_t riddle_count_missing_fields(const riddle_record_layout *layout,
                                                 riddle_bytes record);

/* The size of the first read in the record of a pair; the second follows it. */
RIDDLE_API size_t riddle_measure_first_mate(const riddle_record_layout *layout, riddle_bytes pair);

enum riddle_record_flag {
    RIDDLE_RECORD_CONTEXT = 1 << 0, /* not selected itself, but near a selected record */
    /* Set only with context: the record before this one, if there is any, was not delivered. */
    RIDDLE_RECORD_STARTS_GROUP = 1 << 1,
    /* The record lies in binary data: from the file's first line with a NUL on, or anywhere in a
     * file that has a NUL in its first 96 KiB. */
    RIDDLE_RECORD_BINARY = 1 << 2,
    /* The record is a UTF-16LE string within binary data. The `value` in the details of its first
     * match is the string in UTF-8. */
    RIDDLE_RECORD_UTF16 = 1 << 3,
};

/* A record of a batch (see riddle/search.h). */
typedef struct riddle_record {
    size_t start, end;  /* in the batch's text; the byte before `end` is the terminator */
    size_t line_index;  /* the number of lines in the batch's text before `start` */
    size_t first_match; /* an index into the batch's matches */
    uint32_t match_count;
    uint32_t flags; /* of riddle_record_flag */
} riddle_record;

enum riddle_field_flag {
    RIDDLE_FIELD_QUOTED = 1 << 0,    /* there is a quote before `start`, and one at `end` */
    RIDDLE_FIELD_ESCAPED = 1 << 1,   /* the value differs from the bytes in [start, end) */
    RIDDLE_FIELD_CONTINUES = 1 << 2, /* a later part of "a+b": it extends the field before it */
    RIDDLE_FIELD_WRAPPED = 1 << 3,   /* the escapes are line breaks, which the value lacks */
    RIDDLE_FIELD_READ_ID = 1 << 4,
};

/* One occurrence of a field in a record. A JSON array gives one for each element. */
typedef struct riddle_field {
    size_t start, end;     /* in the batch's text, without the quotes */
    uint32_t record_index; /* among all records of the batch's text, selected or not */
    uint16_t name_index;   /* in the options' `fields`; 0 if there are none */
    uint16_t flags;        /* of riddle_field_flag */
} riddle_field;

#ifdef __cplusplus
}
#endif

#endif
