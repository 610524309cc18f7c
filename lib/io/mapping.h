/* Maps the text of a large seekable source. The bytes can change under the reader, so no loop over
 * them may rely on a byte that it saw before. */
#ifndef RIDDLE_IO_MAPPING_H
#define RIDDLE_IO_MAPPING_H

#include "riddle/source.h"

typedef struct {
    const uint8_t *text; /* nullptr if the source must be read instead */
    uint8_t *address;    /* nullptr for a source that is in memory already */
    size_t size, released_size;
} source_mapping;

source_mapping riddle_map_source(const riddle_source *source);

/* Keeps the pages before `text_offset` from counting as the memory of this process. */
void riddle_release_mapped_pages(source_mapping *mapping, uint64_t text_offset);

void riddle_unmap_source(const riddle_source *source, source_mapping *mapping);

/* Whether `ulimit -v` or `-d` is in force. Memory spent on speed could then fail the job. */
bool riddle_is_memory_limited(void);

#endif
