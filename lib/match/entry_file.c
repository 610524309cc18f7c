#include "match/entry_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"

enum {
    /* The file starts on a huge page, so that the kernel can map it with huge pages. */
    FILE_OFFSET = HUGE_PAGE,
    /* A lease fails some writers, such as truncate(1), and users edit text lists. A job that takes
     * longer than this does not notice the time of the copy. */
    LEASE_TIMEOUT_MS = 1000,
};

const uint8_t *riddle_entries_map_file(riddle_entries *entries, int fd,
                                       const struct stat *opened_status) {
    size_t file_size = (size_t)opened_status->st_size, mapped_size = round_up(file_size, HUGE_PAGE);
    size_t capacity = 2 * mapped_size;
    if (entries->used > ENTRIES_FRONT_PADDING || file_size < MIN_SIZE_FOR_LEASE ||
        capacity >= MAX_ENTRY_BYTES)
        return nullptr;
    uint8_t *reserved = mmap(nullptr, FILE_OFFSET + capacity, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return nullptr;
    uint8_t *contents = reserved + FILE_OFFSET;
    file_lease *lease = malloc(sizeof *lease);
    int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (!lease || own_fd < 0 ||
        !riddle_file_lease_map(lease, own_fd, opened_status, contents, LEASE_TIMEOUT_MS)) {
        if (own_fd >= 0)
            close(own_fd);
        free(lease);
        munmap(reserved, FILE_OFFSET + capacity);
        return nullptr;
    }
    madvise(contents + mapped_size, capacity - mapped_size, MADV_HUGEPAGE);
    riddle_region_free(&entries->bytes);
    entries->bytes =
        (riddle_region){contents - ENTRIES_FRONT_PADDING, ENTRIES_FRONT_PADDING + capacity};
    entries->used = ENTRIES_FRONT_PADDING + round_up(file_size, (size_t)getpagesize());
    entries->lease = lease;
    return contents;
}

void riddle_entries_unmap_file(riddle_entries *entries) {
    file_lease *lease = entries->lease;
    riddle_file_lease_release(lease);
    munmap(lease->mapping - FILE_OFFSET, FILE_OFFSET + entries->bytes.size - ENTRIES_FRONT_PADDING);
    close(lease->fd);
    free(lease);
    entries->lease = nullptr;
    entries->bytes = (riddle_region){};
}

riddle_status riddle_entries_make_writable(riddle_entries *entries) {
    if (!entries->lease)
        return RIDDLE_OK;
    riddle_region copy;
    if (!riddle_region_new(&copy, entries->used))
        return RIDDLE_ERROR_MEMORY;
    /* Each segment is discarded once it is copied, so that the peak stays at one copy. */
    uint8_t *contents = entries->lease->mapping;
    size_t size = entries->used - ENTRIES_FRONT_PADDING;
    for (size_t offset = 0; offset < size; offset += HUGE_PAGE) {
        memcpy((uint8_t *)copy.data + ENTRIES_FRONT_PADDING + offset, contents + offset,
               min_size(size - offset, HUGE_PAGE));
        madvise(contents + offset, HUGE_PAGE, MADV_DONTNEED);
    }
    riddle_file_lease_release(entries->lease);
    bool is_lost = has_lost_file(entries);
    riddle_entries_unmap_file(entries);
    entries->bytes = copy;
    return is_lost ? RIDDLE_ERROR_FILE_CHANGED : RIDDLE_OK;
}
