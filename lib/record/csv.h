/* Splits CSV and TSV text in memory into records and fields, without copying or allocating.
 *
 * A vector pass lists the offsets of the delimiters, quotes and line terminators of each block, and
 * the parser steps from one offset to the next. It reads RFC 4180 and its common deviations:
 *
 *   - A line ends in LF, CRLF or CR.
 *   - Spaces may surround a quoted field.
 *   - A quote that neither opens nor closes a field is text: 5" disk.
 *   - In TSV, a quote opens a field only if that gives a well-formed record. A record of several
 *     lines must also have `column_count` fields and no quoted tab. */
#ifndef RIDDLE_RECORD_CSV_H
#define RIDDLE_RECORD_CSV_H

#include "text/bulk.h"
#include "text/span.h"

/* The delimiter of a table that has one column. */
enum { CSV_NO_DELIMITER = '\n' };

typedef struct {
    uint8_t delimiter;   /* an ASCII character */
    size_t column_count; /* 0 if unknown */
} csv_dialect;

typedef struct {
    span text; /* without the enclosing quotes */
    bool is_quoted;
    bool has_escapes; /* `text` has doubled quotes: see riddle_unescape_csv_field */
    bool has_line_breaks;
} csv_field;

typedef struct {
    /* Set by the caller. Fields beyond the capacity are counted but not stored. */
    csv_field *fields;
    size_t field_capacity;

    span text;           /* the whole record, without its terminator */
    size_t field_count;  /* at least 1 */
    size_t filled_count; /* up to the last field that is not empty; 0 for a blank record */
    size_t line_count;
    /* A quote was taken as text, so fields may have shifted unless `field_count` is as expected. */
    bool has_stray_quotes;
} csv_record;

typedef enum {
    CSV_RECORD,
    CSV_END,
    CSV_INCOMPLETE,     /* the text ends inside a quoted field, and is not the input's last */
    CSV_UNCLOSED_QUOTE, /* in the record at the reader's position */
} csv_status;

typedef struct {
    csv_dialect dialect;
    span remaining; /* starts at the next record */
    bool is_last;
    /* TSV: a record of several lines may have quoted tabs up to this size, which is 0 at first. */
    size_t max_quoted_tab_record_size;
    riddle_kernel kernel;
    byte_set structural_bytes;
    span block; /* the part of the text that `offsets` indexes */
    size_t offset_count, next_offset;
    uint16_t offsets[BULK_POSITIONS_CAPACITY];
} csv_reader;

/* `text` starts at a record and ends at the end of a line. `is_last` says that no text follows. */
void riddle_init_csv_reader(csv_reader *reader, csv_dialect dialect, riddle_kernel kernel,
                            span text, bool is_last);

/* Makes a quote an ordinary byte. Call it before the first read. */
void riddle_ignore_csv_quotes(csv_reader *reader);

/* Moves the reader to `position` in its text, which must be the start of a record. */
void riddle_seek_csv_reader(csv_reader *reader, const uint8_t *position);

/* Advances the reader only if it returns CSV_RECORD. */
csv_status riddle_read_csv_record(csv_reader *reader, csv_record *record);

/* Consumes one line without parsing it, and returns it without its terminator. */
span riddle_skip_csv_line(csv_reader *reader);

/* Returns the field's value: its text, or a copy in `buffer`, which has capacity for the text. */
span riddle_unescape_csv_field(const csv_field *field, uint8_t *buffer);

#endif
