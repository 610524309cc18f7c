/* Parses the central directory of a zip file (APPNOTE.TXT, section 4.3), with its Zip64 fields. */
#ifndef RIDDLE_IO_ZIP_DIRECTORY_H
#define RIDDLE_IO_ZIP_DIRECTORY_H

#include "io/file_stream.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8, ZIP_LOCAL_HEADER_SIZE = 30 };

typedef struct {
    riddle_bytes name;
    uint64_t header_offset, compressed_size, size;
    int64_t modification_time;
    uint32_t crc;
    uint16_t method;
    bool is_encrypted;
    bool is_file; /* not a directory or a symbolic link */
} zip_entry;

typedef struct {
    riddle_array bytes;
    uint64_t offset;          /* in the file, and so the end of the members' data */
    size_t next_entry_offset; /* in `bytes` */
} zip_directory;

/* Reads the directory that the end of `file` points to. Returns false if there is none that is
 * consistent with the file, or after setting `error`. Free `directory->bytes` in any case. */
bool riddle_read_zip_directory(const byte_range *file, zip_directory *directory,
                               riddle_error *error);

/* Returns false at the end, and at an invalid entry, before which `next_entry_offset` then stays.
 */
bool riddle_parse_zip_entry(zip_directory *directory, zip_entry *entry);

#endif
