#include "guard.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"

guarded copy_with_guard_page(riddle_bytes bytes, bool at_end) {
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), capacity = round_up(bytes.size, page_size);
    size_t mapping_size = capacity + 2 * page_size;
    uint8_t *mapping = mmap(nullptr, mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED ||
        (capacity && mprotect(mapping + page_size, capacity, PROT_READ | PROT_WRITE) != 0))
        abort();
    uint8_t *copy = mapping + page_size + (at_end ? capacity - bytes.size : 0);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (guarded){{copy, bytes.size}, mapping, mapping_size};
}

void free_guarded_copy(guarded copy) {
    munmap(copy.mapping, copy.mapping_size);
}
