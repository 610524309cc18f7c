#include "pcap/packet_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/input.h"
#include "common/output.h"
#include "pcap/capture_format.h"
#include "pcap/record_reader.h"

[[noreturn]] static void fail_with_file_error(const packet_writer *writer) {
    int cause = errno;
    output_flush();
    fail("%s: %s", writer->path, strerror(cause));
}

void open_packet_writer(packet_writer *writer, const char *path) {
    *writer = (packet_writer){.path = path};
    if (!riddle_atomic_file_open(&writer->file, is_stdin_path(path) ? "/dev/stdout" : path,
                                 FILE_PRIVATE))
        fail_with_file_error(writer);
}

void flush_packet_writer(packet_writer *writer) {
    if (writer->output.size &&
        !riddle_write_all(writer->file.fd, buffer_data(&writer->output), writer->output.size))
        fail_with_file_error(writer);
    writer->output.size = 0;
}

static void append_block(packet_writer *writer, uint32_t type, riddle_bytes fields,
                         riddle_bytes data) {
    size_t padding = -data.size % 4;
    uint32_t size = (uint32_t)(3 * sizeof size + fields.size + data.size + padding);
    buffer_append(&writer->output, (uint32_t[]){type, size}, 2 * sizeof size);
    buffer_append(&writer->output, fields.data, fields.size);
    buffer_append(&writer->output, data.data, data.size);
    buffer_append(&writer->output, "\0\0\0", padding);
    buffer_append(&writer->output, &size, sizeof size);
}

/* Returns the index of the interface that has `link_type`, or the number of interfaces. */
static size_t find_interface(const packet_writer *writer, uint16_t link_type) {
    size_t index = 0;
    while (index < BUFFER_COUNT(&writer->link_types, uint16_t) &&
           BUFFER_ITEMS(&writer->link_types, uint16_t)[index] != link_type)
        index++;
    return index;
}

/* The first interface also starts the file. */
static void add_interface(packet_writer *writer, uint16_t link_type) {
    bool is_first = writer->link_types.size == 0;
    assert(is_first || writer->is_pcapng);
    BUFFER_PUSH(&writer->link_types, uint16_t) = link_type;
    if (!writer->is_pcapng) {
        classic_file_header header = make_classic_header(link_type);
        buffer_append(&writer->output, &header, sizeof header);
        return;
    }
    const struct {
        uint32_t magic;
        uint16_t major_version, minor_version;
        int64_t section_size;
    } section = {BYTE_ORDER_MAGIC, 1, 0, -1};
    if (is_first)
        append_block(writer, BLOCK_SECTION_HEADER, (riddle_bytes){&section, sizeof section},
                     (riddle_bytes){});
    append_block(writer, BLOCK_INTERFACE, (riddle_bytes){(uint16_t[4]){link_type}, 8},
                 (riddle_bytes){});
}

static void append_frame(packet_writer *writer, const frame_header *header, const uint8_t *bytes) {
    size_t index = find_interface(writer, header->link_type);
    if (index == BUFFER_COUNT(&writer->link_types, uint16_t))
        add_interface(writer, header->link_type);
    uint64_t time = (uint64_t)header->microseconds;
    if (writer->is_pcapng) {
        uint32_t fields[] = {(uint32_t)index, (uint32_t)(time >> 32), (uint32_t)time,
                             header->captured_size, header->original_size};
        append_block(writer, BLOCK_ENHANCED_PACKET, (riddle_bytes){fields, sizeof fields},
                     (riddle_bytes){bytes, header->captured_size});
    } else {
        uint32_t fields[] = {(uint32_t)(time / MICROSECONDS_PER_SECOND),
                             (uint32_t)(time % MICROSECONDS_PER_SECOND), header->captured_size,
                             header->original_size};
        buffer_append(&writer->output, fields, sizeof fields);
        buffer_append(&writer->output, bytes, header->captured_size);
    }
    if (writer->output.size >= OUTPUT_BATCH)
        flush_packet_writer(writer);
}

typedef struct {
    const packet_writer *writer;
    int fd;
} saved_input;

static size_t read_saved_bytes(void *context, uint8_t *bytes, size_t capacity) {
    const saved_input *saved = context;
    ssize_t size = riddle_read_all(saved->fd, bytes, capacity);
    if (size < 0)
        fail_with_file_error(saved->writer);
    return (size_t)size;
}

/* Replaces the uncommitted pcap file with a pcapng file of the same frames. */
static void convert_to_pcapng(packet_writer *writer) {
    flush_packet_writer(writer);
    char path[PATH_MAX];
    saved_input saved = {
        writer, open(riddle_atomic_file_get_path(&writer->file, path), O_RDONLY | O_CLOEXEC)};
    if (saved.fd < 0)
        fail_with_file_error(writer);
    riddle_atomic_file_abort(&writer->file);
    if (!riddle_atomic_file_open(&writer->file, writer->path, FILE_PRIVATE))
        fail_with_file_error(writer);
    writer->is_pcapng = true;
    writer->link_types.size = 0;
    record_reader reader = {.read = read_saved_bytes, .context = &saved};
    frame_batch batch = {};
    while (read_records(&reader, &batch)) {
        for (size_t i = 0; i < BUFFER_COUNT(&batch.frames, captured_frame); i++) {
            const captured_frame *frame = BUFFER_ITEMS(&batch.frames, captured_frame) + i;
            append_frame(writer, &frame->header, get_frame_bytes(&batch, frame).start);
        }
    }
    if (reader.error)
        fail("%s: cannot convert the saved packets to pcapng: %s", writer->path, reader.error);
    free_frame_batch(&batch);
    destroy_record_reader(&reader);
    close(saved.fd);
}

void write_frame(packet_writer *writer, const frame_header *header, const uint8_t *bytes) {
    if (writer->link_types.size == 0) {
        writer->is_pcapng = header->has_mixed_links;
    } else if (!writer->is_pcapng && find_interface(writer, header->link_type) != 0) {
        if (writer->file.is_direct || is_stdin_path(writer->path)) {
            writer->rejected_count++;
            return;
        }
        convert_to_pcapng(writer);
    }
    append_frame(writer, header, bytes);
}

bool close_packet_writer(packet_writer *writer, const uint16_t *default_link_type) {
    if (writer->link_types.size == 0 && default_link_type)
        add_interface(writer, *default_link_type);
    flush_packet_writer(writer);
    if (writer->link_types.size == 0)
        riddle_atomic_file_abort(&writer->file);
    else if (!riddle_atomic_file_commit(&writer->file, true))
        fail_with_file_error(writer);
    buffer_free(&writer->output);
    buffer_free(&writer->link_types);
    if (writer->rejected_count)
        print_message("%s: %" PRIu64
                      " packets were not saved, because their link type differs from "
                      "the first packet's; write to a regular file instead",
                      writer->path, writer->rejected_count);
    return writer->rejected_count == 0;
}
