#include "map/heap.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { FIRST_SLAB = 2 * HEAP_MAX_SMALL, LARGEST_SLAB = 8 * HUGE_PAGE };

void *riddle_heap_allocate(map_heap *heap, size_t size) {
    size = round_up(size, HEAP_BLOCK_ALIGNMENT);
    riddle_region region = {};
    if (heap->allocator.allocate)
        region.data = heap->allocator.allocate(heap->allocator.context, size, HEAP_BLOCK_ALIGNMENT);
    else if (size < HUGE_PAGE)
        region.data = aligned_alloc(HEAP_BLOCK_ALIGNMENT, size);
    else
        riddle_region_new(&region, size);
    heap->bytes += region.data ? size : 0;
    return region.data;
}

void riddle_heap_release(map_heap *heap, void *block, size_t size) {
    size = round_up(size, HEAP_BLOCK_ALIGNMENT);
    heap->bytes -= size;
    if (heap->allocator.allocate)
        heap->allocator.release(heap->allocator.context, block, size);
    else if (size < HUGE_PAGE)
        free(block);
    else
        riddle_region_free(&(riddle_region){block, round_up(size, HUGE_PAGE)});
}

void riddle_heap_discard(const map_heap *heap, void *block, size_t from, size_t to) {
    size_t first = from / HUGE_PAGE, end = to / HUGE_PAGE;
    if (first < end && !heap->allocator.allocate)
        madvise((uint8_t *)block + first * HUGE_PAGE, (end - first) * HUGE_PAGE, MADV_DONTNEED);
}

bool riddle_heap_add_slab(map_heap *heap) {
    size_t size = heap->slabs ? min_size(2 * heap->slabs->size, LARGEST_SLAB) : FIRST_SLAB;
    heap_slab *slab = riddle_heap_allocate(heap, size);
    if (!slab)
        return false;
    *slab = (heap_slab){heap->slabs, size};
    heap->slabs = slab;
    heap->unused = (uint8_t *)(slab + 1);
    heap->unused_size = size - sizeof *slab;
    return true;
}

void riddle_heap_release_slabs(map_heap *heap) {
    for (heap_slab *slab = heap->slabs, *next; slab; slab = next) {
        next = slab->next;
        riddle_heap_release(heap, slab, slab->size);
    }
    *heap = (map_heap){.bytes = heap->bytes, .allocator = heap->allocator};
}
