/* The output of tools that print digests: sha256sum, hashdeep, openssl and Get-FileHash. */
#ifndef RIDDLE_FEED_CHECKSUMS_H
#define RIDDLE_FEED_CHECKSUMS_H

#include "feed/indicator.h"

/* Parses a line that has one digest, and sets `*label` to its file name or count. */
bool riddle_parse_checksum_line(span line, parsed_indicator *digest, span *label);

/* Whether the line is the header of Get-FileHash's table. */
bool riddle_is_checksum_header(span line);

/* Whether the line is a row of that table whose digest was cut to the console's width. */
bool riddle_is_truncated_checksum(span line);

/* Consumes the size that starts hashdeep's SIZE,HEX,HEX,PATH. */
bool riddle_consume_hashdeep_size(span *line);

#endif
