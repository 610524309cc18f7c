/* The bytes of a compiled file in memory, at a fixed address. Bytes that have passed their checksum
 * never change, whatever happens to the file.
 *
 *   a small file                     is read whole when it is opened
 *   a large file, for a few keys     is read chunk by chunk, on demand
 *   a large file, for full use       is mapped under a lease (file_lease.h), or else read whole */
#ifndef RIDDLE_LIST_FILE_IMAGE_H
#define RIDDLE_LIST_FILE_IMAGE_H

#include "base/file_lease.h"
#include "base/memory.h"
#include "list/file_format.h"

typedef struct {
    uint8_t *data;
    size_t size;
    list_header header; /* a copy, whose checksum and sizes are valid */
    riddle_hash_key checksum_key;

    riddle_region copy;   /* holds `data`, unless `reserved_size` is set */
    size_t reserved_size; /* of the mapping at `data` */
    bool is_loaded;       /* all of `data` is present, though maybe unchecked */
    int fd;               /* -1 once it is no longer needed */
    struct stat opened_status;
    file_lease lease;

    pthread_mutex_t chunk_lock;
    atomic_bool *is_chunk_checked;
    _Atomic riddle_status failure; /* why a check failed; RIDDLE_OK stands for corrupt contents */
} file_image;

/* These fail as riddle_list_open does, but accept any format version. */
riddle_status riddle_file_image_open(file_image **image, const char *path);
riddle_status riddle_file_image_copy(file_image **image, riddle_bytes file);

void riddle_file_image_free(file_image *image);

/* Loads and checks the chunks that hold these bytes of the body. Any thread may call it. */
bool riddle_file_image_check(file_image *image, size_t offset, size_t size);

/* Loads and checks the whole file. */
bool riddle_file_image_check_all(file_image *image);

/* The status for a failed check or for invalid contents. `image` may be nullptr. */
static inline riddle_status get_image_failure(const file_image *image) {
    return image && image->failure != RIDDLE_OK ? image->failure : RIDDLE_ERROR_DAMAGED;
}

#endif
