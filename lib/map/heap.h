/* A map's allocator: large blocks come from the riddle_allocator, small objects from slabs. */
#ifndef RIDDLE_MAP_HEAP_H
#define RIDDLE_MAP_HEAP_H

#include "base/bits.h"
#include "riddle/map.h"

enum { HEAP_GRANULARITY = 8, HEAP_MAX_SMALL = 1024, HEAP_BLOCK_ALIGNMENT = 128 };

typedef struct heap_link {
    struct heap_link *next;
} heap_link;

typedef struct heap_slab {
    struct heap_slab *next;
    size_t size;
} heap_slab;

typedef struct {
    uint8_t *unused;
    size_t unused_size;
    heap_slab *slabs;
    size_t bytes;               /* currently allocated from `allocator` */
    size_t large_count;         /* of the objects that are too large for a slab */
    riddle_allocator allocator; /* all nullptr for the system's */
    heap_link *free_lists[HEAP_MAX_SMALL / HEAP_GRANULARITY + 1];
} map_heap;

/* Returns an uninitialized block, aligned to HEAP_BLOCK_ALIGNMENT, or nullptr. */
void *riddle_heap_allocate(map_heap *heap, size_t size);
void riddle_heap_release(map_heap *heap, void *block, size_t size);

/* Returns to the kernel the huge pages of `block` that end in (from, to]. The caller no longer
 * reads any byte before `to`. */
void riddle_heap_discard(const map_heap *heap, void *block, size_t from, size_t to);

bool riddle_heap_add_slab(map_heap *heap);

/* Frees every small object at once. */
void riddle_heap_release_slabs(map_heap *heap);

/* Returns an object aligned to HEAP_GRANULARITY, or nullptr. */
static inline void *heap_allocate_object(map_heap *heap, size_t size) {
    size = round_up(size, HEAP_GRANULARITY);
    if (size > HEAP_MAX_SMALL) {
        void *large = riddle_heap_allocate(heap, size);
        heap->large_count += large != nullptr;
        return large;
    }
    heap_link *reused = heap->free_lists[size / HEAP_GRANULARITY];
    if (reused) {
        heap->free_lists[size / HEAP_GRANULARITY] = reused->next;
        return reused;
    }
    if (heap->unused_size < size && !riddle_heap_add_slab(heap))
        return nullptr;
    heap->unused_size -= size;
    heap->unused += size;
    return heap->unused - size;
}

static inline void heap_free_object(map_heap *heap, void *block, size_t size) {
    size = round_up(size, HEAP_GRANULARITY);
    if (size > HEAP_MAX_SMALL) {
        riddle_heap_release(heap, block, size);
        heap->large_count--;
        return;
    }
    memcpy(block, &heap->free_lists[size / HEAP_GRANULARITY], sizeof(heap_link));
    heap->free_lists[size / HEAP_GRANULARITY] = block;
}

#endif
