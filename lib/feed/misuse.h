/* Recognizes inputs that would be misread with the given options, and so match the wrong things. */
#ifndef RIDDLE_FEED_MISUSE_H
#define RIDDLE_FEED_MISUSE_H

#include "feed/format.h"

enum { MAX_DETECTION_LINES = 400 };

/* Each of these takes the first lines of the input, and fails with RIDDLE_ERROR_FORMAT. */

/* An RTF document, a web page, or a server's error message. */
riddle_status riddle_reject_document(const feed_format *format, span sample, riddle_error *error);

/* A typed feed, a table or sequences, about to be read as plain text. */
riddle_status riddle_reject_structured_text(const feed_format *format, span sample,
                                            const char *name, riddle_error *error);

/* A table, about to be read as one entry per line. */
riddle_status riddle_reject_text_table(span sample, const char *name, riddle_error *error);

/* Fails with RIDDLE_FEED_NEEDS_COLUMN, and names the fields of `header`. */
riddle_status riddle_reject_table(span header, uint8_t delimiter, riddle_error *error);

/* Fails with this riddle_feed_detail. */
riddle_status riddle_reject_feed(riddle_error *error, int detail, const char *message);

/* Whether every field of the line is a name of a column, and there are several. */
bool riddle_is_table_header(span line, uint8_t delimiter);

/* Lists of names also have commas ("Doe, Jane"), so a header needs more evidence: a usual name of a
 * column, or a number or an indicator in the next `row`. */
bool riddle_has_header_evidence(span header, span row, uint8_t delimiter);

#endif
