/* Finds where a chunk of CSV or TSV can be cut, although quoted fields contain line breaks. */
#ifndef RIDDLE_RECORD_TABLE_BOUNDARY_H
#define RIDDLE_RECORD_TABLE_BOUNDARY_H

#include "record/table_layout.h"

/* riddle_init_csv_reader, with the rules for the table's data. */
void riddle_init_table_reader(csv_reader *csv, const record_reader *reader, span text,
                              bool is_last);

/* A record_format.find_boundary, for a reader whose state is a table_layout. */
size_t riddle_find_table_boundary(const record_reader *reader, riddle_bytes bytes);

#endif
