/* An allocator of equal-sized objects in huge pages: faster than malloc to allocate, to access at
 * random and to free. A pool never shrinks. */
#ifndef RIDDLE_PCAP_POOL_H
#define RIDDLE_PCAP_POOL_H

#include "common/buffer.h"

/* A zero-initialized pool is empty. */
typedef struct {
    buffer blocks; /* of riddle_region */
    uint8_t *unused;
    size_t unused_size, total_size;
    void *free_list; /* each freed object starts with a pointer to the next */
} object_pool;

/* `size` must be the same in every call, and at least that of a pointer. */
void *allocate_from_pool(object_pool *pool, size_t size);
void return_to_pool(object_pool *pool, void *item, size_t size);

void free_pool(object_pool *pool);

#endif
