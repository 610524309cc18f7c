/* The header, dialect and requested columns of a CSV or TSV file that is searched. */
#ifndef RIDDLE_RECORD_TABLE_LAYOUT_H
#define RIDDLE_RECORD_TABLE_LAYOUT_H

#include "record/csv.h"
#include "record/format.h"

typedef struct {
    size_t index;
    uint16_t name_index;
    uint16_t flags; /* 0 or RIDDLE_FIELD_CONTINUES */
    bool is_list;   /* a Zeek set or vector, whose elements are separated by commas */
} table_column;

typedef struct {
    csv_dialect dialect;
    bool has_header, is_zeek;
    size_t min_field_count; /* a record with fewer lacks a requested column */
    riddle_array columns;   /* of table_column; empty if all are searched */
} table_layout;

/* As record_format.open, for `reader->layout` and the zeroed `table`. */
riddle_status riddle_detect_table_layout(record_reader *reader, table_layout *table,
                                         const riddle_record_options *options, span head,
                                         riddle_error *error);

#endif
