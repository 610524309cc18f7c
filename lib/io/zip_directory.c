#include "io/zip_directory.h"

#include <time.h>

#include "io/little_endian.h"

enum {
    END_RECORD_SIZE = 22,
    ZIP64_LOCATOR_SIZE = 20,
    ZIP64_END_RECORD_SIZE = 56,
    MAX_TAIL_SIZE = ZIP64_END_RECORD_SIZE + ZIP64_LOCATOR_SIZE + END_RECORD_SIZE + UINT16_MAX,
    ENTRY_SIZE = 46,
    ZIP64_EXTRA_ID = 0x0001,
    TIMESTAMP_EXTRA_ID = 0x5455,
    ENCRYPTED_FLAG = 1,
    UNIX_HOST = 3,
    /* A larger directory is not held in memory: the file is read as a stream instead. */
    MAX_DIRECTORY_SIZE = 256 << 20,
};

static bool load_bytes(const byte_range *file, uint64_t offset, size_t size, riddle_array *bytes,
                       riddle_error *error) {
    bytes->size = 0;
    uint8_t *data = array_extend(bytes, size);
    if (!data)
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    return data && riddle_read_range(file, data, size, offset, error);
}

/* The end record is followed by its comment, and by nothing else. */
static const uint8_t *find_end_record(const uint8_t *tail, size_t size) {
    for (size_t comment_size = 0; comment_size + END_RECORD_SIZE <= size; comment_size++) {
        const uint8_t *record = tail + size - comment_size - END_RECORD_SIZE;
        if (memcmp(record, "PK\5\6", 4) == 0 && load_le16(record + 20) == comment_size)
            return record;
    }
    return nullptr;
}

bool riddle_read_zip_directory(const byte_range *file, zip_directory *directory,
                               riddle_error *error) {
    *directory = (zip_directory){};
    size_t tail_size = min_size(file->size, MAX_TAIL_SIZE);
    if (!load_bytes(file, file->size - tail_size, tail_size, &directory->bytes, error))
        return false;
    const uint8_t *tail = array_data(&directory->bytes), *record = find_end_record(tail, tail_size);
    if (!record || load_le16(record + 4) != 0) /* a later part of a split archive */
        return false;
    uint64_t size = load_le32(record + 12);
    directory->offset = load_le32(record + 16);
    if (record - tail >= ZIP64_LOCATOR_SIZE + ZIP64_END_RECORD_SIZE &&
        memcmp(record - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0) {
        record -= ZIP64_LOCATOR_SIZE + ZIP64_END_RECORD_SIZE;
        if (memcmp(record, "PK\6\6", 4) != 0)
            return false;
        size = load_u64(record + 40);
        directory->offset = load_u64(record + 48);
    }
    uint64_t record_offset = file->size - tail_size + (size_t)(record - tail);
    return size > 0 && size <= min_size(record_offset, MAX_DIRECTORY_SIZE) &&
           directory->offset == record_offset - size &&
           load_bytes(file, directory->offset, size, &directory->bytes, error);
}

/* An MS-DOS time has no zone, and is taken as UTC. */
static int64_t convert_dos_time(uint16_t date, uint16_t time) {
    return timegm(&(struct tm){.tm_year = 80 + (date >> 9),
                               .tm_mon = (date >> 5 & 15) - 1,
                               .tm_mday = date & 31,
                               .tm_hour = time >> 11,
                               .tm_min = time >> 5 & 63,
                               .tm_sec = 2 * (time & 31)});
}

/* The field holds, in this order, each value whose 32-bit form is all ones. */
static void parse_zip64_field(const uint8_t *field, const uint8_t *end, zip_entry *entry) {
    uint64_t *values[] = {&entry->size, &entry->compressed_size, &entry->header_offset};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (*values[i] == UINT32_MAX && end - field >= 8) {
            *values[i] = load_u64(field);
            field += 8;
        }
    }
}

static void parse_extra_fields(const uint8_t *field, const uint8_t *end, zip_entry *entry) {
    while (end - field >= 4 && end - field - 4 >= load_le16(field + 2)) {
        uint16_t id = load_le16(field), size = load_le16(field + 2);
        field += 4;
        if (id == ZIP64_EXTRA_ID)
            parse_zip64_field(field, field + size, entry);
        else if (id == TIMESTAMP_EXTRA_ID && size >= 5 && (field[0] & 1))
            entry->modification_time = load_le32(field + 1);
        field += size;
    }
}

bool riddle_parse_zip_entry(zip_directory *directory, zip_entry *entry) {
    const uint8_t *header = array_data(&directory->bytes) + directory->next_entry_offset;
    size_t available = directory->bytes.size - directory->next_entry_offset;
    if (available < ENTRY_SIZE || memcmp(header, "PK\1\2", 4) != 0)
        return false;
    size_t name_size = load_le16(header + 28), extra_size = load_le16(header + 30);
    size_t size = ENTRY_SIZE + name_size + extra_size + load_le16(header + 32);
    if (size > available)
        return false;
    const uint8_t *name = header + ENTRY_SIZE;
    *entry = (zip_entry){.name = {name, name_size},
                         .header_offset = load_le32(header + 42),
                         .compressed_size = load_le32(header + 20),
                         .size = load_le32(header + 24),
                         .modification_time =
                             convert_dos_time(load_le16(header + 14), load_le16(header + 12)),
                         .crc = load_le32(header + 16),
                         .method = load_le16(header + 10),
                         .is_encrypted = load_le16(header + 8) & ENCRYPTED_FLAG};
    parse_extra_fields(name + name_size, name + name_size + extra_size, entry);
    bool is_directory = entry->size == 0 && name_size > 0 && name[name_size - 1] == '/';
    entry->is_file = !is_directory && !(header[5] == UNIX_HOST && S_ISLNK(load_le16(header + 40)));
    directory->next_entry_offset += size;
    return true;
}
