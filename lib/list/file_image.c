#include "list/file_image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "hash/keyed.h"

/* A look-up of one key reads about this much anyway. */
enum { MAX_SIZE_READ_AT_OPEN = 128 << 10 };

bool riddle_list_is_compiled(riddle_bytes start) {
    const size_t magic_size = strlen(LIST_MAGIC);
    if (start.size < magic_size)
        return start.size && memcmp(start.data, LIST_MAGIC, start.size) == 0;
    /* One corrupt byte is tolerated, or else such a file would be read as a text list. */
    unsigned difference_count = 0;
    for (size_t i = 0; i < magic_size; i++)
        difference_count += ((const char *)start.data)[i] != LIST_MAGIC[i];
    return difference_count == 0 ||
           (difference_count == 1 && memchr(start.data, '\0', min_size(start.size, 16)));
}

static riddle_status read_from_file(const file_image *image, size_t offset, size_t size) {
    ssize_t read_size = riddle_read_all_at(image->fd, image->data + offset, size, offset);
    if (read_size < 0)
        return RIDDLE_ERROR_SYSTEM;
    return (size_t)read_size == size && riddle_file_is_unchanged(image->fd, &image->opened_status)
               ? RIDDLE_OK
               : RIDDLE_ERROR_FILE_CHANGED;
}

static riddle_status load_private_copy(file_image *image) {
    riddle_status status = read_from_file(image, 0, image->size);
    if (status == RIDDLE_OK) {
        close(image->fd);
        image->fd = -1;
        image->is_loaded = true;
    }
    return status;
}

static riddle_status allocate_copy(file_image *image) {
    if (!riddle_region_new(&image->copy, image->size))
        return RIDDLE_ERROR_MEMORY;
    image->data = image->copy.data;
    return RIDDLE_OK;
}

/* Only the pages that are read take memory. Whole huge pages make the kernel align the mapping. */
static riddle_status reserve_addresses(file_image *image) {
    size_t size = round_up(image->size, HUGE_PAGE);
    void *data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return RIDDLE_ERROR_MEMORY;
    madvise(data, size, MADV_NOHUGEPAGE);
    image->data = data;
    image->reserved_size = size;
    return RIDDLE_OK;
}

static riddle_status open_file(file_image *image, const char *path) {
    image->fd = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (image->fd < 0 || fstat(image->fd, &image->opened_status) != 0)
        return RIDDLE_ERROR_SYSTEM;
    if (!S_ISREG(image->opened_status.st_mode))
        return RIDDLE_ERROR_FORMAT;
    image->size = (size_t)image->opened_status.st_size;
    bool is_small = image->size <= MAX_SIZE_READ_AT_OPEN;
    riddle_status status = is_small ? allocate_copy(image) : reserve_addresses(image);
    if (status != RIDDLE_OK)
        return status;
    return is_small ? load_private_copy(image) : read_from_file(image, 0, sizeof(list_header));
}

static size_t get_chunk_count(const file_image *image) {
    return div_round_up(image->header.body_size, CHUNK_SIZE);
}

static riddle_status read_header(file_image *image) {
    list_header *header = &image->header;
    if (!riddle_list_is_compiled((riddle_bytes){image->data, image->size}))
        return RIDDLE_ERROR_FORMAT;
    if (image->size < sizeof *header)
        return RIDDLE_ERROR_DAMAGED;
    memcpy(header, image->data, sizeof *header);
    riddle_hash_key_from_seed(&image->checksum_key, CHECKSUM_SEED);
    if (header->checksum != compute_header_checksum(&image->checksum_key, header))
        return RIDDLE_ERROR_DAMAGED;
    if (header->version == 0 || header->version > LIST_FORMAT_VERSION)
        return RIDDLE_ERROR_VERSION;
    if (header->body_size > image->size || header->body_size % CACHE_LINE ||
        header->body_size < DIRECTORY_OFFSET || compute_file_size(header->body_size) != image->size)
        return RIDDLE_ERROR_DAMAGED;
    image->is_chunk_checked = calloc(get_chunk_count(image), sizeof(atomic_bool));
    return image->is_chunk_checked ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

static bool allocate_image(file_image **image) {
    if ((*image = malloc(sizeof **image)))
        **image = (file_image){.fd = -1, .chunk_lock = PTHREAD_MUTEX_INITIALIZER};
    return *image;
}

static riddle_status finish_opening(file_image **image, riddle_status status) {
    if (status == RIDDLE_OK)
        status = read_header(*image);
    if (status != RIDDLE_OK) {
        int saved_errno = errno;
        riddle_file_image_free(*image);
        *image = nullptr;
        errno = saved_errno;
    }
    return status;
}

riddle_status riddle_file_image_open(file_image **image, const char *path) {
    return allocate_image(image) ? finish_opening(image, open_file(*image, path))
                                 : RIDDLE_ERROR_MEMORY;
}

riddle_status riddle_file_image_copy(file_image **image, riddle_bytes file) {
    if (!allocate_image(image))
        return RIDDLE_ERROR_MEMORY;
    (*image)->size = file.size;
    (*image)->is_loaded = true;
    riddle_status status = allocate_copy(*image);
    if (status == RIDDLE_OK && file.size)
        memcpy((*image)->data, file.data, file.size);
    return finish_opening(image, status);
}

void riddle_file_image_free(file_image *image) {
    if (!image)
        return;
    riddle_file_lease_release(&image->lease);
    if (image->fd >= 0)
        close(image->fd);
    if (image->reserved_size)
        munmap(image->data, image->reserved_size);
    riddle_region_free(&image->copy);
    pthread_mutex_destroy(&image->chunk_lock);
    free(image->is_chunk_checked);
    free(image);
}

static bool has_valid_checksum(const file_image *image, size_t chunk_index) {
    const uint8_t *data = image->data;
    size_t offset = chunk_index * CHUNK_SIZE, body_size = image->header.body_size;
    riddle_bytes chunk = {data + offset, min_size(CHUNK_SIZE, body_size - offset)};
    return compute_chunk_checksum(&image->checksum_key, image->header.checksum, chunk_index,
                                  chunk) ==
           load_u64(data + body_size + sizeof(uint64_t) * chunk_index);
}

static riddle_status load_and_check_chunk(const file_image *image, size_t chunk_index) {
    size_t offset = chunk_index * CHUNK_SIZE, body_size = image->header.body_size;
    size_t checksum_offset = body_size + sizeof(uint64_t) * chunk_index;
    if (!image->is_loaded) {
        riddle_status status =
            read_from_file(image, offset, min_size(CHUNK_SIZE, body_size - offset));
        if (status == RIDDLE_OK)
            status = read_from_file(image, checksum_offset, sizeof(uint64_t));
        if (status != RIDDLE_OK)
            return status;
    }
    return has_valid_checksum(image, chunk_index) ? RIDDLE_OK : RIDDLE_ERROR_DAMAGED;
}

bool riddle_file_image_check(file_image *image, size_t offset, size_t size) {
    for (size_t index = offset / CHUNK_SIZE; size && index * CHUNK_SIZE < offset + size; index++) {
        if (image->is_chunk_checked[index])
            continue;
        pthread_mutex_lock(&image->chunk_lock);
        riddle_status status =
            image->is_chunk_checked[index] ? RIDDLE_OK : load_and_check_chunk(image, index);
        image->is_chunk_checked[index] = status == RIDDLE_OK;
        pthread_mutex_unlock(&image->chunk_lock);
        if (status != RIDDLE_OK) {
            image->failure = status;
            return false;
        }
    }
    return true;
}

bool riddle_file_image_check_all(file_image *image) {
    if (!image->is_loaded) {
        /* The chunks that were read on demand are about to be replaced. */
        for (size_t index = 0; index < get_chunk_count(image); index++)
            image->is_chunk_checked[index] = false;
        image->is_loaded =
            image->size >= MIN_SIZE_FOR_LEASE &&
            riddle_file_lease_map(&image->lease, image->fd, &image->opened_status, image->data, 0);
        madvise(image->data, image->reserved_size, MADV_HUGEPAGE);
        if (!image->is_loaded && (image->failure = load_private_copy(image)) != RIDDLE_OK)
            return false;
    }
    return riddle_file_image_check(image, 0, image->header.body_size);
}
