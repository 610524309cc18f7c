/* Entries whose bytes are a mapped list file, so that loading it copies nothing.
 *
 *     | zeros | the file, read-only under a lease | capacity for entries that are added later |
 *           ^ entries->bytes.data
 */
#ifndef RIDDLE_MATCH_ENTRY_FILE_H
#define RIDDLE_MATCH_ENTRY_FILE_H

#include "match/entries.h"

/* Maps the regular file `fd`, which the caller may then close, and returns its contents. Adds no
 * entry. Returns nullptr if `entries` is not empty, the file is small, or no lease is granted. */
const uint8_t *riddle_entries_map_file(riddle_entries *entries, int fd,
                                       const struct stat *opened_status);

/* Replaces any mapping with an ordinary region that has the same bytes. Fails with
 * RIDDLE_ERROR_MEMORY or RIDDLE_ERROR_FILE_CHANGED. */
riddle_status riddle_entries_make_writable(riddle_entries *entries);

/* Releases the mapping, which must exist, and leaves `entries->bytes` empty. */
void riddle_entries_unmap_file(riddle_entries *entries);

#endif
