#include "serve/served_file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "lists/describe.h"
#include "riddle/crypto.h"
#include "text/hex.h"
#include "text/span.h"

enum { ETAG_DIGEST_SIZE = 16 };

file_type get_file_type(const char *name) {
    span stem = span_from_string(name);
    bool is_signature = consume_suffix(&stem, ".sig"), is_sealed = consume_suffix(&stem, ".sealed");
    if (*name == '.' || !consume_suffix(&stem, ".riddle"))
        return FILE_IGNORED;
    return is_signature ? FILE_SIGNATURE : is_sealed ? FILE_SEALED_LIST : FILE_LIST;
}

bool is_same_version(const struct stat *first, const struct stat *second) {
    return first->st_ino == second->st_ino && first->st_size == second->st_size &&
           first->st_ctim.tv_sec == second->st_ctim.tv_sec &&
           first->st_ctim.tv_nsec == second->st_ctim.tv_nsec;
}

served_file *retain_file(served_file *file) {
    file->reference_count++;
    return file;
}

void release_file(served_file *file) {
    if (!file || atomic_fetch_sub(&file->reference_count, 1) > 1)
        return;
    close_list_set(&file->set);
    buffer_free(&file->copy);
    buffer_free(&file->description);
    free(file);
}

bool has_list_expired(const served_file *file) {
    return file->expiry_time && file->expiry_time <= time(nullptr);
}

/* This function and the next two return an error message, or nullptr. */
static const char *copy_contents(served_file *file, int directory_fd, const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        return "not a regular file (symbolic links are not followed)";
    size_t size = (size_t)status->st_size;
    if (get_file_type(file->name) == FILE_SIGNATURE &&
        (size < RIDDLE_MIN_KEY_BITS / 8 || size > RIDDLE_MAX_KEY_BITS / 8))
        return "not a signature (wrong size)";
    if (!riddle_region_new(&file->copy.region, size))
        return riddle_status_text(RIDDLE_ERROR_MEMORY);
    file->copy.size = size;
    file->contents = array_to_bytes(&file->copy);
    int fd = openat(directory_fd, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t read_size = fd < 0 ? -1 : riddle_read_all(fd, buffer_data(&file->copy), size);
    struct stat final_status;
    const char *error = read_size < 0 || fstat(fd, &final_status) != 0 ? strerror(errno)
                        : (size_t)read_size < size || !is_same_version(&final_status, status)
                            ? "the file changed while it was being read"
                            : nullptr;
    if (fd >= 0)
        close(fd);
    return error;
}

static const char *load_list(served_file *file) {
    riddle_status status = riddle_list_load(&file->list, file->contents);
    buffer_free(&file->copy);
    if (status == RIDDLE_OK)
        status =
            riddle_list_prepare(file->list, &(riddle_list_use){.many_keys = true, .scans = true});
    if (status != RIDDLE_OK) {
        riddle_list_free(file->list);
        return status == RIDDLE_ERROR_FORMAT ? "not a compiled list" : riddle_status_text(status);
    }
    file->contents = riddle_list_get_file(file->list);
    file->expiry_time = riddle_list_describe(file->list).edition.expires;
    init_set_from_list(&file->set, file->list);
    json_begin_object(&file->description);
    describe_list_in_json(&file->description, file->list);
    return nullptr;
}

static const char *validate_contents(served_file *file) {
    if (get_file_type(file->name) == FILE_SEALED_LIST &&
        !riddle_may_be_whole_sealed(file->contents))
        return "not a sealed file, or truncated";
    return get_file_type(file->name) == FILE_LIST ? load_list(file) : nullptr;
}

static void compute_etag(served_file *file) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(file->contents.data, file->contents.size, digest);
    write_hex(file->etag + 1, digest, ETAG_DIGEST_SIZE);
    file->etag[0] = file->etag[1 + 2 * ETAG_DIGEST_SIZE] = '"';
}

served_file *load_file(int directory_fd, const char *name, const struct stat *status,
                       const char **error) {
    served_file *file = retain_file(check_allocation(calloc(1, sizeof *file)));
    snprintf(file->name, sizeof file->name, "%s", name);
    if ((*error = copy_contents(file, directory_fd, status)) ||
        (*error = validate_contents(file))) {
        release_file(file);
        return nullptr;
    }
    compute_etag(file);
    return file;
}
