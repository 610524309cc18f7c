/* The lines of a checksum file, as GNU coreutils writes and reads them. */
#ifndef RIDDLE_CRYPTO_SUM_LINES_H
#define RIDDLE_CRYPTO_SUM_LINES_H

#include "common/buffer.h"
#include "riddle/list.h"
#include "text/digest.h"

typedef struct {
    bool is_tagged, is_binary, ends_with_nul;
} sum_style;

typedef struct {
    riddle_entry_type type;
    uint8_t bytes[MAX_DIGEST_SIZE];
} typed_digest;

void append_sum_line(buffer *output, sum_style style, const char *algorithm, riddle_bytes digest,
                     const char *name);

/* If `name` contains a newline, appends a backslash and then the name with escapes. */
void append_escaped_name(buffer *output, const char *name);

/* Parses "HEX  NAME" or "SHA256 (NAME) = HEX". `name` gets a terminating NUL. Returns false if
 * `line` has neither form. */
bool parse_sum_line(span line, typed_digest *digest, buffer *name);

#endif
