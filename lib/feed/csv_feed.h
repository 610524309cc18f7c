/* Feeds that are CSV or TSV tables, with the entries and labels in chosen columns. */
#ifndef RIDDLE_FEED_CSV_FEED_H
#define RIDDLE_FEED_CSV_FEED_H

#include "feed/parser.h"

/* Sets the layout, columns and preamble of `format`, whose attribute names may then point into
 * `sample`. */
riddle_status riddle_detect_csv_feed(feed_format *format, span sample, riddle_error *error);

typedef void csv_record_fn(feed_parser *parser, const csv_record *record);

/* Passes each record of `text` that is not blank or a comment to `parse_record`, with the fields up
 * to the last of the format's `column_indices`. Returns the text of an incomplete last record. */
span riddle_parse_csv_records(feed_parser *parser, span text, bool is_last,
                              csv_record_fn *parse_record);

/* Emits the format's columns. */
csv_record_fn riddle_parse_csv_feed_record;

/* Returns the value of a field on one line and without blanks around it, in the record's text or in
 * `scratch`. It is empty if the record lacks the field. */
span riddle_get_csv_value(feed_parser *parser, const csv_record *record, size_t index,
                          riddle_array *scratch);

#endif
