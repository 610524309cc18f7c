#include "io/mapping.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "io/source.h"

enum { MIN_MAPPED_SIZE = 4 * HUGE_PAGE };

bool riddle_is_memory_limited(void) {
    struct rlimit address_space, data;
    return getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur != RLIM_INFINITY ||
           getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY;
}

source_mapping riddle_map_source(const riddle_source *source) {
    const byte_range *range = &source->range;
    if (range->memory)
        return (source_mapping){.text = range->memory + range->start};
    if (!source->options.on_mapping || range->size < MIN_MAPPED_SIZE || riddle_is_memory_limited())
        return (source_mapping){};
    size_t size = range->start + range->size;
    uint8_t *address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, range->fd, 0);
    if (address == MAP_FAILED)
        return (source_mapping){};
    madvise(address, size, MADV_SEQUENTIAL);
    source->options.on_mapping(source->options.context, source, (riddle_bytes){address, size});
    return (source_mapping){.text = address + range->start, .address = address, .size = size};
}

void riddle_release_mapped_pages(source_mapping *mapping, uint64_t text_offset) {
    size_t end = text_offset / MIN_MAPPED_SIZE * MIN_MAPPED_SIZE;
    if (!mapping->address || end <= mapping->released_size)
        return;
    madvise(mapping->address + mapping->released_size, end - mapping->released_size, MADV_DONTNEED);
    mapping->released_size = end;
}

void riddle_unmap_source(const riddle_source *source, source_mapping *mapping) {
    if (mapping->address) {
        source->options.on_mapping(source->options.context, source, (riddle_bytes){});
        munmap(mapping->address, mapping->size);
    }
    *mapping = (source_mapping){};
}
