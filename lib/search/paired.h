/* Makes one source of two files of paired reads. Its text is the pairs: see PAIR_MARKER. */
#ifndef RIDDLE_SEARCH_PAIRED_H
#define RIDDLE_SEARCH_PAIRED_H

#include "riddle/record.h"
#include "riddle/source.h"

/* The result owns both of `mates`, even if this fails. Reading it fails at a malformed read, at
 * mates whose IDs differ, and if one file ends before the other. */
riddle_status riddle_open_paired_source(riddle_source **result, riddle_source *mates[2],
                                        riddle_record_format format, riddle_error *error);

#endif
