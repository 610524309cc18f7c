#include "io/format.h"

#include "io/little_endian.h"
#include "text/ascii.h"

enum {
    TAR_HEADER_SIZE = 512,
    TAR_NAME_SIZE = 100,
    TAR_MODE_SIZE = 8,
    TAR_CHECKSUM_OFFSET = 148,
    TAR_CHECKSUM_SIZE = 8,
    CPIO_MIN_ASCII_HEADER_SIZE = 76,
    CPIO_BINARY_HEADER_SIZE = 26,
    CPIO_MIN_RECOGNIZED_SIZE = 24,
    AR_MAGIC_SIZE = 8,
    AR_FIRST_MEMBER_OFFSET = 68,
    SECTOR_SIZE = 512,
    ISO_DESCRIPTOR_OFFSET = 32768,
    LZMA_HEADER_SIZE = 13,
};

static signature_result to_signature_result(bool is_present) {
    return is_present ? SIGNATURE_PRESENT : SIGNATURE_ABSENT;
}

/* A live pipe must not be kept waiting once it has sent a line, ended by LF, CR or NUL. */
static bool starts_with_whole_line(const uint8_t *header, size_t size) {
    size_t name_size = strnlen((const char *)header, min_size(size, TAR_NAME_SIZE));
    if (memchr(header, '\n', name_size) || memchr(header, '\r', name_size))
        return true;
    /* In a tar header, only NULs follow the name. */
    for (size_t i = name_size; i < min_size(size, TAR_NAME_SIZE); i++)
        if (header[i])
            return true;
    return size > 0 && (name_size == 0 || header[size - 1] == '\n' ||
                        (size < TAR_NAME_SIZE && name_size + 1 == size));
}

/* The oldest tar format has no magic number, so the test is the header's checksum. */
static signature_result check_tar_header(const uint8_t *header, size_t size) {
    if (size < TAR_HEADER_SIZE)
        return starts_with_whole_line(header, size) ? SIGNATURE_ABSENT : SIGNATURE_UNDECIDED;
    const uint8_t *field = header + TAR_CHECKSUM_OFFSET, *field_end = field + TAR_CHECKSUM_SIZE;
    if (!memchr(header + TAR_NAME_SIZE, '\0', TAR_HEADER_SIZE - TAR_NAME_SIZE))
        return SIGNATURE_ABSENT;
    uint32_t stated_sum = 0, sum = ' ' * TAR_CHECKSUM_SIZE;
    for (const uint8_t *digit = field; digit < field_end; sum -= *digit++) {
        if (*digit >= '0' && *digit <= '7')
            stated_sum = 8 * stated_sum + (uint32_t)(*digit - '0');
        else if (*digit != ' ' && *digit != '\0')
            return SIGNATURE_ABSENT;
    }
    for (size_t i = 0; i < TAR_HEADER_SIZE; i++)
        sum += header[i];
    /* With the POSIX magic number, a wrong checksum is a corrupt archive and not other data. */
    return to_signature_result(sum == stated_sum || memcmp(header + 257, "ustar", 5) == 0);
}

/* A header of hex or octal digits, then a name that ends in NUL. A digest may start the same. */
static signature_result check_ascii_cpio_header(const uint8_t *header, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (i < CPIO_MIN_ASCII_HEADER_SIZE
                ? !is_digit(header[i]) && (uint8_t)(to_lower(header[i]) - 'a') >= 6
                : header[i] == '\n' || header[i] == '\r')
            return SIGNATURE_ABSENT;
        if (header[i] == '\0')
            return SIGNATURE_PRESENT;
    }
    return size < 4096 ? SIGNATURE_UNDECIDED : SIGNATURE_ABSENT;
}

/* The stated size of the name must be its real size. */
static signature_result check_binary_cpio_header(const uint8_t *header, size_t size) {
    if (size <= CPIO_BINARY_HEADER_SIZE)
        return memchr(header, '\n', size) ? SIGNATURE_ABSENT : SIGNATURE_UNDECIDED;
    size_t name_size = load_le16(header + 20);
    const uint8_t *name = header + CPIO_BINARY_HEADER_SIZE;
    const uint8_t *nul = memchr(name, '\0', size - CPIO_BINARY_HEADER_SIZE);
    return to_signature_result(name_size > 1 && nul && (size_t)(nul + 1 - name) == name_size);
}

/* A static library, whose first member is a symbol table, is searched as one binary file: its
 * members are not compressed, and libarchive rejects the name tables of some toolchains. */
static signature_result check_ar_header(const uint8_t *header, size_t size) {
    if (size < AR_FIRST_MEMBER_OFFSET + strlen("__."))
        return SIGNATURE_UNDECIDED;
    const uint8_t *name = header + AR_MAGIC_SIZE, *member = header + AR_FIRST_MEMBER_OFFSET;
    if (memcmp(name, "#1/", 3) == 0) /* BSD stores a long name before the member's data */
        name = member;
    bool is_symbol_table = (name[0] == '/' && name[1] != '/') || memcmp(name, "__.", 3) == 0;
    return to_signature_result(!is_symbol_table && memcmp(member - 2, "`\n", 2) == 0);
}

/* The first sector is zero or a boot record, so no other input waits for the volume descriptor. */
static signature_result check_iso9660_header(const uint8_t *header, size_t size) {
    if (size < SECTOR_SIZE)
        return SIGNATURE_ABSENT;
    bool is_zero = header[0] == 0 && memcmp(header, header + 1, SECTOR_SIZE - 1) == 0;
    if (!is_zero && load_le16(header + SECTOR_SIZE - 2) != 0xaa55)
        return SIGNATURE_ABSENT;
    if (size < ISO_DESCRIPTOR_OFFSET + strlen("\1CD001\1"))
        return SIGNATURE_UNDECIDED;
    return to_signature_result(memcmp(header + ISO_DESCRIPTOR_OFFSET + 1, "CD001\1", 6) == 0);
}

/* lzma has no magic number. After the usual properties come a dictionary size with one or two bits
 * set, a decoded size that is unknown or below 1 TiB, and a zero. */
static signature_result check_lzma_header(const uint8_t *header, size_t size) {
    if (size <= LZMA_HEADER_SIZE)
        return SIGNATURE_UNDECIDED;
    unsigned bit_count = popcount(load_le32(header + 1));
    uint64_t decoded_size = load_u64(header + 5);
    return to_signature_result(
        bit_count >= 1 && bit_count <= 2 && header[LZMA_HEADER_SIZE] == 0 &&
        (decoded_size == UINT64_MAX || (decoded_size > 0 && decoded_size >> 40 == 0)));
}

/* Text may start with "ORC" too, but has no such control byte. */
static signature_result check_orc_header(const uint8_t *header, size_t size) {
    for (size_t i = 3; i < min_size(size, 12); i++)
        if (header[i] < '\t' || (header[i] > '\r' && header[i] < 0x1b))
            return to_signature_result(size > 32);
    return SIGNATURE_ABSENT;
}

#define MAGIC(bytes) .magic = (bytes), .magic_size = sizeof(bytes) - 1
#define COMPRESSED(codec_name) FORMAT_COMPRESSED, .codec = &riddle_##codec_name##_codec
#define ARCHIVE(type) FORMAT_ARCHIVE, .archive = (type)
#define PIPE_THROUGH(command) FORMAT_UNSUPPORTED, .remedy = "pipe it through `" command "`"
#define TABLE_FORMAT FORMAT_UNSUPPORTED, .remedy = "export it as CSV or JSON Lines"

/* The first match wins. The name in a tar header may start like the formats after it, and the byte
 * order mark of UTF-32LE starts with that of UTF-16LE. */
static const data_format formats[] = {
    {"gzip", COMPRESSED(gzip), MAGIC("\x1f\x8b\x08")},
    {"zstd", COMPRESSED(zstd), MAGIC("\x28\xb5\x2f\xfd")},
    /* A skippable frame. */
    {"zstd", COMPRESSED(zstd), MAGIC("\x50\x2a\x4d\x18"), .ignored_bits = {0x0f}},
    {"xz", COMPRESSED(xz), MAGIC("\xfd\x37\x7a\x58\x5a\x00")},
    {"bzip2", COMPRESSED(bzip2), MAGIC("BZh01AY&SY"), .ignored_bits = {[3] = 0x0f}},
    /* An empty stream. */
    {"bzip2", COMPRESSED(bzip2), MAGIC("BZh0\x17\x72\x45\x38\x50\x90"),
     .ignored_bits = {[3] = 0x0f}},
    {"lz4", COMPRESSED(lz4), MAGIC("\x04\x22\x4d\x18")},
    {"lzip", COMPRESSED(lzip), MAGIC("LZIP\x01")},

    {"UTF-8", FORMAT_TEXT, MAGIC("\xef\xbb\xbf")},
    {"UTF-32LE", FORMAT_TEXT, .codec = &riddle_iconv_codec, MAGIC("\xff\xfe\0\0")},
    {"UTF-32BE", FORMAT_TEXT, .codec = &riddle_iconv_codec, MAGIC("\0\0\xfe\xff")},
    {"UTF-16LE", FORMAT_TEXT, .codec = &riddle_utf16_codec, MAGIC("\xff\xfe")},
    {"UTF-16BE", FORMAT_TEXT, .codec = &riddle_utf16_codec, MAGIC("\xfe\xff")},

    {"zip", ARCHIVE(ARCHIVE_TYPE_ZIP), MAGIC("PK\x03\x04")},
    /* The first part of a split archive. */
    {"zip", ARCHIVE(ARCHIVE_TYPE_ZIP), MAGIC("PK\x07\x08PK\x03\x04")},
    {"7z", ARCHIVE(ARCHIVE_TYPE_7Z), MAGIC("7z\xbc\xaf\x27\x1c")},
    {"RAR", ARCHIVE(ARCHIVE_TYPE_RAR), MAGIC("Rar!\x1a\x07")},
    {"tar", ARCHIVE(ARCHIVE_TYPE_TAR), MAGIC(""), .check_header = check_tar_header},
    {"cpio", ARCHIVE(ARCHIVE_TYPE_CPIO), MAGIC("070700"), .ignored_bits = {[5] = 0x07},
     .check_header = check_ascii_cpio_header},
    {"cpio", ARCHIVE(ARCHIVE_TYPE_CPIO), MAGIC("\xc7\x71"),
     .check_header = check_binary_cpio_header},
    {"ar", ARCHIVE(ARCHIVE_TYPE_AR), MAGIC("!<arch>\n"), .check_header = check_ar_header},
    {"lzma", COMPRESSED(lzma), MAGIC("\x5d\0"), .check_header = check_lzma_header},

    {"legacy lz4", PIPE_THROUGH("lz4 -dc"), MAGIC("\x02\x21\x4c\x18")},
    {"compress", PIPE_THROUGH("gzip -dc"), MAGIC("\x1f\x9d\x80"), .ignored_bits = {[2] = 0x1f}},
    {"lzop", PIPE_THROUGH("lzop -dc"), MAGIC("\x89LZO\0\r\n\x1a\n")},
    {"Snappy", PIPE_THROUGH("snzip -dc"), MAGIC("\xff\x06\0\0sNaPpY")},
    {"Snappy", PIPE_THROUGH("snzip -dc"), MAGIC("\x82SNAPPY\0")},
    {"Microsoft Cabinet", PIPE_THROUGH("bsdtar -cf - @-"), MAGIC("MSCF\0\0\0\0")},
    /* libarchive would silently omit an image's UDF file system and appended partitions. */
    {"ISO 9660", FORMAT_UNSUPPORTED, .remedy = "mount the image", MAGIC(""),
     .check_header = check_iso9660_header},
    {"Parquet", TABLE_FORMAT, MAGIC("PAR1\x15")},
    {"ORC", TABLE_FORMAT, MAGIC("ORC"), .check_header = check_orc_header},
    {"Avro", TABLE_FORMAT, MAGIC("Obj\x01")},
    {"Arrow", TABLE_FORMAT, MAGIC("ARROW1\0\0")},
    {"EnCase", FORMAT_UNSUPPORTED, .remedy = "mount the image with ewfmount",
     MAGIC("EVF\x09\r\n\xff\0")},
};

static bool is_magic_byte(const data_format *format, size_t index, uint8_t byte) {
    return (byte & ~format->ignored_bits[index]) == (uint8_t)format->magic[index];
}

static signature_result check_signature(const data_format *format, const uint8_t *header,
                                        size_t size) {
    for (size_t i = 0; i < min_size(size, format->magic_size); i++)
        if (!is_magic_byte(format, i, header[i]))
            return SIGNATURE_ABSENT;
    if (size < format->magic_size)
        return SIGNATURE_UNDECIDED;
    return format->check_header ? format->check_header(header, size) : SIGNATURE_PRESENT;
}

const data_format *riddle_detect_format(riddle_bytes prefix, bool *is_undecided) {
    if ((*is_undecided = prefix.size == 0))
        return nullptr;
    uint8_t first_byte = *(const uint8_t *)prefix.data;
    /* Unrolled, most formats cost one comparison of the first byte with a constant. */
#pragma GCC unroll 64
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].magic_size && !is_magic_byte(&formats[i], 0, first_byte))
            continue;
        signature_result result = check_signature(&formats[i], prefix.data, prefix.size);
        if (result == SIGNATURE_PRESENT)
            return &formats[i];
        *is_undecided |= result == SIGNATURE_UNDECIDED;
    }
    return nullptr;
}

/* Whether `field` is an octal number, which spaces and NULs may pad. */
static bool is_octal_field(const uint8_t *field, size_t size) {
    size_t digit_count = 0;
    for (size_t i = 0; i < size; i++) {
        if (field[i] >= '0' && field[i] <= '7')
            digit_count++;
        else if (field[i] != ' ' && field[i] != '\0')
            return false;
    }
    return digit_count >= 3;
}

/* A name and its padding could be any data, so the mode that follows them is required. */
static bool is_truncated_tar(const uint8_t *header, size_t size) {
    return size >= TAR_NAME_SIZE + TAR_MODE_SIZE &&
           check_tar_header(header, size) == SIGNATURE_UNDECIDED &&
           memchr(header, '\0', TAR_NAME_SIZE + TAR_MODE_SIZE) &&
           is_octal_field(header + TAR_NAME_SIZE, TAR_MODE_SIZE);
}

/* Unlike a digest that starts with the magic number, a header is octal, or has a 16-bit mode. */
static bool is_truncated_cpio(const uint8_t *header, size_t size) {
    if (size >= 2 && memcmp(header, "\xc7\x71", 2) == 0)
        return check_binary_cpio_header(header, size) == SIGNATURE_UNDECIDED &&
               memchr(header, '\0', size);
    return size >= CPIO_MIN_RECOGNIZED_SIZE && memcmp(header, "07070", 5) == 0 &&
           check_ascii_cpio_header(header, size) == SIGNATURE_UNDECIDED &&
           (header[5] == '7'
                ? is_octal_field(header, CPIO_MIN_RECOGNIZED_SIZE)
                : (header[5] == '1' || header[5] == '2') && memcmp(header + 14, "0000", 4) == 0);
}

const char *riddle_detect_truncated_archive(riddle_bytes data) {
    if (is_truncated_tar(data.data, data.size))
        return "tar";
    return is_truncated_cpio(data.data, data.size) ? "cpio" : nullptr;
}
