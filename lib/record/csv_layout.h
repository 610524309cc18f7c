/* Detects a CSV or TSV table's delimiter and header from its first lines, and finds its columns.
 *
 * Titles, comments and blank lines may precede the header. The header may span several lines, or
 * be commented out, as Zeek's "#fields" line is. */
#ifndef RIDDLE_RECORD_CSV_LAYOUT_H
#define RIDDLE_RECORD_CSV_LAYOUT_H

#include "record/csv.h"
#include "riddle/error.h"

enum { CSV_MAX_COLUMNS = 1 << 15 };

typedef struct {
    /* Each is a name, in any ASCII case, or a number from 1. The header is the first record that
     * has all the names. With numbers alone, it is guessed. */
    const char *const *columns;
    size_t column_count;
    uint8_t delimiter; /* 0 to choose among tab, comma, semicolon and '|' */
    bool has_no_header;
} csv_layout_options;

typedef struct {
    csv_dialect dialect; /* its `column_count` is that of the header, or else of most records */
    span header;         /* within the sample, without a comment marker; empty if there is none */
    size_t data_offset;  /* of the first byte after the header and all that precedes it */
    uint64_t preamble_line_count; /* the lines before `data_offset` */
    bool is_header_commented, is_header_guessed;
    /* The sampled records, and those of them that have `column_count` fields. */
    size_t sampled_count, regular_count;
} csv_layout;

/* `sample` is the start of the input, in whole lines. Sets `column_indices[i]`, from 0, for each of
 * the options' columns. Fails with RIDDLE_ERROR_FORMAT if a name is missing or ambiguous, with
 * RIDDLE_ERROR_ARGUMENT for an invalid number, or with RIDDLE_ERROR_MEMORY. */
riddle_status riddle_detect_csv_layout(span sample, const csv_layout_options *options,
                                       csv_layout *layout, size_t *column_indices,
                                       riddle_error *error);

/* Writes the names in `header` to `text`, separated by commas, as far as they fit. */
void riddle_format_csv_columns(span header, uint8_t delimiter, char *text, size_t capacity);

/* Sets `names[i]` to the name of the column at `indices[i]`, or to an empty span if the header has
 * none. Returns false if it cannot allocate. */
[[nodiscard]] bool riddle_get_csv_column_names(const csv_layout *layout, const size_t *indices,
                                               size_t count, span *names);

/* Whether a value could be a column's name: a few words of letters, digits and underscores. */
bool riddle_is_plain_csv_name(span value);

typedef enum {
    CSV_LINE_RECORD,    /* #1,a.test */
    CSV_LINE_COMMENT,   /* # 20 rows */
    CSV_LINE_AMBIGUOUS, /* # 1,a.test: written as a comment, with the fields of a record */
} csv_line_class;

/* Classifies a line below the header that starts with '#'. */
csv_line_class riddle_classify_csv_line(const csv_layout *layout, riddle_kernel kernel, span line);

#endif
