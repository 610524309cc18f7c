/* Vector kernels that find the structure of CSV and JSON Lines, 64 bytes at a time.
 *
 * Each turns bytes into bit masks, derives from the quotes' mask which bytes are inside strings
 * (their prefix XOR, as in simdjson), and lists the offsets of the structural bytes outside. Both
 * accept only the regular form of their format. They stop before anything else, and leave that
 * record to the scalar reader, which decides whether it is valid. */
#ifndef RIDDLE_RECORD_STRUCTURE_H
#define RIDDLE_RECORD_STRUCTURE_H

#include <stddef.h>

#include "base/byte_set.h"
#include "base/kernel.h"

enum { CSV_BLOCK_SIZE = 16 << 10, JSON_BLOCK_SIZE = 4 << 10, OFFSET_LIST_SLACK = 64 };

typedef struct {
    size_t separator_count, line_end_count;
    size_t size, lf_count; /* of the bytes that were read, regular or not */
    uint16_t separators[CSV_BLOCK_SIZE + OFFSET_LIST_SLACK]; /* delimiters and LFs */
    uint16_t line_ends[CSV_BLOCK_SIZE + OFFSET_LIST_SLACK];  /* LFs alone */
} csv_index;

/* Indexes 1 to CSV_BLOCK_SIZE bytes that start at a record, as far as they follow RFC 4180 with
 * LF or CRLF. Unless `reads_quotes`, a quote is an ordinary byte. */
typedef void index_csv_fn(const uint8_t *text, size_t size, uint8_t delimiter, bool reads_quotes,
                          csv_index *index);
DECLARE_KERNELS(index_csv_fn, riddle_index_csv);

/* What one block of JSON passes to the next: the masks of its last 64 bytes. At the start of a line
 * all are zero, but for the top bit of `line_ends`. */
typedef struct {
    uint64_t escapers, strings, closing_quotes, escaped_closing_quotes, key_ends;
    uint64_t scalars, openers, precedes_value, spaces, line_ends;
    bool is_in_escaped_string;
} json_carry;

typedef struct {
    size_t count;
    bool is_irregular; /* the text after the last listed offset is, so `carry` is invalid */
    json_carry carry;
    uint16_t offsets[JSON_BLOCK_SIZE + OFFSET_LIST_SLACK];
} json_index;

/* Lists the brackets, the LFs, and the colons of keys whose last byte is in `key_ends`, in the next
 * JSON_BLOCK_SIZE bytes or the last fewer. In regular text a value follows each opening bracket,
 * comma and colon, after at most one space, and appears nowhere else; a colon directly follows a
 * string that has no escapes; and no string spans lines. */
typedef void index_json_fn(const uint8_t *text, size_t size, const byte_set *key_ends,
                           json_index *index);
DECLARE_KERNELS(index_json_fn, riddle_index_json);

#endif
