/* Recognizes compression formats, archives and byte order marks by their first bytes. */
#ifndef RIDDLE_IO_FORMAT_H
#define RIDDLE_IO_FORMAT_H

#include "io/codec.h"

typedef enum {
    FORMAT_COMPRESSED,
    FORMAT_TEXT, /* the magic number is a byte order mark */
    FORMAT_ARCHIVE,
    FORMAT_UNSUPPORTED,
} format_class;

typedef enum {
    ARCHIVE_TYPE_ZIP,
    ARCHIVE_TYPE_7Z,
    ARCHIVE_TYPE_RAR,
    ARCHIVE_TYPE_TAR,
    ARCHIVE_TYPE_CPIO,
    ARCHIVE_TYPE_AR,
} archive_type;

typedef enum { SIGNATURE_ABSENT, SIGNATURE_UNDECIDED, SIGNATURE_PRESENT } signature_result;

enum { MAX_MAGIC_LENGTH = 10 };

typedef struct {
    const char *name;
    format_class class;
    archive_type archive;       /* for FORMAT_ARCHIVE */
    const codec_methods *codec; /* nullptr for UTF-8, which needs none */
    const char *remedy;         /* for FORMAT_UNSUPPORTED */
    const char *magic;
    size_t magic_size;
    uint8_t ignored_bits[MAX_MAGIC_LENGTH]; /* of each byte of `magic` */
    /* Optional: a further test, where ordinary text could start with `magic`. */
    signature_result (*check_header)(const uint8_t *header, size_t size);
} data_format;

/* Returns the format of data that starts with `prefix`, or nullptr. Sets `*is_undecided` if more
 * bytes could change the result. */
const data_format *riddle_detect_format(riddle_bytes prefix, bool *is_undecided);

/* Returns "tar" or "cpio" if `data`, a whole input in which riddle_detect_format found no format,
 * is part of the first header of such an archive. Otherwise returns nullptr. */
const char *riddle_detect_truncated_archive(riddle_bytes data);

#endif
