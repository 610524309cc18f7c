#include "pcap/pool.h"

#include "common/message.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

/* The first block is small, since most captures have few flows. */
enum { FIRST_BLOCK = 32 << 10 };

static void add_block(object_pool *pool) {
    riddle_region block;
    if (!riddle_region_new(&block, pool->blocks.size ? HUGE_PAGE : FIRST_BLOCK))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    BUFFER_PUSH(&pool->blocks, riddle_region) = block;
    pool->unused = block.data;
    pool->unused_size = block.size;
    pool->total_size += block.size;
}

void *allocate_from_pool(object_pool *pool, size_t size) {
    void *item = pool->free_list;
    if (item) {
        ASAN_UNPOISON_MEMORY_REGION(item, size);
        memcpy(&pool->free_list, item, sizeof pool->free_list);
        return item;
    }
    if (pool->unused_size < size)
        add_block(pool);
    pool->unused_size -= size;
    pool->unused += size;
    return pool->unused - size;
}

void return_to_pool(object_pool *pool, void *item, size_t size) {
    memcpy(item, &pool->free_list, sizeof pool->free_list);
    pool->free_list = item;
    ASAN_POISON_MEMORY_REGION(item, size);
}

void free_pool(object_pool *pool) {
    for (size_t i = 0; i < BUFFER_COUNT(&pool->blocks, riddle_region); i++) {
        riddle_region *block = BUFFER_ITEMS(&pool->blocks, riddle_region) + i;
        ASAN_UNPOISON_MEMORY_REGION(block->data, block->size);
        riddle_region_free(block);
    }
    buffer_free(&pool->blocks);
}
