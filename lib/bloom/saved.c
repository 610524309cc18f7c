/* Reads and writes the saved format, which docs/formats.md specifies. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "bloom/bloom.h"
#include "hash/keyed.h"

enum { SAVED_VERSION = 1 };

[[gnu::nonstring]] static const char magic[8] = "\x89RBLOOM\n";

typedef struct {
    char magic[8];
    uint64_t version;
    bloom_parameters parameters;
} saved_header;

static_assert(sizeof(saved_header) == 40 && sizeof(stage_geometry) == 32, "no padding is saved");

/* A file, or memory if `fd` is negative. Each part is followed by its checksum. */
typedef struct {
    int fd;
    uint8_t *bytes;
    size_t remaining_size; /* when reading from memory */
    riddle_hash_key checksum_key;
} byte_stream;

static byte_stream open_stream(int fd, const void *bytes, size_t size) {
    byte_stream opened = {.fd = fd, .bytes = (uint8_t *)bytes, .remaining_size = size};
    riddle_hash_key_from_seed(&opened.checksum_key, CHECKSUM_SEED);
    return opened;
}

static bool write_bytes(byte_stream *output, const void *bytes, size_t size) {
    if (output->fd >= 0)
        return riddle_write_all(output->fd, bytes, size);
    output->bytes = mempcpy(output->bytes, bytes, size);
    return true;
}

static bool write_checksummed(byte_stream *output, const void *bytes, size_t size) {
    uint64_t checksum = riddle_hash_bytes(&output->checksum_key, (riddle_bytes){bytes, size});
    return write_bytes(output, bytes, size) && write_bytes(output, &checksum, sizeof checksum);
}

static size_t get_stage_size(stage_geometry geometry) {
    return geometry.block_count * sizeof(bloom_block);
}

static bool write_filter(byte_stream *output, const riddle_bloom *bloom) {
    saved_header header = {.version = SAVED_VERSION, .parameters = bloom->parameters};
    memcpy(header.magic, magic, sizeof magic);
    bool written = write_checksummed(output, &header, sizeof header);
    for (const bloom_stage *stage = bloom->stages;
         written && stage < bloom->stages + bloom->parameters.stage_count; stage++)
        written = write_checksummed(output, &stage->geometry, sizeof stage->geometry) &&
                  write_checksummed(output, stage->blocks, get_stage_size(stage->geometry));
    return written;
}

size_t riddle_bloom_saved_size(const riddle_bloom *bloom) {
    size_t size = sizeof(saved_header) + sizeof(uint64_t);
    for (size_t i = 0; i < bloom->parameters.stage_count; i++)
        size += sizeof(stage_geometry) + get_stage_size(bloom->stages[i].geometry) +
                2 * sizeof(uint64_t);
    return size;
}

void riddle_bloom_save(const riddle_bloom *bloom, void *saved) {
    byte_stream output = open_stream(-1, saved, 0);
    write_filter(&output, bloom);
}

riddle_status riddle_bloom_save_file(const riddle_bloom *bloom, const char *path) {
    riddle_atomic_file file;
    if (!riddle_atomic_file_open(&file, path, FILE_SHARED))
        return RIDDLE_ERROR_SYSTEM;
    byte_stream output = open_stream(file.fd, nullptr, 0);
    if (write_filter(&output, bloom))
        return riddle_atomic_file_commit(&file, true) ? RIDDLE_OK : RIDDLE_ERROR_SYSTEM;
    riddle_atomic_file_abort(&file);
    return RIDDLE_ERROR_SYSTEM;
}

static riddle_status read_bytes(byte_stream *input, void *bytes, size_t size) {
    if (input->fd >= 0) {
        ssize_t read_size = riddle_read_all(input->fd, bytes, size);
        return read_size < 0              ? RIDDLE_ERROR_SYSTEM
               : (size_t)read_size < size ? RIDDLE_ERROR_DAMAGED
                                          : RIDDLE_OK;
    }
    size_t read_size = min_size(size, input->remaining_size);
    if (read_size) {
        memcpy(bytes, input->bytes, read_size);
        input->bytes += read_size;
        input->remaining_size -= read_size;
    }
    return read_size < size ? RIDDLE_ERROR_DAMAGED : RIDDLE_OK;
}

static riddle_status read_checksummed(byte_stream *input, void *bytes, size_t size) {
    uint64_t checksum = 0;
    riddle_status status = read_bytes(input, bytes, size);
    if (status == RIDDLE_OK)
        status = read_bytes(input, &checksum, sizeof checksum);
    if (status == RIDDLE_OK &&
        checksum != riddle_hash_bytes(&input->checksum_key, (riddle_bytes){bytes, size}))
        return RIDDLE_ERROR_DAMAGED;
    return status;
}

static riddle_status read_header(byte_stream *input, saved_header *header) {
    riddle_status status = read_checksummed(input, header, sizeof *header);
    if (status != RIDDLE_ERROR_SYSTEM && memcmp(header->magic, magic, sizeof magic) != 0)
        return RIDDLE_ERROR_FORMAT;
    if (status == RIDDLE_OK && header->version != SAVED_VERSION)
        return RIDDLE_ERROR_VERSION;
    return status != RIDDLE_OK || riddle_bloom_parameters_are_valid(header->parameters)
               ? status
               : RIDDLE_ERROR_DAMAGED;
}

static riddle_status read_stage(byte_stream *input, riddle_bloom *bloom) {
    stage_geometry geometry;
    riddle_status status = read_checksummed(input, &geometry, sizeof geometry);
    if (status != RIDDLE_OK)
        return status;
    if (!riddle_bloom_geometry_is_valid(geometry) ||
        get_stage_size(geometry) > input->remaining_size)
        return RIDDLE_ERROR_DAMAGED;
    if (!riddle_bloom_add_stage(bloom, geometry, nullptr))
        return RIDDLE_ERROR_MEMORY;
    return read_checksummed(input, bloom->stages[bloom->parameters.stage_count - 1].blocks,
                            get_stage_size(geometry));
}

static riddle_status read_filter(byte_stream *input, riddle_bloom **bloom) {
    saved_header header = {};
    riddle_status status = read_header(input, &header);
    *bloom = status == RIDDLE_OK ? riddle_bloom_new_empty(header.parameters) : nullptr;
    if (!*bloom)
        return status == RIDDLE_OK ? RIDDLE_ERROR_MEMORY : status;
    for (size_t i = 0; i < header.parameters.stage_count && status == RIDDLE_OK; i++)
        status = read_stage(input, *bloom);
    if (status == RIDDLE_OK && read_bytes(input, &(uint8_t){}, 1) == RIDDLE_OK)
        status = RIDDLE_ERROR_DAMAGED;
    if (status != RIDDLE_OK) {
        riddle_bloom_free(*bloom);
        *bloom = nullptr;
    }
    return status;
}

riddle_status riddle_bloom_load(riddle_bloom **bloom, riddle_bytes saved) {
    byte_stream input = open_stream(-1, saved.data, saved.size);
    return read_filter(&input, bloom);
}

riddle_status riddle_bloom_load_file(riddle_bloom **bloom, const char *path) {
    *bloom = nullptr;
    byte_stream input = open_stream(open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC), nullptr, SIZE_MAX);
    if (input.fd < 0)
        return RIDDLE_ERROR_SYSTEM;
    riddle_status status = read_filter(&input, bloom);
    int saved_errno = errno;
    close(input.fd);
    errno = saved_errno;
    return status;
}
