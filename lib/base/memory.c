#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/bits.h"

enum {
    /* Clearing one huge page costs about as much as faulting in this many bytes of small ones. */
    MIN_MAPPING_SIZE = 256 << 10,
};

static bool is_mapped(size_t size) {
    return size >= MIN_MAPPING_SIZE;
}

/* Aligns by hand, because calloc leaves fresh pages untouched and aligned_alloc with memset
 * would not. The byte before the result holds its offset in the block. */
static uint8_t *allocate_zeroed(size_t size) {
    uint8_t *block = calloc(1, size + CACHE_LINE);
    if (!block)
        return nullptr;
    uint8_t *start = block + CACHE_LINE - (uintptr_t)block % CACHE_LINE;
    start[-1] = (uint8_t)(start - block);
    return start;
}

static void free_zeroed(uint8_t *start) {
    if (start)
        free(start - start[-1]);
}

bool riddle_region_new(riddle_region *region, size_t size) {
    *region = (riddle_region){};
    if (size > SIZE_MAX / 2)
        return false;
    void *data;
    size = round_up(max_size(size, 1), CACHE_LINE);
    if (is_mapped(size)) {
        size = round_up(size, HUGE_PAGE);
        data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data == MAP_FAILED)
            return false;
        madvise(data, size, MADV_HUGEPAGE);
    } else {
        data = allocate_zeroed(size);
        if (!data)
            return false;
    }
    *region = (riddle_region){data, size};
    return true;
}

bool riddle_region_reserve(riddle_region *region, size_t size) {
    if (size <= region->size)
        return true;
    size = max_size(size, region->size + region->size / 2);
#ifndef __SANITIZE_THREAD__ /* which does not follow mremap */
    if (is_mapped(region->size) && size <= SIZE_MAX / 2) {
        /* mremap moves pages without copying, so the peak stays at one copy. */
        size = round_up(size, HUGE_PAGE);
        void *data = mremap(region->data, region->size, size, MREMAP_MAYMOVE);
        if (data == MAP_FAILED)
            return false;
        *region = (riddle_region){data, size};
        return true;
    }
#endif
    riddle_region grown;
    if (!riddle_region_new(&grown, size))
        return false;
    if (region->data)
        memcpy(grown.data, region->data, region->size);
    riddle_region_free(region);
    *region = grown;
    return true;
}

void riddle_region_free(riddle_region *region) {
    if (is_mapped(region->size))
        munmap(region->data, region->size);
    else
        free_zeroed(region->data);
    *region = (riddle_region){};
}
