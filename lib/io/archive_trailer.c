#include "io/archive_trailer.h"

#include "io/little_endian.h"

enum {
    READ_SIZE = 128 << 10,
    ZIP_END_RECORD_SIZE = 22,
    ZIP_SIGNATURE_SIZE = 4,
    OVERLAP = ZIP_END_RECORD_SIZE + ZIP_SIGNATURE_SIZE, /* between reads */
};

typedef struct {
    bool has_other_data;
    bool has_end_record;
    size_t entry_count; /* that the end record states; 0 if it leaves that to Zip64 */
} trailer_summary;

static void scan_zip_trailer(riddle_bytes trailer, trailer_summary *summary) {
    const uint8_t *record = trailer.data, *end = record + trailer.size;
    for (; (record = memmem(record, (size_t)(end - record), "PK\5\6", ZIP_SIGNATURE_SIZE)) &&
           end - record >= ZIP_END_RECORD_SIZE;
         record++) {
        summary->has_end_record = true;
        summary->entry_count = load_le16(record + 10) == UINT16_MAX ? 0 : load_le16(record + 10);
        summary->has_other_data |=
            end - record >= OVERLAP &&
            memcmp(record + ZIP_END_RECORD_SIZE, "PK\3\4", ZIP_SIGNATURE_SIZE) == 0;
    }
}

/* The end header of a whole archive, in RAR 5 and in RAR 4. A volume has another. */
static bool has_rar_end_header(riddle_bytes trailer) {
    const uint8_t *bytes = trailer.data;
    for (size_t i = 0; i + 5 <= trailer.size; i++)
        if (memcmp(bytes + i, "\x51\x03\x05\x04\x00", 5) == 0 ||
            (bytes[i] == 0x7b && !(bytes[i + 1] & 1) && bytes[i + 3] >= 7 && bytes[i + 4] == 0))
            return true;
    return false;
}

static bool is_all_zero(riddle_bytes bytes) {
    const uint8_t *data = bytes.data;
    return bytes.size == 0 || (data[0] == 0 && memcmp(data, data + 1, bytes.size - 1) == 0);
}

void riddle_check_archive_trailer(byte_stream *stream, const data_format *format,
                                  size_t header_count) {
    bool is_zip = format->archive == ARCHIVE_TYPE_ZIP, is_rar = format->archive == ARCHIVE_TYPE_RAR;
    trailer_summary summary = {};
    do {
        riddle_bytes trailer = peek_stream(stream);
        if (is_zip)
            scan_zip_trailer(trailer, &summary);
        else if (is_rar)
            summary.has_end_record |= has_rar_end_header(trailer);
        else if (format->archive == ARCHIVE_TYPE_CPIO)
            summary.has_other_data = !is_all_zero(trailer);
        stream->consumed_size += saturating_sub(trailer.size, OVERLAP);
    } while (!summary.has_other_data && riddle_fill_stream(stream, READ_SIZE));

    if (has_stream_failed(stream))
        return;
    if (summary.has_other_data)
        riddle_set_source_error(stream->error, RIDDLE_SOURCE_CORRUPT,
                                "other data follows the end of the %s archive", format->name);
    else if ((is_zip || is_rar) && !summary.has_end_record)
        riddle_set_source_error(stream->error, RIDDLE_SOURCE_CORRUPT,
                                "the %s archive is truncated or split: the end record is missing",
                                format->name);
    else if (summary.entry_count > header_count)
        riddle_set_source_error(stream->error, RIDDLE_SOURCE_CORRUPT,
                                "the zip archive is corrupt: found %zu of its %zu entries",
                                header_count, summary.entry_count);
}
