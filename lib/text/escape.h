/* Escapes text for JSON, CSV and Zeek logs. Each function writes at most get_escaped_capacity bytes
 * to `output`, and returns the end of what it wrote. */
#ifndef RIDDLE_TEXT_ESCAPE_H
#define RIDDLE_TEXT_ESCAPE_H

#include "text/span.h"

static inline size_t get_escaped_capacity(size_t size) {
    return 6 * size + 4;
}

/* The contents of a JSON string. Bytes beyond ASCII are copied, so `text` must be valid UTF-8. */
uint8_t *riddle_escape_json(uint8_t *output, span text);

/* The same for any text: JSON cannot hold an invalid byte, so each becomes U+FFFD. */
uint8_t *riddle_escape_json_lossy(uint8_t *output, span text);

uint8_t *riddle_escape_zeek(uint8_t *output, span text);

/* The contents of a quoted CSV cell. */
uint8_t *riddle_double_quotes(uint8_t *output, span text);

/* A whole cell: after an apostrophe if it is a formula, and in quotes if it needs them. */
uint8_t *riddle_write_csv_cell(uint8_t *output, span value, char delimiter);

/* Returns whether a spreadsheet would evaluate `value`. Signed numbers, telephone numbers such as
 * +1 (555) 010-0199 and handles such as @name can call no function, and do not count. */
bool riddle_is_spreadsheet_formula(span value);

#endif
