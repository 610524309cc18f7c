/* The implementations of archive_reader. members.c does the nesting and the naming. */
#ifndef RIDDLE_IO_ARCHIVE_READER_H
#define RIDDLE_IO_ARCHIVE_READER_H

#include "io/source.h"

/* These return nullptr after setting `archive->error`. */
archive_reader *riddle_open_libarchive_reader(riddle_source *archive);
/* Also returns nullptr, without an error, for a zip file that needs libarchive. */
archive_reader *riddle_open_zip_reader(riddle_source *archive);

static inline void set_encrypted_error(riddle_error *error, const char *format_name) {
    riddle_set_source_error(error, RIDDLE_SOURCE_UNSUPPORTED,
                            "encrypted %s data cannot be read; unpack it with its password",
                            format_name);
}

#endif
