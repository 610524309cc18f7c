/* Zeroed, growable allocations. Large ones use transparent huge pages, which makes the first
 * access and random access several times as fast. */
#ifndef RIDDLE_BASE_MEMORY_H
#define RIDDLE_BASE_MEMORY_H

#include <stddef.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* In bytes, for sequential scans: the text of a mapped file comes from main memory. */
enum { PREFETCH_DISTANCE = 2048 };

typedef struct {
    void *data; /* aligned to a cache line */
    size_t size;
} riddle_region;

/* Allocates at least `size` zeroed bytes. */
bool riddle_region_new(riddle_region *region, size_t size);

/* Grows `region`, which may be zero-initialized, to at least `size` bytes in amortized linear
 * time. The contents are kept and may move; new bytes are zero. A failure changes nothing. */
bool riddle_region_reserve(riddle_region *region, size_t size);

void riddle_region_free(riddle_region *region);

#endif
