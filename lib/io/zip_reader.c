/* Reads a seekable zip file whose members are stored or deflated, as nearly all are. libarchive
 * reads one member at a time, with zlib. Here each member is a range of the file, so threads can
 * read different ones, and ISA-L inflates three times as fast. */
#include <isa-l/crc.h>
#include <stdlib.h>

#include "io/archive_reader.h"
#include "io/decoder_stream.h"
#include "io/little_endian.h"
#include "io/zip_directory.h"

typedef struct {
    archive_reader base;
    riddle_source *source;
    zip_directory directory;
    zip_entry entry;
    char name[UINT16_MAX + 1];
} zip_reader;

/* Verifies the size and CRC of a member. */
typedef struct {
    byte_stream base;
    uint64_t size, expected_size;
    uint32_t crc, expected_crc;
} checked_stream;

static size_t read_checked_stream(byte_stream *base, uint8_t *output, size_t capacity) {
    checked_stream *stream = (checked_stream *)base;
    size_t size = riddle_read_stream(base->inner, output, capacity);
    stream->size += size;
    stream->crc = crc32_gzip_refl(stream->crc, output, size);
    if (size == 0 && !has_stream_failed(base) &&
        (stream->size != stream->expected_size || stream->crc != stream->expected_crc))
        riddle_set_source_error(base->error, RIDDLE_SOURCE_CORRUPT,
                                "the zip data is corrupt: checksum mismatch");
    return size;
}

/* Sets `member->range` to the compressed data, which follows the member's local header. */
static bool locate_data(const zip_reader *reader, riddle_source *member) {
    const zip_entry *entry = &reader->entry;
    const byte_range *file = &reader->source->range;
    uint8_t header[ZIP_LOCAL_HEADER_SIZE];
    if (!riddle_read_range(file, header, sizeof header, entry->header_offset, &member->error))
        return false;
    uint64_t offset =
        entry->header_offset + sizeof header + load_le16(header + 26) + load_le16(header + 28);
    if (memcmp(header, "PK\3\4", 4) != 0 ||
        offset + entry->compressed_size > reader->directory.offset) {
        riddle_set_source_error(&member->error, RIDDLE_SOURCE_CORRUPT,
                                "the zip data is corrupt: invalid local header");
        return false;
    }
    member->range = slice_range(*file, offset, entry->compressed_size);
    return true;
}

static void open_member(archive_reader *base, riddle_source *member) {
    static const stream_methods methods = {.read = read_checked_stream};
    const zip_reader *reader = (zip_reader *)base;
    const zip_entry *entry = &reader->entry;
    if (entry->is_encrypted) {
        set_encrypted_error(&member->error, "zip");
        return;
    }
    if (!locate_data(reader, member))
        return;
    checked_stream *stream = riddle_create_stream(sizeof *stream, &methods, &member->error);
    if (!stream)
        return;
    stream->expected_size = entry->size;
    stream->expected_crc = entry->crc;
    byte_stream *data = stream->base.inner =
        riddle_open_range_stream(member->range, &member->options, &member->error);
    member->has_range = entry->method == ZIP_STORED;
    if (data && entry->method == ZIP_DEFLATED && entry->compressed_size > 0)
        data = riddle_open_decoder_stream(data, &riddle_deflate_codec,
                                          &(codec_config){.name = "zip"}, member->limit);
    if (!data) {
        riddle_close_stream(&stream->base);
        return;
    }
    stream->base.inner = data;
    member->stream = &stream->base;
}

static bool read_header(archive_reader *base, member_header *header) {
    zip_reader *reader = (zip_reader *)base;
    zip_entry *entry = &reader->entry;
    do
        if (!riddle_parse_zip_entry(&reader->directory, entry))
            return false;
    while (!entry->is_file);
    *(char *)mempcpy(reader->name, entry->name.data, entry->name.size) = '\0';
    *header = (member_header){reader->name, entry->size, entry->modification_time};
    return true;
}

static void close_reader(archive_reader *base) {
    array_free(&((zip_reader *)base)->directory.bytes);
    free(base);
}

typedef enum { DIRECTORY_USABLE, DIRECTORY_HAS_OTHER_METHODS, DIRECTORY_INVALID } directory_verdict;

/* Members that together exceed the file overlap, which only a zip bomb's do. */
static directory_verdict check_entries(zip_reader *reader) {
    zip_directory *directory = &reader->directory;
    uint64_t unclaimed_size = directory->offset;
    size_t file_count = 0;
    bool has_other_methods = false;
    for (zip_entry entry; riddle_parse_zip_entry(directory, &entry); file_count += entry.is_file) {
        if (entry.header_offset >= directory->offset || entry.compressed_size > unclaimed_size ||
            unclaimed_size - entry.compressed_size < ZIP_LOCAL_HEADER_SIZE)
            return DIRECTORY_INVALID;
        unclaimed_size -= entry.compressed_size + ZIP_LOCAL_HEADER_SIZE;
        has_other_methods |=
            !entry.is_encrypted && entry.method != ZIP_STORED && entry.method != ZIP_DEFLATED;
    }
    if (directory->next_entry_offset != directory->bytes.size)
        return DIRECTORY_INVALID;
    directory->next_entry_offset = 0;
    reader->base.has_independent_members = file_count > 1;
    return has_other_methods ? DIRECTORY_HAS_OTHER_METHODS : DIRECTORY_USABLE;
}

archive_reader *riddle_open_zip_reader(riddle_source *archive) {
    zip_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        riddle_set_status_error(&archive->error, RIDDLE_ERROR_MEMORY);
        return nullptr;
    }
    reader->base = (archive_reader){
        .read_header = read_header, .open_member = open_member, .close = close_reader};
    reader->source = archive;
    directory_verdict verdict =
        riddle_read_zip_directory(&archive->range, &reader->directory, &archive->error)
            ? check_entries(reader)
            : DIRECTORY_INVALID;
    if (verdict == DIRECTORY_USABLE)
        return &reader->base;
    /* Read as a stream, a truncated file still yields the members before the cut. */
    archive->has_range = verdict != DIRECTORY_INVALID;
    close_reader(&reader->base);
    return nullptr;
}
