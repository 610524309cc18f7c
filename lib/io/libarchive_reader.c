/* Reads tar, cpio, ar, 7z, RAR and zip archives through libarchive. It is given decompressed bytes
 * and only the detected format: its own gzip filter lets corrupt data pass. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/archive_reader.h"
#include "io/archive_trailer.h"
#include "io/dynamic_library.h"

// clang-format off
#define ARCHIVE_FUNCTIONS(X)                                                                       \
    X(archive_read_new) X(archive_read_free) X(archive_read_open1) X(archive_read_set_options)     \
    X(archive_read_set_callback_data) X(archive_read_set_read_callback)                            \
    X(archive_read_set_seek_callback) X(archive_read_support_format_tar)                           \
    X(archive_read_support_format_cpio) X(archive_read_support_format_7zip)                        \
    X(archive_read_support_format_rar) X(archive_read_support_format_rar5)                         \
    X(archive_read_support_format_zip_seekable) X(archive_read_support_format_zip_streamable)      \
    X(archive_read_next_header) X(archive_read_header_position) X(archive_read_data_block)         \
    X(archive_filter_bytes) X(archive_errno) X(archive_error_string) X(archive_entry_pathname)     \
    X(archive_entry_filetype) X(archive_entry_hardlink) X(archive_entry_size)                      \
    X(archive_entry_size_is_set) X(archive_entry_mtime) X(archive_entry_is_encrypted)              \
    X(archive_read_support_format_ar)
// clang-format on

enum { INPUT_BLOCK_SIZE = 128 << 10, MAX_BUFFERED_7Z_SIZE = 256 << 20 };

typedef struct {
    archive_reader base;
    struct {
        ARCHIVE_FUNCTIONS(DECLARE_FUNCTION)
    } library;
    riddle_source *source;
    struct archive *handle;
    struct archive_entry *entry;
    locale_t utf8_locale; /* libarchive converts names to the encoding of the thread's locale */
    bool is_seekable;     /* the input is `source->range`, and otherwise `source->stream` */
    uint64_t input_offset;
    riddle_array input_block;
    size_t header_count;
    bool has_failed; /* fatally, so that `handle` must not be read further */
    char cause[256];
} libarchive_reader;

static la_ssize_t read_input_stream(struct archive *, void *context, const void **block) {
    libarchive_reader *reader = context;
    byte_stream *stream = reader->source->stream;
    if (peek_stream(stream).size == 0) {
        /* The last bytes stay in the buffer, for riddle_check_archive_trailer. */
        size_t kept_size = min_size(stream->consumed_size, RAR_END_HEADER_SIZE);
        stream->consumed_size -= kept_size;
        bool has_input = riddle_fill_stream(stream, INPUT_BLOCK_SIZE);
        stream->consumed_size += kept_size;
        if (!has_input)
            return has_stream_failed(stream) ? ARCHIVE_FATAL : 0;
    }
    riddle_bytes input = peek_stream(stream);
    *block = input.data;
    stream->consumed_size += input.size;
    reader->input_offset += input.size;
    return (la_ssize_t)input.size;
}

static la_ssize_t read_input_range(struct archive *, void *context, const void **block) {
    libarchive_reader *reader = context;
    riddle_source *source = reader->source;
    size_t size =
        min_size(INPUT_BLOCK_SIZE, saturating_sub(source->range.size, reader->input_offset));
    uint8_t *buffer = array_reserve(&reader->input_block, INPUT_BLOCK_SIZE);
    if (!buffer)
        riddle_set_status_error(&source->error, RIDDLE_ERROR_MEMORY);
    if (!buffer || (size && !riddle_read_range(&source->range, buffer, size, reader->input_offset,
                                               &source->error)))
        return ARCHIVE_FATAL;
    *block = buffer;
    reader->input_offset += size;
    report_progress(&source->options, size);
    return (la_ssize_t)size;
}

static la_int64_t seek_input_range(struct archive *, void *context, la_int64_t offset, int whence) {
    libarchive_reader *reader = context;
    uint64_t origin = whence == SEEK_CUR   ? reader->input_offset
                      : whence == SEEK_END ? reader->source->range.size
                                           : 0;
    uint64_t target = origin + (uint64_t)offset;
    if (target > INT64_MAX)
        return ARCHIVE_FATAL;
    reader->input_offset = target;
    return (la_int64_t)target;
}

/* Sets `error` after a call of libarchive returned `result`. */
static void record_failure(libarchive_reader *reader, int result, riddle_error *error) {
    const riddle_source *source = reader->source;
    if (!reader->has_failed) {
        const char *cause = reader->library.archive_error_string(reader->handle);
        snprintf(reader->cause, sizeof reader->cause, "%s",
                 cause && *cause ? cause : "invalid or truncated data");
        reader->cause[strcspn(reader->cause, "\n")] = '\0';
    }
    reader->has_failed |= result == ARCHIVE_FATAL;
    const char *format_name = source->archive_format->name;
    if (reader->has_failed && source->error.status != RIDDLE_OK)
        memmove(error, &source->error, sizeof *error); /* the input failed, not the archive */
    else if (reader->library.archive_errno(reader->handle) == ENOMEM)
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    else if (strcasestr(reader->cause, "encrypt"))
        set_encrypted_error(error, format_name);
    else
        riddle_set_source_error(error, RIDDLE_SOURCE_CORRUPT, "the %s archive cannot be read: %s",
                                format_name, reader->cause);
}

typedef struct {
    byte_stream base;
    libarchive_reader *reader;
    const uint8_t *block; /* the unread part of libarchive's last block */
    size_t block_size;
    uint64_t offset, block_offset; /* they differ across a hole of a sparse file */
    bool has_last_block;
} member_stream;

/* A checksum mismatch is only a warning to libarchive. */
static bool read_next_block(member_stream *stream) {
    libarchive_reader *reader = stream->reader;
    const void *block = nullptr;
    la_int64_t offset = 0;
    int result = reader->library.archive_read_data_block(reader->handle, &block,
                                                         &stream->block_size, &offset);
    if (result != ARCHIVE_OK && result != ARCHIVE_EOF) {
        record_failure(reader, result, stream->base.error);
        stream->block_size = 0;
    }
    stream->has_last_block = result != ARCHIVE_OK;
    stream->block = block;
    stream->block_offset =
        result >= ARCHIVE_OK ? max_size((uint64_t)offset, stream->offset) : stream->offset;
    return result == ARCHIVE_OK || stream->block_offset > stream->offset;
}

static size_t read_member_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    member_stream *stream = (member_stream *)base;
    size_t total = 0;
    while (total < capacity) {
        size_t size = min_size(capacity - total, stream->block_offset - stream->offset);
        if (size > 0) {
            memset(output + total, 0, size);
        } else if (stream->block_size > 0) {
            size = min_size(capacity - total, stream->block_size);
            memcpy(output + total, stream->block, size);
            stream->block += size;
            stream->block_size -= size;
            stream->block_offset += size;
        } else if ((total > 0 && base->is_live) || stream->has_last_block ||
                   !read_next_block(stream)) {
            break;
        }
        stream->offset += size;
        total += size;
    }
    return count_expansion(stream->reader->source->limit, total, base->error) ? total : 0;
}

static void open_member(archive_reader *base, riddle_source *member) {
    static const stream_methods methods = {.read = read_member_stream};
    libarchive_reader *reader = (libarchive_reader *)base;
    if (reader->library.archive_entry_is_encrypted(reader->entry)) {
        set_encrypted_error(&member->error, reader->source->archive_format->name);
        return;
    }
    member_stream *stream = riddle_create_stream(sizeof *stream, &methods, &member->error);
    if (!stream)
        return;
    stream->reader = reader;
    stream->base.is_live = reader->source->info.is_live;
    member->stream = &stream->base;
}

static void check_end_of_archive(libarchive_reader *reader) {
    riddle_source *source = reader->source;
    const data_format *format = source->archive_format;
    la_int64_t end_offset = reader->library.archive_filter_bytes(reader->handle, 0);
    if (format->archive == ARCHIVE_TYPE_TAR && source->error.status == RIDDLE_OK &&
        end_offset == reader->library.archive_read_header_position(reader->handle))
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_CORRUPT,
                                "the tar archive is truncated: the end marker is missing");
    /* ar has no end marker, and libarchive takes a partial header for the end. */
    if (format->archive == ARCHIVE_TYPE_AR && source->error.status == RIDDLE_OK &&
        (uint64_t)end_offset < reader->input_offset)
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_CORRUPT,
                                "the ar archive is truncated within a member's header");
    if (reader->is_seekable)
        return;
    /* Takes back what libarchive was given and did not use, and what may be RAR's end header. */
    byte_stream *stream = source->stream;
    size_t unused_size = reader->input_offset - (uint64_t)end_offset +
                         (format->archive == ARCHIVE_TYPE_RAR ? RAR_END_HEADER_SIZE : 0);
    stream->consumed_size = saturating_sub(stream->consumed_size, unused_size);
    riddle_check_archive_trailer(stream, format, reader->header_count);
}

/* Not a directory, a device, or a link to data that is stored under another name. */
static bool has_contents(const libarchive_reader *reader) {
    mode_t type = reader->library.archive_entry_filetype(reader->entry);
    return (type == AE_IFREG || type == 0) &&
           (!reader->library.archive_entry_hardlink(reader->entry) ||
            reader->library.archive_entry_size(reader->entry) > 0);
}

static bool read_header(archive_reader *base, member_header *header) {
    libarchive_reader *reader = (libarchive_reader *)base;
    locale_t previous_locale = uselocale(reader->utf8_locale);
    int result = ARCHIVE_FATAL;
    bool has_member = false;
    while (!reader->has_failed && !has_member) {
        result = reader->library.archive_read_next_header(reader->handle, &reader->entry);
        /* A warning is about metadata, such as a name in another encoding. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            break;
        reader->header_count++;
        has_member = has_contents(reader);
    }
    if (has_member) {
        const char *name = reader->library.archive_entry_pathname(reader->entry);
        *header = (member_header){name ? name : "(unreadable name)", RIDDLE_SIZE_UNKNOWN,
                                  reader->library.archive_entry_mtime(reader->entry)};
        if (reader->library.archive_entry_size_is_set(reader->entry))
            header->size = (uint64_t)reader->library.archive_entry_size(reader->entry);
    }
    uselocale(previous_locale);
    if (result == ARCHIVE_EOF)
        check_end_of_archive(reader);
    else if (!has_member)
        record_failure(reader, ARCHIVE_FATAL, &reader->source->error);
    return has_member;
}

static void close_reader(archive_reader *base) {
    libarchive_reader *reader = (libarchive_reader *)base;
    if (reader->handle)
        reader->library.archive_read_free(reader->handle);
    if (reader->utf8_locale)
        freelocale(reader->utf8_locale);
    array_free(&reader->input_block);
    free(reader);
}

/* A 7z archive has its directory at the end, so one that comes as a stream is held in memory. */
static bool buffer_whole_stream(riddle_source *source) {
    byte_stream *stream = source->stream;
    while (peek_stream(stream).size <= MAX_BUFFERED_7Z_SIZE &&
           riddle_fill_stream(stream, INPUT_BLOCK_SIZE))
        ;
    riddle_bytes data = peek_stream(stream);
    if (data.size > MAX_BUFFERED_7Z_SIZE)
        riddle_set_source_error(&source->error, RIDDLE_SOURCE_OVER_LIMIT,
                                "a 7z archive of over %d MiB cannot be read from a pipe or from "
                                "within another archive; save it as a file",
                                MAX_BUFFERED_7Z_SIZE >> 20);
    source->range = (byte_range){.memory = data.data, .size = data.size};
    source->options.on_progress = nullptr; /* the stream has reported these bytes */
    return source->has_range = !has_stream_failed(stream);
}

static void enable_format(const libarchive_reader *reader) {
    struct archive *handle = reader->handle;
    switch (reader->source->archive_format->archive) {
    case ARCHIVE_TYPE_TAR:
        reader->library.archive_read_support_format_tar(handle);
        reader->library.archive_read_set_options(handle, "tar:read_concatenated_archives");
        break;
    case ARCHIVE_TYPE_CPIO:
        reader->library.archive_read_support_format_cpio(handle);
        break;
    case ARCHIVE_TYPE_AR:
        reader->library.archive_read_support_format_ar(handle);
        break;
    case ARCHIVE_TYPE_7Z:
        reader->library.archive_read_support_format_7zip(handle);
        break;
    case ARCHIVE_TYPE_RAR:
        reader->library.archive_read_support_format_rar(handle);
        reader->library.archive_read_support_format_rar5(handle);
        break;
    case ARCHIVE_TYPE_ZIP:
        (reader->is_seekable ? reader->library.archive_read_support_format_zip_seekable
                             : reader->library.archive_read_support_format_zip_streamable)(handle);
        break;
    }
}

static bool open_handle(libarchive_reader *reader) {
    riddle_source *source = reader->source;
    if (!riddle_load_functions(ARCHIVE_SONAME, ARCHIVE_FUNCTIONS(FUNCTION_NAME), &reader->library,
                               &source->error))
        return false;
    struct archive *handle = reader->handle = reader->library.archive_read_new();
    if (!handle) {
        riddle_set_status_error(&source->error, RIDDLE_ERROR_MEMORY);
        return false;
    }
    enable_format(reader);
    reader->library.archive_read_set_callback_data(handle, reader);
    reader->library.archive_read_set_read_callback(handle, reader->is_seekable ? read_input_range
                                                                               : read_input_stream);
    if (reader->is_seekable)
        reader->library.archive_read_set_seek_callback(handle, seek_input_range);
    if (reader->library.archive_read_open1(handle) == ARCHIVE_OK)
        return true;
    record_failure(reader, ARCHIVE_FATAL, &source->error);
    return false;
}

archive_reader *riddle_open_libarchive_reader(riddle_source *archive) {
    archive_type type = archive->archive_format->archive;
    if (type == ARCHIVE_TYPE_7Z && !archive->has_range && !buffer_whole_stream(archive))
        return nullptr;
    libarchive_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        riddle_set_status_error(&archive->error, RIDDLE_ERROR_MEMORY);
        return nullptr;
    }
    reader->base = (archive_reader){
        .read_header = read_header, .open_member = open_member, .close = close_reader};
    reader->source = archive;
    reader->is_seekable =
        archive->has_range && (type == ARCHIVE_TYPE_ZIP || type == ARCHIVE_TYPE_7Z);
    reader->utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (open_handle(reader))
        return &reader->base;
    close_reader(&reader->base);
    return nullptr;
}
